"""A closer look at photos that are searchable already. It holds no lock between commits, so `index` can run too."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile

from fwt_index.ids import PhotoId, file_number
from fwt_index.records import REFINED, AnnotatedPhoto
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import RefineReport
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.executors import LocalThreads
from fwt_search.indexing.jobs import Opened, Outcome, annotate
from fwt_search.indexing.pipeline import Pipeline, annotated
from fwt_search.indexing.reopening import each_picture, stored_pictures
from fwt_search.models.interface import Annotator, HasQuality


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
        for picture in takewhile(lambda _: time.monotonic() < deadline, each_picture(store, pictures)):
            if job := picture.reopened():
                yield job
            else:
                report.unreadable += len(picture.copies)

    def with_copies(outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
        done = {photo.fingerprint: photo for photo in annotated(outcomes)}
        report.unreadable += len(outcomes) - len(done)
        with store.reading() as snapshot:
            known = stored_pictures(snapshot, [number for number, _ in snapshot.pictures.find(done).values()])
        copies = {picture.fingerprint: picture.copies for picture in known}
        return [
            photo if copy.doc == photo.revises else annotate(copy.record, fingerprint, photo.frames, closer, copy.doc)
            for fingerprint, photo in done.items()
            for copy in copies.get(fingerprint, ())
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
