"""Writing one segment in Whoosh's format, a whole term at a time.

Whoosh's own writer takes several times as long, since it goes posting by posting. It also names its files with the
global `random`, which belongs to the host program, and fails on the short lists that its reader accepts inline.
"""

import io
import pickle
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from operator import sub
from pathlib import Path
from typing import BinaryIO

import numpy as np
from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3Segment
from whoosh.filedb.filestore import FileStorage
from whoosh.filedb.filetables import OrderedHashWriter
from whoosh.filedb.structfile import StructFile
from whoosh.index import TOC

from fwt_index.records import MATCH_STEPS, Postings
from fwt_index.sources import Source
from fwt_index.text.fields import STEM_FIELDS, PhotoText
from fwt_index.text.whoosh_files import LONGEST_TERM, SCHEMA

_NAME = "MAIN"
_TERM_INFO = struct.Struct("!BfIBBfII")
"""Whether inline, the total weight, the count, the least and most length, the most weight, the first and last id."""
_MOST_INLINE = 32
_BLOCK = 1024
"""Postings that a phrase search can skip at once."""
_PROTOCOL = 3  # The first with bytes, and the last without frames.
_COMPRESSION = 3


class _Memory(io.BytesIO):
    """Whoosh asks twice for each term where it is in its file, which for a real one is a system call."""

    def close(self) -> None:
        """What was written is still needed."""


class WhooshWriter:
    def __init__(self, docs: range) -> None:
        self._docs = docs
        self._numbers: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._positions: dict[str, dict[str, list[bytes]]] = defaultdict(lambda: defaultdict(list))

    def add_texts(self, texts: Iterable[tuple[int, PhotoText]]) -> int:
        """Returns how many there were."""
        encode, count = cache(_positions), 0
        for doc, text in texts:
            count, number = count + 1, doc - self._docs.start
            for field, terms in text.terms().items():
                positions: dict[str, list[int]] = {}
                for index, term in enumerate(terms):
                    positions.setdefault(term[:LONGEST_TERM], []).append(index)
                for term, found in positions.items():
                    self._numbers[field][term].append(number)
                    if field in STEM_FIELDS:
                        self._positions[field][term].append(encode(tuple(found)))
        return count

    def add_words(self, postings: Postings, spelling: Mapping[int, str]) -> None:
        """The postings come by word."""
        for field, chosen in (
            ("annotated", postings.fused >= MATCH_STEPS),
            ("tagged", postings.written == Source.KEYWORD.code),
            ("mentioned", postings.written == Source.TEXT.code),
        ):
            words, numbers = postings.word[chosen], (postings.doc[chosen] - self._docs.start).tolist()
            for first, stop in pairwise(np.flatnonzero(np.diff(words, prepend=-1, append=-1)).tolist()):
                self._numbers[field][spelling[words[first]][:LONGEST_TERM]] = numbers[first:stop]

    def save(self, path: Path) -> None:
        storage = FileStorage(str(path))
        segment = W3Segment(W3Codec(), _NAME, len(self._docs), segid="0")
        terms_file, postings_file = _Memory(), _Memory()
        table = OrderedHashWriter(StructFile(terms_file))
        fields = sorted(self._numbers)
        table.extras["fieldmap"] = {field: index for index, field in enumerate(fields)}
        for index, field in enumerate(fields):
            prefix, positions = index.to_bytes(2), self._positions[field]
            for term, numbers in sorted(self._numbers[field].items()):
                table.add(prefix + term.encode(), _term_entry(postings_file, numbers, positions.get(term)))
        table.close()
        for extension, file in ((W3Codec.TERMS_EXT, terms_file), (W3Codec.POSTS_EXT, postings_file)):
            (path / segment.make_filename(extension)).write_bytes(file.getvalue())
        segment.create_compound_file(storage)
        TOC(SCHEMA, [segment], 1).write(storage, _NAME)


def _positions(positions: Sequence[int]) -> bytes:
    return len(positions).to_bytes(4) + _pickled(_gaps(positions))


def _pickled(value: object) -> bytes:
    """Without the memo, which is a third of a short list's size."""
    pickler = pickle.Pickler(file := io.BytesIO(), _PROTOCOL)
    pickler.fast = True
    pickler.dump(value)
    return file.getvalue()


def _gaps(numbers: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(sub, numbers, (0, *numbers)))


def _term_entry(postings_file: BinaryIO, numbers: Sequence[int], values: Sequence[bytes] | None) -> bytes:
    """Holds a short list itself, and otherwise says where in the file the list has been written."""
    count = len(numbers)
    info = _TERM_INFO.pack(count <= _MOST_INLINE, count, count, 0, 0, 1, numbers[0], numbers[-1])
    if count <= _MOST_INLINE:
        return info + _pickled((tuple(numbers), None, values and tuple(values)))
    size, parts = _BLOCK if values else count, [WHOOSH3_HEADER_MAGIC]
    for first in range(0, count, size):
        block = _block(numbers[first : first + size], values and values[first : first + size])
        parts += [struct.pack("!i", len(block) if first + size < count else -len(block)), block]
    offset = postings_file.tell()
    return info + struct.pack("!qi", offset, postings_file.write(b"".join(parts)))


def _block(numbers: Sequence[int], values: Sequence[bytes] | None) -> bytes:
    gaps = _gaps(numbers)
    data = pickle.dumps((bytes(gaps) if max(gaps) < 256 else gaps, None, values), _PROTOCOL)
    return pickle.dumps((len(numbers), numbers[-1], 1, _COMPRESSION, 0, 0), 2) + zlib.compress(data, _COMPRESSION)
