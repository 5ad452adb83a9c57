"""Dropping roots with their photos, or what is kept about vanished photos."""

import os
from collections.abc import Sequence

from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser, enclosing, is_within
from fwt_search.indexing.roots import has_entries, portable_globs, takes_photos, with_globs


def forget_roots(store: Store, given: Sequence[AnyPath]) -> int:
    """The photos of a root that an outer one takes in stay, and its globs pass to that one."""
    with store.indexing():
        known = {root.path: root for root in store.read(lambda snapshot: snapshot.files.roots())}
        folders = list(map(PathNormaliser(known).normalise_folder, given))
        for folder in folders:
            if not any(is_within(root, folder) for root in known):
                leave_out = "to leave it out, run `fwt-search index --exclude GLOB`"
                advice = leave_out if enclosing(folder, known) else "`fwt-search status` lists them"
                raise InputError(f"{folder} is not a root of this library: {advice}")
        kept = {path: root for path, root in known.items() if not enclosing(path, folders)}
        erased = []
        for root in (root for path, root in known.items() if path not in kept):
            outer = next(reversed(enclosing(root.path, kept)), None)
            if outer and (not has_entries(outer) or takes_photos(root.path, kept, str(store.layout.folder))):
                kept[outer] = with_globs(kept[outer], (_below(root.path, outer, x) for x in portable_globs(root)))
            else:
                erased.append(root.path)
        with store.writing() as writer:
            forgotten = writer.forget(erased if folders else None)
            if folders:
                writer.set_roots(list(kept.values()))
            return forgotten


def _below(inner: str, outer: str, glob: str) -> str:
    """An inner root's glob, as the outer root has to spell it."""
    if os.path.isabs(os.path.expanduser(glob)):
        return glob
    rest = glob[2:] if glob.startswith("./") else f"**/{glob.removeprefix('*/')}"
    return f"./{os.path.relpath(inner, outer).replace(os.sep, '/')}/{rest}"
