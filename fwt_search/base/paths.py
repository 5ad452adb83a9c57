"""From the paths that people give to the paths that a library stores."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import PurePath

from fwt_search.base.errors import InputError

AnyPath = str | os.PathLike[str]


def absolute(path: AnyPath) -> str:
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


def real(path: AnyPath) -> str:
    """The one spelling of a root or a library, whatever links lead to it."""
    return os.path.realpath(os.path.expanduser(os.fsdecode(path)))


def is_possible(path: AnyPath) -> bool:
    """False for text that the system would refuse as any file's name."""
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def enclosing(path: str, folders: Iterable[str]) -> list[str]:
    """The folders that hold the path, from the outermost in."""
    return sorted((folder for folder in folders if is_within(path, folder)), key=len)


class PathNormaliser:
    """A stored path has the links above its root resolved, and those below it left as they were walked."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._roots = list(roots)
        self._parent = cache(self._normalise_parent)

    def normalise(self, path: AnyPath) -> str:
        folder, name = os.path.split(absolute(path))
        return os.path.join(self._parent(folder), name)

    def normalise_folder(self, path: AnyPath) -> str:
        """Its real path, unless it is a root that has since been replaced by a link to its new home."""
        if not os.fspath(path):
            raise InputError("a folder's name is empty")
        return spelled if (spelled := self.normalise(path)) in self._roots else real(path)

    def _normalise_parent(self, folder: str) -> str:
        path = PurePath(folder)
        for above in (*reversed(path.parents), path):
            spelled = str(os.path.realpath(above) / path.relative_to(above))
            if enclosing(spelled, self._roots):
                return spelled
        return folder
