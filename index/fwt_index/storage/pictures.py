"""Finding pictures by fingerprint.

DuckDB would read every fingerprint at every commit, and an index of its own takes more room than they do. So an open
library keeps a short hash of each.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fwt_index.storage.sql import FINGERPRINTS, Sql, among, blob

if TYPE_CHECKING:
    from fwt_index.storage.snapshot import Snapshot

_BLOCK = 32_768
_HASH = "(hash(fingerprint) >> 32)::UINTEGER"


def find(snapshot: Snapshot, fingerprints: Iterable[bytes]) -> dict[bytes, tuple[int, str | None]]:
    sql, count = snapshot.sql, snapshot.state.next_picture
    wanted = [fingerprint.hex() for fingerprint in fingerprints]
    [hashes] = sql.arrays(f"SELECT {_HASH} FROM {FINGERPRINTS} AS _(fingerprint)", wanted)
    ranges = []
    for start in range(0, count, _BLOCK):
        cache = snapshot.lasting if start + _BLOCK <= count else snapshot.cache
        known = cache.computed(("fingerprints", start), partial(_hashes, sql, start))
        if (known.searchsorted(hashes, "right") > known.searchsorted(hashes)).any():
            ranges.append(f"picture BETWEEN {start} AND {start + _BLOCK - 1}")
    if not ranges:
        return {}
    chosen = f"({' OR '.join(ranges)}) AND fingerprint IN {FINGERPRINTS}"
    rows = sql.rows(f"SELECT fingerprint, picture, code_identity FROM pictures WHERE {chosen}", wanted)
    return {fingerprint: (picture, identity) for fingerprint, picture, identity in rows}


def put(sql: Sql, fingerprints: Mapping[int, bytes], code_identity: str, *, first_new: int) -> None:
    if known := [picture for picture in fingerprints if picture < first_new]:
        sql.run(f"DELETE FROM pictures WHERE {among('picture', known)}")
    rows = [
        {"picture": picture, "fingerprint": blob(fingerprint), "code_identity": code_identity}
        for picture, fingerprint in fingerprints.items()
    ]
    sql.insert("pictures", rows)


def _hashes(sql: Sql, start: int) -> NDArray[np.uint32]:
    """Sorted. A picture's fingerprint never changes, and one that is forgotten only costs a query."""
    query = f"SELECT {_HASH} FROM pictures WHERE picture BETWEEN {start} AND {start + _BLOCK - 1}"
    return np.sort(sql.arrays(query)[0])
