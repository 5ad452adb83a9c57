"""A closer look at photos that are searchable already. It holds no lock between commits, so `index` can run too."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile

from fwt_index.ids import PhotoId, file_number
from fwt_index.records import REFINED, AnnotatedPhoto, StoredPhoto
from fwt_index.storage import Snapshot, Store
from fwt_search.base.errors import InputError
from fwt_search.base.parallel import chunked
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import RefineReport
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.executors import LocalThreads
from fwt_search.indexing.jobs import Opened, Outcome, annotate
from fwt_search.indexing.pipeline import Pipeline, annotated
from fwt_search.indexing.reopening import reopened
from fwt_search.models.interface import Annotator, HasQuality

_PICTURES_A_READ = 32


def refine(
    store: Store,
    model: Annotator,
    ids: Collection[PhotoId] | None,
    seconds: float,
    threads: int | None,
    progress: Progress,
) -> RefineReport:
    """The files with these ids, or all, newest first. No photo is begun after `seconds`."""
    deadline = time.monotonic() + seconds
    if not (isinstance(model, HasQuality) and model.quality):
        raise InputError("only a library whose model has siglip features can be refined")
    closer, report = model.at_quality(REFINED), RefineReport()
    pictures = list(dict.fromkeys(picture for _, picture in _unrefined(store, ids)))

    def jobs() -> Iterator[Opened]:
        for chunk in chunked(pictures, _PICTURES_A_READ):
            with store.reading() as snapshot:
                copies, fingerprints = _copies(snapshot, chunk), snapshot.pictures.fingerprints(chunk)
            for picture in takewhile(lambda _: time.monotonic() < deadline, chunk):
                if picture in copies and (job := reopened(copies[picture], fingerprints[picture])):
                    yield job
                else:
                    report.unreadable += len(copies.get(picture, ()))
            if time.monotonic() >= deadline:
                return

    def with_copies(outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
        done = {photo.fingerprint: photo for photo in annotated(outcomes)}
        report.unreadable += len(outcomes) - len(done)
        with store.reading() as snapshot:
            known = snapshot.pictures.find(done)
            copies = _copies(snapshot, [picture for picture, _ in known.values()])
        return [
            photo if copy.doc == photo.revises else annotate(copy.record, fingerprint, photo.frames, closer, copy.doc)
            for fingerprint, photo in done.items()
            if fingerprint in known
            for copy in copies.get(known[fingerprint][0], ())
        ]

    if pictures:
        closer.prepare()
        pipeline = Pipeline(store, closer, LocalThreads(threads, holds_images=True), progress)
        report.refined = pipeline.run(Step("Refining photos", 0, len(pictures)), jobs(), with_copies)
        tidy(store, model)
    return replace(report, left=len(_unrefined(store, ids)))


def _unrefined(store: Store, ids: Collection[PhotoId] | None) -> list[tuple[int, int]]:
    rows, numbers = store.read(lambda snapshot: snapshot.photos.unrefined()), set(map(file_number, ids or ()))
    return [row for row in rows if ids is None or row[0] in numbers]


def _copies(snapshot: Snapshot, pictures: list[int]) -> dict[int, list[StoredPhoto]]:
    copies: dict[int, list[StoredPhoto]] = {}
    for photo in snapshot.photos.with_pictures(pictures):
        copies.setdefault(photo.picture, []).append(photo)
    return copies
