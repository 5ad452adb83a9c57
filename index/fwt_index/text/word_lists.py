"""A cache of a segment's postings by word, from which one word is read in microseconds.

DuckDB holds the same by doc. Even sorted by word it takes milliseconds, mostly to load what describes its tables.

The file has an offset and a checksum for each word id, and then each word's record: the width of a size, six sizes,
and six parts. They make three sparse lists. The first gives 1 + `fused` by doc. The others give, by row of the first,
1 + `seen` where that differs, and `written`.

A list's first part has rows of 16 bits: 12 for the value and 4 for the gap since the row before. For each gap of 14
or 15 its second part has a byte to add twice. A row whose value is 0 says nothing, and can bridge a longer gap.
"""

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest as checksum_of

from fwt_index.probabilities import Postings, WordMatches
from fwt_index.records import Docs

FILE = "words.bin"

_ENTRY = struct.Struct("<2I")
_ENTRY_AND_END = struct.Struct("<3I")
_SIZES = {width: struct.Struct(f"<B6{code}") for width, code in ((1, "B"), (2, "H"), (4, "I"))}
_ROW = np.dtype("<u2")
_GAP_BITS = 0b1111
_LONG_GAP = 14
_LONGEST_GAP = _GAP_BITS + 2 * 255

Integers = NDArray[np.integer]


def encode(postings: Postings, start: int) -> tuple[int, bytes]:
    """How many word ids the file covers, and the file. The postings come by word, and `start` is the first doc."""
    word, doc, seen, fused, written = postings
    count = int(word.max(initial=-1)) + 1
    rows, parts = _encode(count, word, doc - start, np.where(seen | fused, fused + 1, 0))
    for chosen, values in ((seen != fused, seen + 1), (written > 0, written)):
        parts += _encode(count, word[chosen], rows[chosen], values[chosen])[1]
    records = [_record(own) if own[0] else b"" for own in zip(*parts, strict=True)]
    records.append(b"")
    offsets = np.cumsum([_ENTRY.size * len(records), *map(len, records[:-1])]).tolist()
    return count, b"".join([*map(_ENTRY.pack, offsets, map(checksum_of, records)), *records])


def _record(parts: Sequence[bytes]) -> bytes:
    width = np.min_scalar_type(max(sizes := list(map(len, parts)))).itemsize
    return b"".join([_SIZES[width].pack(width, *sizes), *parts])


def _encode(count: int, words: Integers, positions: Integers, values: Integers) -> tuple[Integers, list[list[bytes]]]:
    """The row of each value within its word's list, and the two parts for each word."""
    positions = positions.astype(np.int32)
    gaps = np.where(np.diff(words, prepend=np.int32(-1)), positions, np.diff(positions, prepend=np.int32(0)))
    bridges, gaps = np.divmod(gaps, _LONGEST_GAP)
    rows = (bridges + 1).cumsum(dtype=np.int32) - 1
    all_gaps = np.full(len(gaps) + bridges.sum(), _LONGEST_GAP, _ROW)
    all_gaps[rows] = gaps
    packed = np.minimum(all_gaps, _LONG_GAP + (all_gaps & 1))
    packed[rows] |= values.astype(_ROW) << 4
    long = np.flatnonzero(all_gaps >= _LONG_GAP)
    bounds = np.append(np.int32(0), rows + 1)[words.searchsorted(np.arange(count + 1, dtype=words.dtype))]
    additions = ((all_gaps[long] - _LONG_GAP) // 2).astype(np.uint8)
    return rows - bounds[words], [_cut(packed, bounds), _cut(additions, long.searchsorted(bounds))]


def _cut(array: Integers, bounds: Integers) -> list[bytes]:
    data = array.tobytes()
    return [data[first:stop] for first, stop in pairwise((bounds * array.itemsize).tolist())]


@dataclass
class _Lists:
    """Lists of one kind, from many records."""

    starts: list[int] = field(default_factory=list)
    """The position from which each one's gaps count."""
    firsts: list[int] = field(default_factory=list)
    parts: list[memoryview] = field(default_factory=list)
    count: int = 0

    def add(self, start: int, rows: memoryview, additions: memoryview) -> None:
        if rows:
            self.starts.append(start)
            self.firsts.append(self.count)
            self.parts += (rows, additions)
            self.count += len(rows) // _ROW.itemsize

    def decode(self) -> tuple[Docs, NDArray[np.uint16]]:
        """Positions and values, with the rows that say nothing."""
        rows = np.frombuffer(b"".join(self.parts[::2]), _ROW)
        gaps = rows & _GAP_BITS
        gaps[np.flatnonzero(gaps >= _LONG_GAP)] += np.frombuffer(b"".join(self.parts[1::2]), np.uint8) * np.uint16(2)
        positions = gaps.astype(np.int64)
        if self.count:
            # Each list is made to go on from the end of the one before, so that one sum decodes them all.
            ends = self.starts + np.add.reduceat(positions, self.firsts)
            positions[self.firsts] += self.starts - np.append(0, ends[:-1])
        return positions.cumsum(out=positions), np.right_shift(rows, 4)


class WordReader:
    """Gathers the postings of some words, segment by segment. It keeps no file open."""

    def __init__(self, words: Sequence[int], *, seen: bool) -> None:
        self._words = words
        self._seen = seen
        self._fused, self._other = _Lists(), _Lists()

    def read(self, path: str, start: int, count: int) -> None:
        """`start` and `count` are those of `encode`. Raises OSError, ValueError or struct.error if it is damaged."""
        with open(path, "rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            for word in self._words:
                if word < count:
                    file.seek(word * _ENTRY.size)
                    offset, checksum, end = _ENTRY_AND_END.unpack(file.read(_ENTRY_AND_END.size))
                    file.seek(offset)
                    if checksum_of(record := file.read(min(end - offset, size))) != checksum:
                        raise ValueError("wrong checksum")
                    if record:
                        self._add(start, memoryview(record))

    def matches(self) -> WordMatches:
        docs, values = self._fused.decode()
        rows, others = _nonzero(*self._other.decode())
        if self._seen:
            values[rows] = others
            rows, others = rows[:0], others[:0]
        visible, values = _nonzero(docs, values)
        return WordMatches(visible, values - 1, docs[rows], others)

    def _add(self, start: int, record: memoryview) -> None:
        parts, end = [], (sizes := _SIZES[record[0]]).size
        for size in sizes.unpack_from(record)[1:]:
            parts.append(record[end : (end := end + size)])
        self._other.add(self._fused.count, *(parts[2:4] if self._seen else parts[4:]))
        self._fused.add(start, *parts[:2])


def _nonzero(positions: Docs, values: NDArray[np.uint16]) -> tuple[Docs, NDArray[np.uint16]]:
    return (positions, values) if values.all() else (positions[told := values > 0], values[told])
