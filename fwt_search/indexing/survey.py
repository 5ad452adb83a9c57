"""Comparing the folders with the catalog, without opening a photo."""

import os
import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fwt_index.records import Root, Skipped
from fwt_index.storage import Snapshot, Store
from fwt_search.base.parallel import chunked
from fwt_search.base.paths import enclosing, is_within
from fwt_search.base.progress import Progress, Step
from fwt_search.indexing.jobs import Task
from fwt_search.indexing.roots import Scope
from fwt_search.photos.walk import PhotoFile, Walk

CHUNK = 2_000
_STAGE = "Looking for photos"


class Spool:
    """Tasks that wait in a temporary file, so that memory does not grow with the collection."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(0)
        self._chunks = 0
        self.count = 0

    def add(self, tasks: list[Task]) -> None:
        if tasks:
            pickle.dump(tasks, self._file)
            self._chunks += 1
            self.count += len(tasks)

    def __iter__(self) -> Iterator[list[Task]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._chunks))


@dataclass
class Survey:
    tasks: Spool
    roots: dict[str, Root]
    """All roots, marked offline or not."""
    walk: Walk = field(default_factory=Walk)
    changed: dict[str, int] = field(default_factory=dict)
    """The id of the photo at each path that has a task."""
    renamed: dict[str, int] = field(default_factory=dict)
    """The id of the photo that each of some new paths is known to be, without reading it."""
    gone: set[int] = field(default_factory=set)
    undecoded: set[int] = field(default_factory=set)
    """Photos whose files are unchanged, but which have no frames of this encoder and quality."""
    without_codes: set[int] = field(default_factory=set)
    """The same, changed or not."""
    no_longer_skipped: list[str] = field(default_factory=list)
    pages: list[str] | None = None
    """All the pages that show images, unless they are as the catalog has them."""

    def is_offline(self, path: str) -> bool:
        return self.roots[enclosing(path, self.roots)[-1]].offline

    def is_in_sight(self, path: str) -> bool:
        """Whether the walk would have found the file, had it been there."""
        owner = enclosing(path, self.roots)[-1]
        barriers = enclosing(path, self.walk.unreadable_folders)
        return not (self.roots[owner].offline or any(is_within(folder, owner) for folder in barriers))

    def unreadable(self, scope: Scope) -> list[Skipped]:
        faults = self.walk.unreadable_folders | self.walk.unreadable_pages
        offline = [path for path, root in self.roots.items() if root.offline]
        return [Skipped(path, why) for path, why in faults.items() if scope.covers(path) and path not in offline]


class _Signatures:
    """The catalog's signatures for a scope, ticked off as the walk meets them."""

    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self._signatures, self._ids, self._has_code = snapshot.files.signatures(scope.folders, scope.shallow)
        self._met = np.zeros(len(self._ids), bool)
        self._skipped = [file for file in snapshot.files.skipped() if scope.covers(file.path)]
        self._unreadable = np.array([file.signature for file in self._skipped if file.signature is not None], np.int64)
        self._met_unreadable: set[int] = set()

    def need_reading(self, signatures: NDArray[np.int64]) -> NDArray[np.intp]:
        """Tick these off, and return the indices of those whose files must be read."""
        indices = self._signatures.searchsorted(signatures)
        settled = indices < len(self._signatures)
        settled[settled] = self._signatures[indices[settled]] == signatures[settled]
        self._met[indices[settled]] = True
        settled[settled] = self._has_code[indices[settled]]
        unreadable = np.isin(signatures, self._unreadable)
        self._met_unreadable.update(signatures[unreadable].tolist())
        return np.flatnonzero(~settled & ~unreadable)

    def unsettled_ids(self) -> NDArray[np.int32]:
        return self._ids.compress(~(self._met & self._has_code))

    def undecoded_ids(self) -> set[int]:
        return set(self._ids[self._met & ~self._has_code].tolist())

    def ids_without_codes(self) -> set[int]:
        return set(self._ids[~self._has_code].tolist())

    def unsettled_skips(self) -> list[str]:
        return [file.path for file in self._skipped if file.signature not in self._met_unreadable]


def survey_folders(store: Store, scope: Scope, spool: Spool, progress: Progress) -> Survey:
    """An unchanged file costs one hash and one look-up."""
    with store.reading() as snapshot:
        signatures = _Signatures(snapshot, scope)
    survey = Survey(spool, dict(scope.roots))
    found: Counter[str] = Counter()
    progress(Step(_STAGE, 0, None))
    for root in scope.walked_roots():
        outermost = scope.outermost(root)
        for files in chunked(scope.files(root, survey.walk), CHUNK):
            current = np.array([signature(file, outermost) for file in files], np.int64)
            spool.add([Task(files[n], outermost, int(current[n])) for n in signatures.need_reading(current)])
            found[root.path] += len(files)
            progress(Step(_STAGE, found.total(), None))

    with store.reading() as snapshot:
        missing = snapshot.files.ids_by_path(signatures.unsettled_ids())
        pages = snapshot.files.pages()
    walked = {root.path for root in scope.walked_roots()}
    now = [*(page for page in pages if scope.owner(page) not in walked), *survey.walk.pages]
    survey.pages = None if set(now) == set(pages) else now
    for root in scope.walked_roots():
        if found[root.path] or scope.covers(root.path):
            its_photos = (path for path in missing if scope.owner(path) == root.path)
            survey.roots[root.path] = replace(root, offline=not found[root.path] and _is_offline(root, its_photos))
    if missing:
        paths = (task.file.path for tasks in spool for task in tasks)
        survey.changed = {path: missing.pop(path) for path in paths if path in missing}
    survey.gone = {photo for path, photo in missing.items() if survey.is_in_sight(path)}
    survey.undecoded, survey.without_codes = signatures.undecoded_ids(), signatures.ids_without_codes()
    # An offline root may have moved for good. If it does come back, its files are merely tried again.
    survey.no_longer_skipped = [
        path for path in signatures.unsettled_skips() if survey.is_offline(path) or survey.is_in_sight(path)
    ]
    return survey


def _is_offline(root: Root, its_photos: Iterator[str]) -> bool:
    """A root in which no photo was found has been unplugged, unless its photos are there and merely excluded."""
    first = next(its_photos, None)
    return not os.path.isdir(root.path) if first is None else not any(map(os.path.exists, (first, *its_photos)))


def signature(file: PhotoFile, root: str) -> int:
    facts = b"%d %d %d %d" % (file.size, file.mtime_ns, file.ctime_ns, file.companions_stamp)
    return without_path(xxh3_64_intdigest(facts) >> 1, file.path, root)


def without_path(signature: int, path: str, root: str) -> int:
    """What renaming a folder leaves of a signature. Applied to that, it gives the signature again."""
    return signature ^ (xxh3_64_intdigest(f"{len(root)} {path}".encode("utf-8", "surrogatepass")) >> 1)
