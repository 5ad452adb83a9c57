"""Finding rows by fingerprint or by a host's key.

DuckDB would read the whole column at every commit, and an index of its own takes more room than the column does. So an
open library keeps a short hash of each value, which tells in which blocks of rows to look.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fwt_index.storage.reads.read import Read
from fwt_index.storage.sql import FINGERPRINTS, STRINGS, Sql

_BLOCK = 32_768


@dataclass(frozen=True)
class HashedColumn:
    """A row's value never changes, and a row that has been deleted only costs a query."""

    table: str
    number: str
    """The column that numbers the rows."""
    name: str
    list_sql: str
    """Stands after `IN` for a parameter that is a list of values."""

    def among(self, read: Read, count: int, wanted: list[str]) -> str | None:
        """A condition whose parameter is `wanted`, or None if no row can meet it. The numbers are below `count`."""
        [hashes] = read.sql.arrays(f"SELECT {self._hash} FROM {self.list_sql} AS _({self.name})", wanted)
        ranges = []
        for start in range(0, count, _BLOCK):
            cache = read.cross_commit_cache if start + _BLOCK <= count else read.cache
            known = cache.computed((self, start), partial(self._sorted_hashes, read.sql, start))
            if (known.searchsorted(hashes, "right") > known.searchsorted(hashes)).any():
                ranges.append(self._in_block(start))
        return f"({' OR '.join(ranges)}) AND {self.name} IN {self.list_sql}" if ranges else None

    @property
    def _hash(self) -> str:
        return f"(hash({self.name}) >> 32)::UINTEGER"

    def _in_block(self, start: int) -> str:
        return f"{self.number} BETWEEN {start} AND {start + _BLOCK - 1}"

    def _sorted_hashes(self, sql: Sql, start: int) -> NDArray[np.uint32]:
        query = f"SELECT {self._hash} FROM {self.table} WHERE {self._in_block(start)} AND {self.name} IS NOT NULL"
        return np.sort(sql.arrays(query)[0])


FINGERPRINT = HashedColumn("pictures", "picture", "fingerprint", FINGERPRINTS)
KEY = HashedColumn("photos", "doc", "key", STRINGS)
