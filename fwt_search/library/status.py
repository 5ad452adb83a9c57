"""What a library holds, and which of its files are not where it last saw them."""

import os
from collections import Counter
from dataclasses import replace

from fwt_index.storage import Snapshot, Store
from fwt_search.base.paths import enclosing
from fwt_search.base.reports import RootStatus, Status
from fwt_search.ocr.choosing import count_unread


def status_of(store: Store) -> Status:
    stored, names_by_folder = store.read(lambda snapshot: (_stored_status(snapshot), snapshot.files.names_by_folder()))
    # Outside the read, since a disk may have to wake up first.
    paths, total = [root.path for root in stored.roots], 0
    missing: Counter[str] = Counter()
    for folder, names in names_by_folder.items():
        if count := _count_missing(folder, names.split(os.sep)):
            missing.update(dict.fromkeys(enclosing(folder, paths), count))
            total += count
    return replace(stored, missing=total, roots=[_as_found(root, missing[root.path]) for root in stored.roots])


def _stored_status(snapshot: Snapshot) -> Status:
    model, photos = snapshot.state.model, snapshot.photos
    return Status(
        library=str(snapshot.layout.folder),
        photos=photos.count(),
        videos=photos.count_videos(),
        missing=0,
        vanished=snapshot.files.count_vanished(),
        outdated=photos.outdated,
        model=model.identity if model else None,
        quality=model.quality or None if model else None,
        qualities=snapshot.frames.qualities(),
        roots=[
            RootStatus(**vars(x), photos=photos.count(x.path), videos=photos.count_videos(x.path))
            for x in snapshot.files.roots()
        ],
        skipped=snapshot.files.skipped(),
        problems=photos.problems(),
        add_again=list(photos.undecodable),
        ocr=snapshot.state.ocr,
        with_writing=snapshot.writing.count(),
        unread_writing=count_unread(snapshot),
        writing_problems=snapshot.writing.problems(),
    )


def _count_missing(folder: str, names: list[str]) -> int:
    """One listing costs a network drive far less than a question about each file."""
    try:
        return len(set(names).difference(os.listdir(folder)))
    except OSError:
        return len(names)


def _as_found(root: RootStatus, missing: int) -> RootStatus:
    is_offline = missing == root.photos if root.photos else not os.path.isdir(root.path)
    return replace(root, offline=is_offline, missing=missing)
