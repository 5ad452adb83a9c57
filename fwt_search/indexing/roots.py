"""Which folders a run covers, and which root each file belongs to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from fwt_index.records import Root
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser, enclosing, is_within
from fwt_search.photos import kinds
from fwt_search.photos.listing import Folder, Part, list_tree
from fwt_search.photos.walk import PhotoFile, Walk, walk

_MOST_FOLDERS = 200
"""Each is a condition on every path of the library, so beyond this a walk is quicker."""


@dataclass(frozen=True)
class Scope:
    """A file belongs to the innermost root that holds it, and is found only by that root's walk."""

    roots: dict[str, Root]
    """All the library's roots, by path."""
    folders: list[str]
    """What this run covers: roots, or folders inside them."""
    library: str
    shallow: frozenset[str] = frozenset()
    """Further folders, of which it covers only the files."""
    pages: Sequence[str] | None = None
    """The library's pages, if they are known to be unchanged. Only then is a part of a root found without the rest."""

    def walked_roots(self) -> list[Root]:
        owners = {self.owner(folder) for folder in (*self.folders, *self.shallow)}
        return [root for path, root in sorted(self.roots.items()) if path in owners or self.covers(path)]

    def covers(self, path: str) -> bool:
        return os.path.dirname(path) in self.shallow or any(is_within(path, folder) for folder in self.folders)

    def owner(self, path: str) -> str | None:
        return next(reversed(enclosing(path, self.roots)), None)

    def outermost(self, root: Root) -> str:
        """Folder names count as text from here down, so naming an inner root loses no word."""
        return enclosing(root.path, self.roots)[0]

    def files(self, root: Root, report: Walk) -> Iterator[PhotoFile]:
        """Otherwise all of it is walked, since its links and pages bear on the part."""
        part = None
        if self.pages is not None and not self.covers(root.path):
            part = Part(self.folders, self.shallow, [page for page in self.pages if self.owner(page) == root.path])
        files = walk(root.path, report, exclude=root.exclude, skip=[self.library, *self.roots], part=part)
        return files if self.covers(root.path) else (file for file in files if self.covers(file.path))


def choose_scope(
    known: Sequence[Root], given: Sequence[AnyPath], exclude: tuple[str, ...] | None, library: str
) -> Scope:
    """The scope of a run over the given folders, which become roots unless one already takes them in."""
    roots = {root.path: root for root in known}
    folders = sorted(set(map(PathNormaliser(roots).normalise_folder, given))) or sorted(roots)
    for folder in folders:
        if folder not in roots:
            check_folder(folder, library)
        if exclude is not None:
            roots[folder] = Root(folder, exclude, folder in roots and roots[folder].offline)
        elif folder not in roots and not _is_taken_in(folder, roots, library):
            roots[folder] = Root(folder)
    return Scope(roots, folders, library)


def narrowed(store: Store, scope: Scope, changed: Sequence[AnyPath]) -> Scope:
    """The scope of these files and folders, which may have gone. A file counts with its neighbours and sidecars."""
    pages, deep, shallow = store.read(lambda snapshot: snapshot.files.pages()), set(), set()
    for path in set(map(PathNormaliser(scope.roots).normalise, changed)):
        is_file = os.path.splitext(path)[1].lower() in kinds.READ and not os.path.isdir(path)
        if (owner := scope.owner(path)) is None or not scope.covers(path):
            deep.update(folder for folder in scope.folders if is_within(folder, path))
        elif is_within(path, scope.library):
            continue
        elif scope.roots[owner].offline or _bears_on_root(path, owner, pages):
            deep.add(owner)
        elif is_file:
            shallow.add(os.path.dirname(path))
        elif not os.path.isfile(path):
            deep.add(path)
    return (
        scope if len(deep) > _MOST_FOLDERS else Scope(scope.roots, list(deep), scope.library, frozenset(shallow), pages)
    )


def _bears_on_root(path: str, root: str, pages: Sequence[str]) -> bool:
    """A page may show any photo, a link may lead to any folder, and an empty root may have been unplugged."""
    folders = list(list_tree(path, Walk(), (), ())) if os.path.isdir(path) else [Folder(os.path.dirname(path))]
    return (
        os.path.splitext(path)[1].lower() in kinds.PAGES
        or any(is_within(page, path) for page in pages)
        or any(folder.pages or os.path.realpath(folder.path) != folder.path for folder in folders)
        or not (os.path.lexists(path) or _has_entries(root))
    )


def _has_entries(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entry.name[0] != "." for entry in entries)
    return False


def forget_roots(store: Store, given: Sequence[AnyPath]) -> int:
    with store.indexing():
        with store.reading() as snapshot:
            known = [root.path for root in snapshot.files.roots()]
            folders = list(map(PathNormaliser(known).normalise_folder, given))
            for folder in folders:
                if not any(is_within(root, folder) for root in known):
                    advice = "exclude it instead" if enclosing(folder, known) else "`fwt-search status` lists them"
                    raise InputError(f"{folder} is not a root of this library: {advice}")
        with store.writing() as writer:
            return writer.forget(folders or None)


def check_folder(folder: str, library: str) -> None:
    if is_within(folder, library):
        raise InputError(f"{folder} is the library itself, or inside it: keep the library in a folder of its own")
    try:
        os.scandir(folder).close()
    except NotADirectoryError:
        raise InputError(f"{folder} is not a folder: name the folder that holds it") from None
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None


def _is_taken_in(folder: str, roots: dict[str, Root], library: str) -> bool:
    """False for a folder outside every root, and for one that its root leaves out as hidden or excluded."""
    part = Scope(roots, [folder], library)
    owner = part.owner(folder)
    return owner is not None and (
        any(part.files(roots[owner], Walk())) or not any(walk(folder, Walk(), skip=list(roots)))
    )
