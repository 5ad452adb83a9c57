"""The frames whose codes the library's model can read."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import REFINED, Frame, ModelInfo, Position
from fwt_index.storage.reads.pictures import Pictures
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among, quote
from fwt_index.storage.vectors import Rows, VectorFile, Vectors


class Frames(Subject):
    @property
    def _model(self) -> ModelInfo:
        assert self._state.model is not None, "a library with photos has a model"
        return self._state.model

    def code_file(self, name: str | None = None) -> VectorFile:
        return VectorFile(self._read.layout.vectors / (name or self._state.code_file), self._model.code_bytes)

    def summary_file(self) -> VectorFile:
        return VectorFile(self._read.layout.vectors / self._state.summary_file, self._model.summary_bytes)

    @property
    def readable(self) -> str:
        """A condition on the table `frames` or `vector_files`."""
        return f"file IN (SELECT file FROM vector_files WHERE code_identity = {quote(self._model.code_identity)})"

    @property
    def at_quality(self) -> str:
        """A condition on `encoding`: all its frames are readable, and have the library's quality or are refined."""
        other = f"SELECT encoding FROM frames WHERE quality NOT IN ({quote(self._model.quality)}, '{REFINED}')"
        return f"(encoding IN (SELECT encoding FROM frames WHERE {self.readable}) AND encoding NOT IN ({other}))"

    def of(self, encodings: Iterable[int]) -> dict[int, tuple[Frame, ...]]:
        """By encoding, without those that have been lost or are another encoder's."""
        rows = self._sql.rows(f"FROM frames WHERE {among('encoding', encodings)} AND {self.readable} ORDER BY row")
        codes = {name: (file := self.code_file(name)).map(file.count()) for name in {row[1] for row in rows}}
        found = defaultdict(list)
        for encoding, name, row, *rest in rows:
            found[encoding].append(Frame(codes[name][row : row + 1].tobytes(), *rest))
        return {key: tuple(frames) for key, frames in found.items() if frames[-1].code}

    def positions(self, encodings: Iterable[int]) -> dict[int, list[Position]]:
        """By encoding, whichever model made its frames."""
        found = defaultdict(list)
        query = f"SELECT encoding, time, page, tile FROM frames WHERE {among('encoding', encodings)} ORDER BY row"
        for encoding, *position in self._sql.rows(query):
            found[encoding].append(Position(*position))
        return dict(found)

    def of_pictures(self, fingerprints: Iterable[bytes]) -> dict[bytes, tuple[Frame, ...]]:
        """The same for the latest encoding of each picture."""
        known = Pictures(self._read).find(fingerprints)
        frames = self.of(encoding for _, encoding in known.values())
        return {fingerprint: frames[encoding] for fingerprint, (_, encoding) in known.items() if encoding in frames}

    def known(self) -> tuple[NDArray[np.bytes_], NDArray[np.int32], Rows]:
        """The sorted fingerprints of the pictures that need no decoding; each one's row in the codes; and the codes.

        The row is -1 unless the picture is just one frame of the library's quality, without a position.
        """
        file = self.code_file()
        plain = f"""SELECT encoding, min(row) AS row FROM frames WHERE file = ?
                    AND quality = {quote(self._model.quality)} GROUP BY encoding
                    HAVING count(*) = 1 AND count(coalesce(time, page, tile[1])) = 0 AND min(row) < {file.count()}"""
        # As numbers, since a Python object for each picture would slow every small run of a large library.
        halves = ", ".join(f"('0x' || hex(fingerprint[{start}:{start + 7}]))::UBIGINT" for start in (1, 9))
        query = f"SELECT {halves}, coalesce(row, -1)::INTEGER FROM pictures LEFT JOIN ({plain}) USING (encoding)"
        *words, rows = self._sql.arrays(f"{query} WHERE {self.at_quality} ORDER BY 1, 2", self._state.code_file)
        return np.column_stack(words).astype(">u8").view("S16").ravel(), rows, file.map(file.count())

    def qualities(self) -> dict[str, int]:
        """How many frames of the photos have each."""
        query = "SELECT quality, count(*) FROM frames JOIN photos USING (encoding) WHERE quality <> '' GROUP BY 1"
        return dict(sorted(self._sql.rows(query)))

    def vectors(self) -> Vectors:
        size, codes = self._state.next_doc, self.code_file()
        encodings, rows = self._sql.arrays("SELECT encoding, row FROM frames WHERE file = ?", self._state.code_file)
        # By encoding. The element after the last stands for none.
        counts, stops = np.bincount(encodings, minlength=size + 1).astype(np.int32), np.zeros(size + 1, np.int32)
        np.maximum.at(stops, encodings, rows + 1)
        of_docs = self._read.column(f"if(generation = {self._state.generation}, encoding, NULL)", np.int32, missing=-1)
        counts, stops = counts[of_docs], stops[of_docs]
        mapped = [file.map(int(stops.max(initial=0))) for file in (codes, self.summary_file())]
        quota = self._sql.value("SELECT current_setting('threads')")
        return Vectors(stops - np.maximum(counts, 1), counts, mapped[0], mapped[1], codes, codes.identity(), quota)
