"""Groups of exact and near copies, from the perceptual hashes that indexing stores."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import PERCEPTUAL_HASH_BYTES, Docs, Floats
from fwt_index.storage import Snapshot, Store
from fwt_search.base.reports import Copy

NEAR = 22.0
"""The distance between two hashes up to which they are of one photo."""
_SAME_SHAPE = 0.03
_ALL_PAIRS = 4_000
"""More hashes than this are sorted into cells, and compared only within each."""
_CELLS_EACH = 3
_BLOCK = 1 << 21

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class _Photos:
    """The best first."""

    docs: Docs
    pictures: NDArray[np.int32]
    shapes: Floats
    """The logarithm of width over height."""
    times: NDArray[np.int64]
    """In seconds, or 0."""

    @classmethod
    def read(cls, snapshot: Snapshot, docs: Docs | None) -> Self:
        columns = snapshot.photos.best_first()
        chosen = slice(None) if docs is None else np.isin(columns[0], docs)
        return cls(*(column[chosen] for column in columns))


def duplicates(store: Store) -> list[list[Copy]]:
    """The largest groups first."""
    photos, leaders = _grouped(store, None)
    sizes = np.bincount(leaders)[leaders]
    indices = np.flatnonzero(sizes > 1)
    indices = indices[np.lexsort((leaders[indices], -sizes[indices]))]
    with store.reading() as snapshot:
        found = {photo.doc: photo for photo in snapshot.photos.with_docs(photos.docs[indices])}
    groups = []
    for _, members in groupby(indices.tolist(), leaders.__getitem__):
        if len(group := [found[doc] for doc in photos.docs[list(members)] if doc in found]) > 1:
            exact = [(photo.record, photo.picture == group[0].picture) for photo in group]
            groups.append([Copy(x.photo_id, x.path, x.width, x.height, same) for x, same in exact])
    return groups


def spare_copies(store: Store, docs: Docs) -> Docs:
    """Those of the docs that are copies of a better one among them."""
    photos, leaders = _grouped(store, docs)
    return np.asarray(photos.docs[leaders != np.arange(len(leaders))])


def _grouped(store: Store, docs: Docs | None) -> tuple[_Photos, Indices]:
    """The photos, and for each the index of the best of its group."""
    with store.reading() as snapshot:
        photos = _Photos.read(snapshot, docs)
    _, firsts, same = np.unique(photos.pictures, return_index=True, return_inverse=True)
    file = store.layout.perceptual_hashes
    indices = np.sort(firsts[photos.pictures[firsts] < file.count()])
    hashes = file.map(file.count())[photos.pictures[indices]].view(np.int8).reshape(-1, PERCEPTUAL_HASH_BYTES)
    indices, hashes = indices[hashes.any(axis=1)], hashes[hashes.any(axis=1)]
    leaders: Indices = firsts[same]
    for cell in _cells(hashes):
        _link(leaders, photos, indices[cell], hashes[cell].astype(np.float32))
    while not np.array_equal(further := leaders[leaders], leaders):
        leaders = further
    return photos, leaders


def _cells(hashes: NDArray[np.int8]) -> Iterator[Indices]:
    """Each hash joins those of its nearest few centres, so that two copies all but surely meet."""
    count = len(hashes)
    if count <= _ALL_PAIRS:
        yield np.arange(count)
        return
    centres = hashes[np.random.default_rng(0).choice(count, 3 * round(count**0.5), replace=False)].astype(np.float32)
    distances = (_squared_distances(hashes[rows].astype(np.float32), centres) for rows in _blocks(count, len(centres)))
    nearest = np.concatenate([np.argpartition(x, _CELLS_EACH)[:, :_CELLS_EACH].copy() for x in distances]).ravel()
    yield from np.split(np.argsort(nearest, kind="stable") // _CELLS_EACH, np.cumsum(np.bincount(nearest))[:-1])


def _link(leaders: Indices, photos: _Photos, indices: Indices, hashes: Floats) -> None:
    """Point each of these photos at the best that it is a copy of."""
    for rows in _blocks(len(indices), len(indices)):
        later, earlier = np.nonzero(_squared_distances(hashes[rows], hashes[: rows.stop]) <= NEAR**2)
        copy, original = indices[rows][later], indices[earlier]
        first, second = photos.times[copy], photos.times[original]
        # Two shots from a tripod look the same, but the camera's clock tells them apart.
        one_moment = (first == second) | (first == 0) | (second == 0)
        is_copy = one_moment & (abs(photos.shapes[copy] - photos.shapes[original]) <= _SAME_SHAPE)
        np.minimum.at(leaders, copy[is_copy], original[is_copy])


def _blocks(count: int, width: int) -> Iterator[slice]:
    size = max(_BLOCK // max(width, 1), 1)
    return (slice(start, start + size) for start in range(0, count, size))


def _squared_distances(some: Floats, others: Floats) -> Floats:
    distances = some @ (-2 * others.T)
    distances += np.square(some).sum(axis=1)[:, None]
    distances += np.square(others).sum(axis=1)
    return np.asarray(distances)
