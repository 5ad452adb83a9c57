"""Finding the photos below a folder."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_EXTENSIONS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")


@dataclass(frozen=True)
class PhotoFile:
    path: str
    size: int
    mtime_ns: int
    companions: tuple[str, ...] = ()
    companions_stamp: int = 0


@dataclass
class Walk:
    unread_kinds: Counter[str] = field(default_factory=Counter)
    unreadable_folders: dict[str, str] = field(default_factory=dict)


def walk(root: str, report: Walk, *, exclude: Sequence[str] = (), skip: Sequence[str] = ()) -> Iterator[PhotoFile]:
    for folder, folders, names in os.walk(os.path.abspath(root)):
        folders[:] = sorted(name for name in folders if os.path.join(folder, name) not in skip)
        for name in sorted(names):
            if name.lower().endswith(_EXTENSIONS):
                yield photo_file(os.path.join(folder, name))


def photo_file(path: str | os.PathLike[str]) -> PhotoFile:
    status = os.stat(path)
    return PhotoFile(os.path.abspath(path), status.st_size, status.st_mtime_ns)
