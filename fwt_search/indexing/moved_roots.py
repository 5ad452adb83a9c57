"""Finding where a root with excluded globs has been moved or copied to, before anything there is indexed."""

import os
from collections import Counter
from dataclasses import replace

from fwt_index.records import Root
from fwt_index.storage import Store
from fwt_search.base.paths import enclosing, is_within
from fwt_search.indexing.moves import fingerprints_at, holders_of
from fwt_search.indexing.roots import Scope, has_entries, portable_globs, with_globs
from fwt_search.indexing.survey import Survey

_SAMPLE = 32


def with_moved_globs(store: Store, scope: Scope, survey: Survey, known: set[str]) -> Scope:
    """A root that is missing has moved to wherever a photo of it turns up. One that is there needs most of them."""
    guarded = [root for root in scope.roots.values() if root.exclude and root.path in known]
    if not (guarded and survey.tasks.count > len(survey.changed)):
        return scope
    with store.reading() as snapshot:
        samples = {root.path: snapshot.files.sample(root.path, _SAMPLE) for root in guarded}
    missing = [root for root in samples if not has_entries(root)]
    names = {os.path.basename(path) for sample in samples.values() for path in sample}
    step = max((survey.tasks.count - len(survey.changed)) // _SAMPLE, 1)
    new = (task.file.path for tasks in survey.tasks for task in tasks if task.file.path not in survey.changed)
    probed = (path for n, path in enumerate(new) if os.path.basename(path) in names or (missing and n % step == 0))
    fingerprints = [(path, fingerprint) for path in probed for fingerprint in fingerprints_at(path)]
    holders = store.read(lambda snapshot: holders_of(snapshot, (fingerprint for _, fingerprint in fingerprints)))

    votes = Counter(
        (root, _new_folder(path, os.path.relpath(holder.path, root), scope))
        for path, fingerprint in fingerprints
        for holder in holders[fingerprint]
        for root in enclosing(holder.path, samples)
    )
    # With every photo excluded, only its name tells.
    for root in (root for root in missing if not samples[root]):
        votes.update((root, x) for x in scope.roots.keys() - known if os.path.basename(x) == os.path.basename(root))
    roots = dict(scope.roots)
    for (old, folder), count in sorted(votes.items()):
        if not is_within(folder, old) and (old in missing or 2 * count > len(samples[old]) > 0):
            roots[folder] = with_globs(roots.get(folder, Root(folder)), portable_globs(roots[old]))
    return replace(scope, roots=roots)


def _new_folder(path: str, relative: str, scope: Scope) -> str:
    """The folder below which the file lies as it lay below its old root, or else its present root."""
    folder = path.removesuffix(os.sep + relative)
    return folder if folder != path and scope.owner(folder) else enclosing(path, scope.roots)[-1]
