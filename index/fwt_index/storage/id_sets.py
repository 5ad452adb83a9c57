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
_BYTES_AN_ID = 80


@dataclass(frozen=True)
class _Block:
    """Some neighbouring docs, in the order of their ids' hashes."""

    hashes: NDArray[np.int64]
    ids: NDArray[np.object_]
    docs: NDArray[np.int32]

    @property
    def nbytes(self) -> int:
        return _BYTES_AN_ID * len(self.ids)


class IdSet:
    """Python's hashes pick the candidates at NumPy's speed, and the set itself has the last word."""

    def __init__(self, ids: Iterable[PhotoId]) -> None:
        self._ids = frozenset(ids)
        self._hashes = np.sort(_hashes(self._ids))
        self._latest: tuple[str, NDArray[np.bool_]] | None = None

    def __contains__(self, id: object) -> bool:
        return id in self._ids

    def mask(self, snapshot: Snapshot) -> NDArray[np.bool_]:
        """(docs,): true for the present photos that have one of the ids."""
        if self._latest is None or self._latest[0] != snapshot.state.version:
            self._latest = snapshot.state.version, self._mask(snapshot) & snapshot.present
        return self._latest[1]

    def _mask(self, snapshot: Snapshot) -> NDArray[np.bool_]:
        mask = np.zeros(count := snapshot.state.next_doc, bool)
        for start in range(0, count if self._ids else 0, _BLOCK):
            cache = snapshot.cross_commit_cache if start + _BLOCK <= count else snapshot.cache
            block = cache.computed(("ids", start), partial(_load, snapshot, start))
            likely = self._hashes.take(self._hashes.searchsorted(block.hashes), mode="clip") == block.hashes
            mask[block.docs[likely]] = np.fromiter(map(self._ids.__contains__, block.ids[likely].tolist()), bool)
        return mask


def searched(snapshot: Snapshot, within: IdSet | None) -> NDArray[np.bool_]:
    """(docs,): the photos that a search covers."""
    return snapshot.present if within is None else within.mask(snapshot)


def _hashes(ids: Iterable[PhotoId]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, ids), np.int64)


def _load(snapshot: Snapshot, start: int) -> _Block:
    docs, numbers, keys = snapshot.sql.arrays(
        f"SELECT doc, id, coalesce(key, '') FROM photos WHERE doc >= {start} AND doc < {start + _BLOCK}"
    )
    ids = [photo_id(x, from_stored(key) if key else None) for x, key in zip(numbers.tolist(), keys, strict=True)]
    order = (hashes := _hashes(ids)).argsort()
    return _Block(hashes[order], np.array(ids, object)[order], docs[order])
