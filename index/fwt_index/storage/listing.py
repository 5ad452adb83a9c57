"""What a page of hits shows of each photo.

DuckDB takes a third of a millisecond for each scattered row. So a library that has shown a few pages keeps these few
columns in memory, a block of docs at a time.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Docs
from fwt_index.storage.cache import Cache
from fwt_index.storage.reads.read import BLOCK
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import among, from_stored

PageRow = tuple[str | None, str | None, datetime | None, str | None, bytes | None]
"""A photo's path, key and time, the precision of that, and its packed moments."""

_PAGES_BEFORE_LOADING = 3
_MOST_MOMENT_BYTES = 8 << 20
"""Of one block. Any more would push other blocks out of the cache."""
_PRECISIONS = (None, "year", "month", "day", "time")
_NO_TIME = np.iinfo(np.int64).min  # NumPy's NaT.


@dataclass(frozen=True)
class _Block:
    """Each array has an element for every doc of the block."""

    names: bytes
    """The paths, or else the keys, one after another."""
    spans: NDArray[np.uint32]
    """(docs, 2): where each lies in `names`."""
    has_file: NDArray[np.bool_]
    taken: NDArray[np.datetime64]
    precision: NDArray[np.uint8]
    moments: dict[int, bytes | None]
    """For each doc that has them: None if they were not loaded."""
    moment_bytes: int

    @property
    def nbytes(self) -> int:
        arrays = (self.spans, self.has_file, self.taken, self.precision)
        return len(self.names) + sum(array.nbytes for array in arrays) + self.moment_bytes + 100 * len(self.moments)

    def has(self, index: int) -> bool:
        return self.moments.get(index, b"") is not None

    def row(self, index: int) -> PageRow:
        name, taken = from_stored(self.names[slice(*self.spans[index])].decode()), self.taken[index].item()
        rest = taken, _PRECISIONS[self.precision[index]], self.moments.get(index)
        return (name, None, *rest) if self.has_file[index] else (None, name, *rest)


def page_rows(snapshot: Snapshot, docs: Docs) -> dict[int, PageRow]:
    found: dict[int, PageRow] = {}
    starts = (np.flatnonzero(np.bincount(docs // BLOCK)) * BLOCK).tolist()  # `np.unique` imports `numpy.ma`.
    # The last block is loaded anew after each commit, so its count of pages starts again too.
    pages = {cache: _count_page(cache) for cache in set(map(snapshot.block_cache, starts))}
    for start in starts:
        if pages[snapshot.block_cache(start)] > _PAGES_BEFORE_LOADING:
            block = snapshot.cached_block("listing", start, partial(_load, snapshot))
            indices = (docs[(docs >= start) & (docs < start + BLOCK)] - start).tolist()
            found |= {start + index: block.row(index) for index in indices if block.has(index)}
    if rest := [doc for doc in docs.tolist() if doc not in found]:
        rows = snapshot.sql.rows(
            f"SELECT doc, path, key, taken, taken_precision, moments FROM photos WHERE {among('doc', rest)}"
        )
        found |= {row[0]: row[1:] for row in rows}
    return found


def _count_page(cache: Cache) -> int:
    cache.put("pages", pages := (cache.get("pages") or 0) + 1)
    return pages


def _load(snapshot: Snapshot, start: int, stop: int) -> _Block:
    photos = f"(SELECT *, coalesce(path, key, '') AS name FROM photos WHERE doc >= {start} AND doc < {stop})"
    # As one value, since a Python string for each photo would take most of the time.
    names = snapshot.sql.value(f"SELECT encode(string_agg(name, '' ORDER BY doc)) FROM {photos}")
    docs, lengths, has_file, taken, precision = snapshot.sql.arrays(
        f"""SELECT doc, strlen(name), path IS NOT NULL, coalesce(epoch_us(taken), {_NO_TIME})::BIGINT,
                   coalesce(list_position({list(_PRECISIONS[1:])}, taken_precision), 0)::UTINYINT
            FROM {photos} ORDER BY doc"""
    )
    rows = np.zeros(stop - start, np.intp)
    rows[docs - start] = np.arange(len(docs))
    ends = lengths.cumsum()
    spans = np.column_stack([ends - lengths, ends]).astype(np.uint32)
    fits = f"sum(octet_length(moments)) OVER (ORDER BY octet_length(moments)) <= {_MOST_MOMENT_BYTES}"
    query = f"SELECT doc - {start}, if({fits}, moments, NULL) FROM {photos} WHERE moments IS NOT NULL"
    moments = dict(snapshot.sql.rows(query))
    size = sum(map(len, filter(None, moments.values())))
    return _Block(names, spans[rows], has_file[rows], taken[rows].view("M8[us]"), precision[rows], moments, size)
