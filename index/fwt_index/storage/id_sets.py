"""Which docs have any of very many ids. A query would spend longer on sending them than a whole search takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import PhotoId, photo_id
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import from_stored

_BLOCK = 8_192
"""The last block is loaded anew after each commit."""
_BYTES_AN_ID = 90


class _Hashed:
    """Ids, with their hashes in order."""

    def __init__(self, ids: list[PhotoId]) -> None:
        self.ids = np.fromiter(ids, object, len(ids))
        hashes = np.fromiter(map(hash, ids), np.int64, len(ids))
        self.order = hashes.argsort()
        self.hashes = hashes[self.order]


@dataclass(frozen=True)
class _Block:
    """Some neighbouring docs."""

    docs: NDArray[np.int32]
    hashed: _Hashed

    @property
    def nbytes(self) -> int:
        return _BYTES_AN_ID * len(self.docs)


class IdSet:
    """Hashes pair the ids off at NumPy's speed, and each pair is then compared. A Python set takes twice as long."""

    def __init__(self, ids: Iterable[PhotoId]) -> None:
        self._own = _Hashed(list(ids))
        self._latest: tuple[str, NDArray[np.bool_]] | None = None

    def __contains__(self, id: PhotoId) -> bool:
        start, stop = (self._own.hashes.searchsorted(hash(id), side) for side in ("left", "right"))
        return id in self._own.ids[self._own.order[start:stop]].tolist()

    def mask(self, snapshot: Snapshot) -> NDArray[np.bool_]:
        """(docs,): true for the present photos that have one of the ids."""
        if self._latest is None or self._latest[0] != snapshot.state.version:
            self._latest = snapshot.state.version, self._mask(snapshot) & snapshot.present
        return self._latest[1]

    def _mask(self, snapshot: Snapshot) -> NDArray[np.bool_]:
        mask = np.zeros(count := snapshot.state.next_doc, bool)
        for start in range(0, count if len(self._own.ids) else 0, _BLOCK):
            cache = snapshot.cross_commit_cache if start + _BLOCK <= count else snapshot.cache
            block = cache.computed(("ids", start), partial(_load, snapshot, start))
            mask[block.docs[self._indices_in(block.hashed)]] = True
        return mask

    def _indices_in(self, other: _Hashed) -> NDArray[np.intp]:
        own = self._own
        slots = own.hashes.searchsorted(other.hashes).clip(max=len(own.ids) - 1)
        partners = np.empty_like(slots)
        partners[other.order] = np.where(own.hashes[slots] == other.hashes, own.order[slots], -1)
        likely = np.flatnonzero(partners >= 0)
        is_same = other.ids[likely] == own.ids[partners[likely]]
        is_same[~is_same] = [id in self for id in other.ids[likely[~is_same]]]  # -1 and -2 have one hash.
        return np.asarray(likely[is_same])


def searched(snapshot: Snapshot, within: IdSet | None) -> NDArray[np.bool_]:
    """(docs,): the photos that a search covers."""
    return snapshot.present if within is None else within.mask(snapshot)


def _load(snapshot: Snapshot, start: int) -> _Block:
    docs, numbers, keys = snapshot.sql.arrays(
        f"SELECT doc, id, coalesce(key, '') FROM photos WHERE doc >= {start} AND doc < {start + _BLOCK}"
    )
    ids = [photo_id(x, from_stored(key) if key else None) for x, key in zip(numbers.tolist(), keys, strict=True)]
    return _Block(docs, _Hashed(ids))
