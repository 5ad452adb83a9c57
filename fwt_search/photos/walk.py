"""Finding the photos below a folder, each with the files that hold its text."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import xxhash

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.listing import Exclusions, Folder, Part, Walk, list_folder, list_tree
from fwt_search.photos.pages import PageTexts
from fwt_search.photos.pairs import Pairs
from fwt_search.photos.problems import reason
from fwt_search.photos.sidecars import Sidecars

__all__ = ["Companions", "PhotoFile", "Walk", "photo_file", "walk"]

_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's.
_READER = 2
"""Raise this when the same files give other metadata. Each photo is then read once more, though not decoded."""


@dataclass(frozen=True)
class Companions:
    """Files are named without their folder, which is the photo's."""

    sidecars: tuple[str, ...] = ()
    twin: str | None = None  # The RAW file of the same shot.
    twin_sidecars: tuple[str, ...] = ()
    page_text: tuple[str, ...] = ()
    clip: str | None = None  # The moving part of a Live Photo.

    @property
    def files(self) -> list[str]:
        return list(filter(None, (*self.sidecars, self.twin, *self.twin_sidecars, self.clip)))


_ALONE = Companions()


class PhotoFile(NamedTuple):
    """A re-scan makes one for every file, and a frozen dataclass takes twice as long to make."""

    path: str  # Absolute, as found below the root. It may hold surrogate escapes.
    size: int
    mtime_ns: int
    companions: Companions = _ALONE
    companions_stamp: int = _READER  # 63 bits that change whenever the companions' text, or our reading, may have.
    ctime_ns: int = 0  # Unlike the other time, no editor can set it back.


def walk(
    root: str,
    report: Walk,
    *,
    exclude: Sequence[str] = (),
    skip: Sequence[str] = (),
    part: Part | None = None,
    outer: Sequence[Exclusions] = (),
) -> Iterator[PhotoFile]:
    """The photos below `root` in a fixed order, leaving out the globs in `exclude` and the folders in `skip`."""
    root = os.path.abspath(root)
    # A page may show photos in any folder, so all names are listed before the first photo is given.
    folders = list(list_tree(root, report, Exclusions(exclude, root, outer), skip, part))
    listed = (os.path.join(folder.path, page) for folder in folders for page in folder.pages)
    pages = PageTexts(part.pages if part else listed, root)
    report.pages += pages.showing
    report.unreadable_pages.update(pages.problems)
    for folder in folders:
        neighbours = _Neighbours(folder)
        pairable = folder.photos if neighbours.pairs else ()
        twins = {name: twin for name in pairable if (twin := neighbours.pairs.twin(name))}
        clips = {name: clip for name in pairable if (clip := neighbours.pairs.clip(name))}
        paired = {*twins.values(), *clips.values()}
        for name in folder.photos:
            if name in paired:
                continue
            path = neighbours.prefix + name
            try:
                yield neighbours.describe(name, twins.get(name), clips.get(name), pages.of(path))
            except OSError as error:
                # Reading it will report the fault. Left out, it would count as deleted.
                if not isinstance(error, FileNotFoundError) or os.path.islink(path):
                    yield PhotoFile(path, 0, 0)


def photo_file(path: str | os.PathLike[str]) -> PhotoFile:
    """One photo with its sidecars, its RAW twin and its clip. Only a walk finds the pages that show it."""
    folder, name = os.path.split(os.path.abspath(path))
    try:
        neighbours = _neighbours_in(folder)
        return neighbours.describe(name, neighbours.pairs.twin(name), neighbours.pairs.clip(name), ())
    except OSError as error:
        raise UnreadablePhotoError(reason(error), retry=True) from error


class _Neighbours:
    """The files of one folder, indexed for look-up by photo."""

    def __init__(self, folder: Folder) -> None:
        self.prefix = os.path.join(folder.path, "")
        self.pairs = Pairs(folder.path, folder.photos)
        self._sidecars = Sidecars(folder.sidecars)
        self._has_sidecars = bool(folder.sidecars)

    def describe(self, name: str, twin: str | None, clip: str | None, page_text: tuple[str, ...]) -> PhotoFile:
        path = self.prefix + name
        status = os.stat(path)
        sidecars = []
        if self._has_sidecars:
            sidecars = self._sidecars.of(name, shares_stem=not twin and bool(self.pairs.namesakes(name)))
        if not (sidecars or twin or clip or page_text):
            return PhotoFile(path, status.st_size, status.st_mtime_ns, _ALONE, _READER, status.st_ctime_ns)
        twin_sidecars = [sidecar for sidecar in self._sidecars.of(twin) if sidecar not in sidecars] if twin else []
        companions = Companions(tuple(sidecars), twin, tuple(twin_sidecars), page_text, clip)
        return PhotoFile(
            path, status.st_size, status.st_mtime_ns, companions, self._stamp(companions), status.st_ctime_ns
        )

    def _stamp(self, companions: Companions) -> int:
        # A page counts by its text, so that editing one paragraph does not touch every photo on it.
        facts: list[object] = [_READER, companions.page_text]
        for name in filter(None, (*companions.sidecars, companions.twin, *companions.twin_sidecars)):
            with suppress(OSError):
                status = os.stat(self.prefix + name)
                facts.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return xxhash.xxh3_64_intdigest(ascii(facts).encode()) >> 1 or 1


def _neighbours_in(folder: str) -> _Neighbours:
    """Cached while the folder is unchanged: a list of labelled photos asks about one large folder many times."""
    changed = os.stat(folder).st_mtime_ns
    # A folder that changed a moment ago can change again within the same tick of its clock.
    is_settled = abs(time.time_ns() - changed) > _COARSEST_CLOCK_NS
    return (_list_neighbours if is_settled else _list_neighbours.__wrapped__)(folder, changed)


@lru_cache(maxsize=256)
def _list_neighbours(folder: str, changed: int) -> _Neighbours:
    return _Neighbours(list_folder(folder, Walk(), Exclusions((), folder))[0])
