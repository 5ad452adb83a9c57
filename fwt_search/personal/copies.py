"""Groups of exact and near copies, from the sketches that indexing stores."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import SKETCH_BYTES, Docs, Floats
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import among
from fwt_index.storage.store import Store
from fwt_search.reports import Copy

NEAR = 22.0
"""The distance between two sketches up to which they are of one photo."""
_SAME_SHAPE = 0.03
_ALL_PAIRS = 4_000
"""More sketches than this are sorted into cells, and compared only within each."""
_CELLS_EACH = 3
_BLOCK = 1 << 21
_BEST_FIRST = """width::BIGINT * height DESC, camera IS NULL, taken IS NULL, coalesce(rating, 0) DESC,
                 len(keywords) DESC, id"""

Places = NDArray[np.intp]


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
        columns = snapshot.sql.arrays(
            f"""SELECT doc, picture, ln(greatest(width, 1) / greatest(height, 1))::FLOAT,
                       coalesce(floor(epoch(taken))::BIGINT, 0) FROM photos ORDER BY {_BEST_FIRST}"""
        )
        chosen = slice(None) if docs is None else np.isin(columns[0], docs)
        return cls(*(column[chosen] for column in columns))


def duplicates(store: Store) -> list[list[Copy]]:
    """The largest groups first."""
    photos, leaders = _grouped(store, None)
    sizes = np.bincount(leaders)[leaders]
    places = np.flatnonzero(sizes > 1)
    places = places[np.lexsort((leaders[places], -sizes[places]))]
    with store.reading() as snapshot:
        found = {photo.doc: photo for photo in snapshot.photos(among("doc", photos.docs[places]))}
    groups = []
    for _, members in groupby(places.tolist(), leaders.__getitem__):
        if len(group := [found[doc] for doc in photos.docs[list(members)] if doc in found]) > 1:
            exact = [(photo.record, photo.picture == group[0].picture) for photo in group]
            groups.append([Copy(x.photo_id, x.path, x.width, x.height, same) for x, same in exact])
    return groups


def spare_copies(store: Store, docs: Docs) -> Docs:
    """Those of the docs that are copies of a better one among them."""
    photos, leaders = _grouped(store, docs)
    return np.asarray(photos.docs[leaders != np.arange(len(leaders))])


def _grouped(store: Store, docs: Docs | None) -> tuple[_Photos, Places]:
    """The photos, and for each the place of the best of its group."""
    with store.reading() as snapshot:
        photos = _Photos.read(snapshot, docs)
    _, firsts, same = np.unique(photos.pictures, return_index=True, return_inverse=True)
    file = store.layout.sketches
    places = np.sort(firsts[photos.pictures[firsts] < file.count()])
    sketches = file.map(file.count())[photos.pictures[places]].view(np.int8).reshape(-1, SKETCH_BYTES)
    places, sketches = places[sketches.any(axis=1)], sketches[sketches.any(axis=1)]
    leaders: Places = firsts[same]
    for cell in _cells(sketches):
        _link(leaders, photos, places[cell], sketches[cell].astype(np.float32))
    while not np.array_equal(further := leaders[leaders], leaders):
        leaders = further
    return photos, leaders


def _cells(sketches: NDArray[np.int8]) -> Iterator[Places]:
    """Each sketch joins those of its nearest few centres, so that two copies all but surely meet."""
    count = len(sketches)
    if count <= _ALL_PAIRS:
        yield np.arange(count)
        return
    centres = sketches[np.random.default_rng(0).choice(count, 3 * round(count**0.5), replace=False)].astype(np.float32)
    nearest = np.concatenate(
        [
            np.argpartition(_squared_distances(sketches[rows].astype(np.float32), centres), _CELLS_EACH)[
                :, :_CELLS_EACH
            ].copy()
            for rows in _blocks(count, len(centres))
        ]
    ).ravel()
    yield from np.split(np.argsort(nearest, kind="stable") // _CELLS_EACH, np.cumsum(np.bincount(nearest))[:-1])


def _link(leaders: Places, photos: _Photos, places: Places, sketches: Floats) -> None:
    """Point each of these photos at the best that it is a copy of."""
    for rows in _blocks(len(places), len(places)):
        later, earlier = np.nonzero(_squared_distances(sketches[rows], sketches[: rows.stop]) <= NEAR**2)
        copy, original = places[rows][later], places[earlier]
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
