"""Listing a tree of folders by name, without opening a file."""

import os
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from wcmatch import glob

from fwt_search.base.paths import is_within
from fwt_search.photos import kinds
from fwt_search.photos.problems import reason

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.IGNORECASE
_BRACKET = re.compile(r"(?<!\\)[][{}]")
# What NAS boxes, operating systems and photo editors keep for themselves.
_HOUSEKEEPING = glob.compile(
    [
        "**/{@eadir,@__thumb,@recycle,@recently-snapshot,#recycle,#snapshot,$recycle.bin,recycler}",
        "**/{system volume information,lost+found,__macosx,network trash folder,*.lrdata,*.lrcat-data}",
        "**/{captureone,*.cocatalog}/cache",
        "**/*.{photoslibrary,photolibrary,aplibrary}/{resources,private,scopes,thumbnails,previews}",
    ],
    flags=_FLAGS,
)


@dataclass
class Walk:
    """What a walk met besides photos."""

    unread_kinds: Counter[str] = field(default_factory=Counter)  # ".pdf" → how many; "" for no extension.
    unreadable_folders: dict[str, str] = field(default_factory=dict)  # Their photos are unknown, not deleted.
    unreadable_pages: dict[str, str] = field(default_factory=dict)
    pages: list[str] = field(default_factory=list)  # Those that show images.


@dataclass(frozen=True)
class Part:
    """Some of a tree: folders with all below them, folders by themselves, and the pages of the whole tree."""

    deep: Collection[str]
    shallow: Collection[str]
    pages: Sequence[str]

    def has(self, folder: str) -> bool:
        return folder in self.shallow or any(is_within(folder, other) for other in self.deep)

    def lies_below(self, folder: str) -> bool:
        return any(is_within(other, folder) for other in (*self.deep, *self.shallow))


@dataclass(frozen=True)
class Folder:
    path: str
    photos: list[str] = field(default_factory=list)
    sidecars: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)


class Exclusions:
    """Globs that match a name at any depth, a path below the root, or an absolute path."""

    def __init__(self, patterns: Sequence[str], root: str, outer: Sequence["Exclusions"] = ()) -> None:
        spelled = [os.path.expanduser(pattern).replace(os.sep, "/").rstrip("/") for pattern in patterns]
        # A shell completes `Pictures/old` beside `index Pictures`.
        by_root = re.compile(rf"(?:\./)?{re.escape(os.path.basename(root))}/(.+)")
        spelled += [f"./{found[1]}" for found in map(by_root.fullmatch, spelled) if found]
        # `Trip [2019]` is more likely a name than a choice of digits.
        spelled += [_BRACKET.sub(r"\\\g<0>", pattern) for pattern in spelled if _BRACKET.search(pattern)]
        absolute = [pattern for pattern in spelled if os.path.isabs(pattern)]
        # `old`, `old/*` and `*/old/*` all mean that folder wherever it is; `./old` is the one in the root.
        below = [
            pattern[2:] if pattern.startswith("./") else f"**/{pattern.removeprefix('*/')}"
            for pattern in spelled
            if pattern and pattern not in absolute
        ]
        root_length = len(os.path.join(root, ""))
        groups = ((absolute, 0), (below, root_length))
        self._globs: list[tuple[glob.WcMatcher[str], int]] = [pair for other in outer for pair in other._globs]
        self._globs += [(glob.compile(group, flags=_FLAGS), start) for group, start in groups if group]

    def match(self, path: str) -> bool:
        return bool(self._globs) and any(globs.match(path[start:]) for globs, start in self._globs)


def list_tree(
    root: str, report: Walk, exclusions: Exclusions, skip: Sequence[str], part: Part | None = None
) -> Iterator[Folder]:
    """Each folder once, depth first by name. Links come last, so that a folder is known by its own path."""
    real_root = os.path.realpath(root)
    seen = {os.path.realpath(folder) for folder in skip} - {real_root}
    pending, links = [root], deque[str]()
    while pending or links:
        path = pending.pop() if pending else links.popleft()
        if part and not (part.has(path) or part.lies_below(path)):
            continue
        real = os.path.realpath(path)
        # A link to a folder above the root is a loop, too.
        if real in seen or (real != real_root and real_root.startswith(os.path.join(real, ""))):
            continue
        seen.add(real)
        try:
            folder, subfolders = list_folder(path, report, exclusions)
        except OSError as error:
            report.unreadable_folders[path] = reason(error)
            continue
        if not part or part.has(path):
            yield folder
        links += [entry.path for entry in subfolders if entry.is_symlink()]
        pending += [entry.path for entry in reversed(subfolders) if not entry.is_symlink()]


def list_folder(path: str, report: Walk, exclusions: Exclusions) -> tuple[Folder, list[os.DirEntry[str]]]:
    """The folder's files by kind, and its subfolders."""
    folder, subfolders = Folder(path), []
    with os.scandir(path) as scan:
        entries = sorted((entry for entry in scan if entry.name[0] != "."), key=lambda entry: entry.name)
    for entry in entries:
        if exclusions.match(entry.path):
            continue
        extension = kinds.split_extension(entry.name)[1]
        is_broken = entry.is_symlink() and not os.path.exists(entry.path)
        # A broken link to a photo is kept so that it is reported; one to a folder may be an unplugged drive.
        is_folder = extension not in kinds.READ if is_broken else entry.is_dir()
        if is_folder:
            if not _HOUSEKEEPING.match(f"{os.path.basename(path)}/{entry.name}".lstrip("/")):
                subfolders.append(entry)
        elif not (is_broken or entry.is_file()):
            continue  # Opening a pipe or a device would block.
        elif extension in kinds.PHOTOS:
            folder.photos.append(entry.name)
        elif extension in kinds.SIDECARS:
            folder.sidecars.append(entry.name)
        elif extension in kinds.PAGES:
            folder.pages.append(entry.name)
        elif extension not in kinds.NOT_WORTH_COUNTING:
            report.unread_kinds[extension] += 1
    return folder, subfolders
