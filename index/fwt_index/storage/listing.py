"""What a page of hits shows of each photo.

DuckDB takes half a millisecond for each scattered row. So a library that stays open keeps these few columns in memory,
for each block of docs that its pages keep coming back to.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Docs
from fwt_index.storage.snapshot import BLOCK, Snapshot
from fwt_index.storage.sql import among, from_stored

Listed = tuple[str | None, str | None, datetime | None]
"""A photo's path, key and time."""

_PAGES_BEFORE_LOADING = 3
_NO_TIME = np.iinfo(np.int64).min  # NumPy's NaT.


@dataclass(frozen=True)
class _Block:
    """Each array has a place for every doc of the block."""

    names: NDArray[Any]
    """The path, or else the key."""
    has_file: NDArray[np.bool_]
    taken: NDArray[np.datetime64]
    nbytes: int

    def row(self, place: int) -> Listed:
        name, taken = from_stored(self.names[place]), self.taken[place].item()
        return (name, None, taken) if self.has_file[place] else (None, name, taken)


def listed(snapshot: Snapshot, docs: Docs) -> dict[int, Listed]:
    found: dict[int, Listed] = {}
    for start in np.unique(docs - docs % BLOCK).tolist():
        cache = snapshot.block_cache(start)
        pages = cache.get(key := ("pages", start)) or 0
        cache.put(key, pages + 1)
        if pages >= _PAGES_BEFORE_LOADING:
            block = snapshot.cached_block("listing", start, partial(_load, snapshot))
            found |= {doc: block.row(doc - start) for doc in docs[(docs >= start) & (docs < start + BLOCK)].tolist()}
    if rest := [doc for doc in docs.tolist() if doc not in found]:
        rows = snapshot.sql.rows(f"SELECT doc, path, key, taken FROM photos WHERE {among('doc', rest)}")
        found |= {row[0]: row[1:] for row in rows}
    return found


def _load(snapshot: Snapshot, start: int, stop: int) -> _Block:
    docs, names, has_file, taken = snapshot.sql.arrays(
        f"""SELECT doc, coalesce(path, key, ''), path IS NOT NULL, coalesce(epoch_us(taken), {_NO_TIME})::BIGINT
            FROM photos WHERE doc >= {start} AND doc < {stop}"""
    )
    rows = np.zeros(stop - start, np.intp)
    rows[docs - start] = np.arange(len(docs))
    size = sum(map(len, names)) + 25 * len(rows)
    return _Block(names[rows].astype(np.dtypes.StringDType()), has_file[rows], taken[rows].view("M8[us]"), size)
