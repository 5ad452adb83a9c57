"""Writing one segment through Whoosh's codec.

Whoosh's `IndexWriter` is passed over, since it draws on the global `random`, which belongs to the host program.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from whoosh.codec.whoosh3 import W3Codec, W3PostingsWriter, W3Segment, W3TermInfo
from whoosh.filedb.filestore import FileStorage
from whoosh.formats import Positions
from whoosh.index import TOC

from fwt_index.probabilities import MATCH_STEPS, Postings, backed_steps
from fwt_index.text.fields import ANNOTATED, NAMED, POSITION_FIELDS, PhotoText
from fwt_index.text.whoosh_files import LONGEST_TERM, SCHEMA, pieces

_NAME = "MAIN"
_MOST_INLINE = 32


class WhooshWriter:
    def __init__(self, docs: range) -> None:
        self._docs = docs
        # By field and term: each document's number, weight and encoded positions.
        self._terms: dict[str, dict[str, list[tuple[int, float, bytes]]]] = defaultdict(lambda: defaultdict(list))

    def add_texts(self, texts: Iterable[tuple[int, PhotoText]]) -> int:
        """Returns how many there were."""
        encode, count = cache(Positions().encode), 0
        for doc, text in texts:
            count, number = count + 1, doc - self._docs.start
            for field, terms in text.terms().items():
                positions = defaultdict(list)
                for index, term in enumerate(pieces(terms)):
                    positions[term].append(index)
                for term, found in positions.items():
                    encoded = encode(tuple(found)) if field in POSITION_FIELDS else b""
                    self._terms[field][term].append((number, 1, encoded))
        return count

    def add_words(self, postings: Postings, spelling: Mapping[int, str]) -> None:
        """The postings come by word."""
        annotated = np.where(postings.fused >= MATCH_STEPS, postings.fused, 0)
        for field, rows in ((ANNOTATED, annotated > 0), (NAMED, postings.written > 0)):
            word, doc, _, fused, written = Postings._make(column[rows] for column in postings)
            weights = fused if field == ANNOTATED else backed_steps(fused, written) - annotated[rows]
            for id_, number, weight in zip(*(x.tolist() for x in (word, doc - self._docs.start, weights)), strict=True):
                self._terms[field][spelling[id_][:LONGEST_TERM]].append((number, weight, b""))

    def save(self, path: Path) -> None:
        storage, segment = FileStorage(str(path)), W3Segment(W3Codec(), _NAME, len(self._docs), segid="0")
        writer = _CompactCodec().field_writer(storage, segment)
        for field, terms in sorted(self._terms.items()):
            writer.start_field(field, SCHEMA[field])
            for term, postings in sorted(terms.items()):
                writer.start_term(term.encode())
                for posting in postings:
                    writer.add(*posting, None)
                writer.finish_term()
            writer.finish_field()
        writer.close()
        segment.create_compound_file(storage)
        TOC(SCHEMA, [segment], 1).write(storage, _NAME)


class _CompactCodec(W3Codec):  # type: ignore[misc]
    """What it writes is smaller, and the plain codec reads it."""

    def postings_writer(self, dbfile: Any, byteids: bool = False) -> Any:
        return _CompactPostings(dbfile, blocklimit=1024, compression=9)


class _CompactPostings(W3PostingsWriter):  # type: ignore[misc]
    def finish_postings(self) -> Any:
        """A short list goes into its term's entry. Whoosh means to do so, but calls a method that it lacks."""
        if self.written() or len(self) > _MOST_INLINE:
            return super().finish_postings()
        self._terminfo, info = None, _InlineTermInfo()
        info.add_block(self)
        info.set_inlined(self._ids, self._mini_weights() or (), self._values)
        return info

    def _mini_weights(self) -> tuple[float, ...] | None:
        """A whole number is pickled in 3 bytes, and a float in 9."""
        return None if set(self._weights) == {1} else tuple(int(x) if x.is_integer() else x for x in self._weights)


class _InlineTermInfo(W3TermInfo):  # type: ignore[misc]
    def to_bytes(self) -> bytes:
        """Whoosh's pickle protocol spends 50 bytes on saying that a value is bytes."""
        return bytes(super().to_bytes()[: self._struct.size]) + pickle.dumps(self._inlined, 3)
