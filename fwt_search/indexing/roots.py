"""Which folders a run covers, and which root each file belongs to."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fwt_index.records import Root
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser, enclosing, is_within
from fwt_search.photos.walk import PhotoFile, Walk, walk


@dataclass(frozen=True)
class Scope:
    """A file belongs to the innermost root that holds it, and is found only by that root's walk."""

    roots: dict[str, Root]
    """All the library's roots, by path."""
    folders: list[str]
    """What this run covers: roots, or folders inside them."""
    library: str

    def walked_roots(self) -> list[Root]:
        owners = {self.owner(folder) for folder in self.folders}
        return [root for path, root in sorted(self.roots.items()) if path in owners or self.covers(path)]

    def covers(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.folders)

    def owner(self, path: str) -> str | None:
        return next(reversed(enclosing(path, self.roots)), None)

    def outermost(self, root: Root) -> str:
        """Folder names count as text from here down, so naming an inner root loses no word."""
        return enclosing(root.path, self.roots)[0]

    def files(self, root: Root, report: Walk) -> Iterator[PhotoFile]:
        """Even a part of a root is found by walking all of it, since its links, globs and pages bear on the part."""
        files = walk(root.path, report, exclude=root.exclude, skip=[self.library, *self.roots])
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
