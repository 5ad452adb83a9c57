"""Which folders a run covers, and which root each file belongs to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fwt_index.records import Root
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser, enclosing, is_within
from fwt_search.photos import kinds
from fwt_search.photos.listing import Exclusions, Folder, Part, list_tree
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
        above = [self.roots[path] for path in enclosing(root.path, self.roots)[:-1]]
        globs = (Exclusions([glob], other.path) for other in above for glob in other.exclude)
        # A glob that leaves out all of this root was overruled by naming it.
        outer = [glob for glob in globs if not glob.match(os.path.join(root.path, "\1"))]
        skip = [self.library, *self.roots]
        files = walk(root.path, report, exclude=root.exclude, skip=skip, part=part, outer=outer)
        return files if self.covers(root.path) else (file for file in files if self.covers(file.path))


def choose_scope(
    known: Sequence[Root], given: Sequence[AnyPath], exclude: Sequence[str], unexclude: Sequence[str], library: str
) -> Scope:
    """The scope of a run over the given folders, which become roots unless one already takes them in.

    `exclude` adds to their globs, and an empty glob clears the earlier ones.
    """
    roots = {root.path: root for root in known}
    folders = sorted(set(map(PathNormaliser(roots).normalise_folder, given))) or sorted(roots)
    for folder in folders:
        if folder not in roots:
            check_folder(folder, library)
        if folder not in roots and (any(exclude) or not _is_taken_in(folder, roots, library)):
            roots[folder] = Root(folder)
    named = [roots[folder] for folder in folders if folder in roots]
    for glob in unexclude:
        if not any(glob in root.exclude for root in named):
            raise InputError(f"{glob!r} is not excluded there: `fwt-search status` lists each root's globs")
    for root in named:
        kept = () if "" in exclude else tuple(glob for glob in root.exclude if glob not in unexclude)
        roots[root.path] = with_globs(replace(root, exclude=kept), exclude)
    return Scope(roots, folders, library)


def with_globs(root: Root, globs: Iterable[str]) -> Root:
    return replace(root, exclude=tuple(dict.fromkeys(filter(None, (*root.exclude, *globs)))))


def portable_globs(root: Root) -> Iterator[str]:
    """Its globs, spelled so that they do not depend on its place or its name."""
    for glob in root.exclude:
        inside = os.path.isabs(os.path.expanduser(glob)) and PathNormaliser([root.path]).normalise(glob)
        if inside and is_within(inside, root.path):
            yield "./" + os.path.relpath(inside, root.path).replace(os.sep, "/")
            continue
        yield glob
        first, _, rest = glob.replace(os.sep, "/").removeprefix("./").partition("/")
        if rest and first == os.path.basename(root.path):
            yield f"./{rest}"


def narrowed(store: Store, scope: Scope, changed: Sequence[AnyPath]) -> Scope:
    """The scope of these files and folders, which may have gone. A file counts with its neighbours and sidecars."""
    with store.reading() as snapshot:
        # The pages of a root are not known until this version has walked it.
        pages, unread = snapshot.files.pages(), {root for root in scope.roots if snapshot.files.has_unread(root)}
    deep: set[str] = set()
    shallow = set()
    for path in set(map(PathNormaliser(scope.roots).normalise, changed)):
        is_file = os.path.splitext(path)[1].lower() in kinds.READ and not os.path.isdir(path)
        if (owner := scope.owner(path)) is None or not scope.covers(path):
            deep.update(folder for folder in scope.folders if is_within(folder, path))
        elif is_within(path, scope.library):
            continue
        elif scope.roots[owner].offline or owner in unread or _bears_on_root(path, owner, pages):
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
    folders = (
        list(list_tree(path, Walk(), Exclusions((), path), ()))
        if os.path.isdir(path)
        else [Folder(os.path.dirname(path))]
    )
    return (
        os.path.splitext(path)[1].lower() in kinds.PAGES
        or any(is_within(page, path) for page in pages)
        or any(folder.pages or os.path.realpath(folder.path) != folder.path for folder in folders)
        or not (os.path.lexists(path) or has_entries(root))
    )


def has_entries(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entry.name[0] != "." for entry in entries)
    return False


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
    return bool(enclosing(folder, roots)) and (
        takes_photos(folder, roots, library) or not any(walk(folder, Walk(), skip=list(roots)))
    )


def takes_photos(folder: str, roots: dict[str, Root], library: str) -> bool:
    return any(Scope(roots, [folder], library).files(roots[enclosing(folder, roots)[-1]], Walk()))
