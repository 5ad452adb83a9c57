"""The frames whose codes the library's model can read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Frame, ModelInfo
from fwt_index.storage.reads.pictures import Pictures
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among, quote
from fwt_index.storage.vectors import Rows, VectorFile, Vectors

_KNOWN = np.dtype([("fingerprint", "S16"), ("start", np.int32), ("count", np.int32)])


@dataclass(frozen=True)
class KnownFrames:
    """The pictures that need no decoding. It outlasts the read that made it."""

    pictures: NDArray[np.void]
    fingerprints: NDArray[np.bytes_]
    """Of `pictures`, which are in their order."""
    codes: Rows
    quality: str
    positions: Mapping[int, list[Any]]

    def get(self, fingerprint: bytes) -> tuple[Frame, ...]:
        key = np.array(fingerprint, self.fingerprints.dtype)
        found = self.pictures[self.fingerprints.searchsorted(key) : self.fingerprints.searchsorted(key, "right")]
        rows = (row for _, start, count in found.tolist() for row in range(start, start + count))
        return tuple(Frame(self.codes[row].tobytes(), self.quality, *self.positions.get(row, ())) for row in rows)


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
        """A query for the encodings that are readable and have the library's quality."""
        return f"SELECT encoding FROM frames WHERE {self.readable} EXCEPT {self._other_quality}"

    @property
    def _other_quality(self) -> str:
        return f"SELECT encoding FROM frames WHERE quality <> {quote(self._model.quality)}"

    def of(self, encodings: Iterable[int]) -> dict[int, tuple[Frame, ...]]:
        """By encoding, without those that have been lost or are another encoder's."""
        rows = self._sql.rows(f"FROM frames WHERE {among('encoding', encodings)} AND {self.readable} ORDER BY row")
        codes = {name: (file := self.code_file(name)).map(file.count()) for name in {row[1] for row in rows}}
        found = defaultdict(list)
        for encoding, name, row, *rest in rows:
            found[encoding].append(Frame(codes[name][row : row + 1].tobytes(), *rest))
        return {key: tuple(frames) for key, frames in found.items() if frames[-1].code}

    def of_pictures(self, fingerprints: Iterable[bytes]) -> dict[bytes, tuple[Frame, ...]]:
        """The same for the latest encoding of each picture."""
        known = Pictures(self._read).find(fingerprints)
        frames = self.of(encoding for _, encoding in known.values())
        return {fingerprint: frames[encoding] for fingerprint, (_, encoding) in known.items() if encoding in frames}

    def known(self) -> KnownFrames:
        file, here = self.code_file(), f"file = {quote(self._state.code_file)}"
        placed = f"SELECT row, time, page, tile FROM frames WHERE {here} AND coalesce(time, page, tile[1]) IS NOT NULL"
        positions = {row: position for row, *position in self._sql.rows(placed)}
        query = f"""SELECT fingerprint, min(row), count(*) FROM pictures JOIN frames USING (encoding)
                    WHERE {here} AND encoding NOT IN ({self._other_quality})
                    GROUP BY fingerprint HAVING max(row) < {file.count()} ORDER BY fingerprint"""
        pictures = np.fromiter(self._sql.stream(query), _KNOWN)
        fingerprints = pictures["fingerprint"].copy()
        return KnownFrames(pictures, fingerprints, file.map(file.count()), self._model.quality, positions)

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
