"""Groups of exact and near copies: the stored perceptual hashes propose pairs, and the pixels decide."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import PERCEPTUAL_HASH_BYTES, Docs, Floats, StoredPhoto
from fwt_index.storage import Snapshot, Store
from fwt_search.base.reports import Copies, Copy
from fwt_search.browsing.verifying import Source, Verifier, source_of

NEAR = 22.0
"""The distance between two hashes up to which they may be of one photo."""
_MOST_TRIED = 8
"""A thousand screens of one app all have near hashes, and cannot each be compared with all."""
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


class _Member(NamedTuple):
    photo: StoredPhoto
    source: Source | None


def duplicates(store: Store) -> list[Copies]:
    """The largest groups first."""
    with store.reading() as snapshot:
        offline = {root.path for root in snapshot.files.roots() if root.offline}
    with Verifier(store) as verifier:

        def counts(member: _Member) -> bool:
            """A file that is gone or has changed must not pass for the copy that makes another spare."""
            root = member.photo.record.root or ""
            return verifier.is_unchanged(member.source) if member.source else root in offline or not os.path.isdir(root)

        groups = [
            _each_file_once(x) for group in _groups(store, verifier, None, counts) for x in _verified(group, verifier)
        ]
    groups.sort(key=len, reverse=True)
    return [Copies(_copy(x, group[0]) for x in group) for group in groups if len(group) > 1]


def spare_copies(store: Store, docs: Docs) -> Docs:
    """Those of the docs that are copies of a better one among them, or further paths to it."""
    with Verifier(store) as verifier:
        groups = _groups(store, verifier, docs, lambda _: True)
    return np.array([member.photo.doc for group in groups for member in group[1:]], np.int64)


def candidates(store: Store, docs: Docs | None = None) -> tuple[Docs, dict[int, list[int]]]:
    """The docs that may have a copy, the best first; and for a picture, the better ones that its hash is near."""
    with store.reading() as snapshot:
        photos = _Photos.read(snapshot, docs)
    _, firsts, same, counts = np.unique(photos.pictures, return_index=True, return_inverse=True, return_counts=True)
    file = store.layout.perceptual_hashes
    indices = np.sort(firsts[photos.pictures[firsts] < file.count()])
    hashes = file.map(file.count())[photos.pictures[indices]].view(np.int8).reshape(-1, PERCEPTUAL_HASH_BYTES)
    indices, hashes = indices[hashes.any(axis=1)], hashes[hashes.any(axis=1)]
    pairs = {x for cell in _cells(hashes) for x in _near(photos, indices[cell], hashes[cell].astype(np.float32))}
    near: dict[int, list[int]] = {}
    for _, original, copy in sorted(pairs):
        if len(originals := near.setdefault(int(photos.pictures[copy]), [])) < _MOST_TRIED:
            originals.append(int(photos.pictures[original]))
    return photos.docs[(counts[same] > 1) | np.isin(photos.pictures, [*near, *chain(*near.values())])], near


def _groups(
    store: Store, verifier: Verifier, docs: Docs | None, counts: Callable[[_Member], bool]
) -> list[list[_Member]]:
    """Each picture is verified against the first of its group, so that no chain of small steps joins unlike ones."""
    ranked, near = candidates(store, docs)
    with store.reading() as snapshot:
        photos = {photo.doc: photo for photo in snapshot.photos.with_docs(ranked)}
        fingerprints = snapshot.pictures.fingerprints({photo.picture for photo in photos.values()})
    in_order = (photos[doc] for doc in ranked.tolist() if doc in photos)
    members = list(filter(counts, (_Member(x, source_of(x, fingerprints[x.picture])) for x in in_order)))
    sources: dict[int, Source] = {}
    for photo, source in sorted(members, key=lambda x: x.photo.record.path is None):  # A file beats a thumbnail.
        if source:
            sources.setdefault(photo.picture, source)
    leaders: dict[int, int] = {}
    groups = defaultdict(list)
    for member in members:
        if (picture := member.photo.picture) not in leaders:
            tried = {leaders[x] for x in near.get(picture, ()) if x in leaders} & sources.keys()
            found = [(verifier.difference(sources[x], sources[picture]), x) for x in tried if picture in sources]
            leaders[picture] = min((pair for pair in found if pair[0] <= 1), default=(0, picture))[1]
        groups[leaders[picture]].append(member)
    return list(groups.values())


def _verified(group: list[_Member], verifier: Verifier) -> list[list[_Member]]:
    """Videos are copies only if they are the same throughout."""
    if group[0].photo.record.duration is None or len(group) == 1:
        return [group]
    by_digest = defaultdict(list)
    for member in group:
        if member.source and (digest := verifier.video_digest(member.source)) < np.inf:
            by_digest[digest].append(member)
    return list(by_digest.values())


def _each_file_once(group: list[_Member]) -> list[StoredPhoto]:
    files: dict[Hashable, StoredPhoto] = {}
    for photo, source in group:
        files.setdefault(source.file if source else photo.doc, photo)
    return list(files.values())


def _copy(photo: StoredPhoto, best: StoredPhoto) -> Copy:
    record = photo.record
    return Copy(record.photo_id, record.path, record.width, record.height, photo.picture == best.picture)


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


def _near(photos: _Photos, indices: Indices, hashes: Floats) -> Iterator[tuple[float, int, int]]:
    """The distance, the better photo and the worse, for each photo's nearest few."""
    for rows in _blocks(len(indices), len(indices)):
        distances = _squared_distances(hashes[rows], hashes[: rows.stop])
        later, earlier = np.nonzero(distances <= NEAR**2)
        copy, original = indices[rows][later], indices[earlier]
        first, second = photos.times[copy], photos.times[original]
        # Two shots from a tripod look the same, but the camera's clock tells them apart.
        one_moment = (first == second) | (first == 0) | (second == 0)
        kept = (original < copy) & one_moment & (abs(photos.shapes[copy] - photos.shapes[original]) <= _SAME_SHAPE)
        copy, original, distances = copy[kept], original[kept], distances[later, earlier][kept]
        order = np.lexsort((distances, copy))
        order = order[np.arange(len(order)) - copy[order].searchsorted(copy[order]) < _MOST_TRIED]
        yield from zip(distances[order].tolist(), original[order].tolist(), copy[order].tolist(), strict=True)


def _blocks(count: int, width: int) -> Iterator[slice]:
    size = max(_BLOCK // max(width, 1), 1)
    return (slice(start, start + size) for start in range(0, count, size))


def _squared_distances(some: Floats, others: Floats) -> Floats:
    distances = some @ (-2 * others.T)
    distances += np.square(some).sum(axis=1)[:, None]
    distances += np.square(others).sum(axis=1)
    return np.asarray(distances)
