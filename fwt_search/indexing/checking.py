"""Verifying a library, and making again what was damaged. The folders are not surveyed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fwt_index.ids import PhotoId
from fwt_index.records import DAMAGED
from fwt_index.storage import Store
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.base.parallel import chunked
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import CheckReport
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.executors import LocalThreads
from fwt_search.indexing.jobs import Opened
from fwt_search.indexing.pipeline import Pipeline
from fwt_search.indexing.reopening import each_picture
from fwt_search.indexing.survey import CHUNK
from fwt_search.models.library_model import LibraryModel
from fwt_search.photos.read import read_image


def check_library(store: Store, models: LibraryModel, threads: int | None, progress: Progress) -> CheckReport:
    with store.indexing():
        progress(Step("Checking the library", 0, None))
        with store.writing() as writer:
            report = CheckReport(writer.find_damage())
        models.check_file()
        report.without_thumbnail = list(_drop_damaged_thumbnails(store, progress))
        if report.without_thumbnail:
            report.damaged["thumbnails"] = len(report.without_thumbnail)
        with store.reading() as snapshot:
            pictures = snapshot.pictures.damaged()
        if len(pictures):
            pipeline = Pipeline(store, models.current(), LocalThreads(threads, holds_images=True), progress)
            report.decoded = pipeline.run(Step("Mending photos", 0, None), _without_codes(store, pictures))
            docs = [x.doc for x in store.read(lambda x: x.photos.with_pictures(pictures)) if x.generation == DAMAGED]
            report.reannotated = report.decoded + pipeline.annotate_again(docs)
            tidy(store, pipeline.model)
        with store.reading() as snapshot:
            copies = snapshot.photos.with_pictures(snapshot.pictures.damaged())
            waiting = sorted(x.record.path for x in copies if x.record.path and x.generation == DAMAGED)
            return replace(report, waiting=waiting, add_again=list(snapshot.photos.undecodable))


def _drop_damaged_thumbnails(store: Store, progress: Progress) -> Iterator[PhotoId]:
    """Yields their photos. These have no files, so a thumbnail cannot be made again."""
    with store.reading() as snapshot:
        pictures = snapshot.pictures.without_files()
    thumbnails = store.layout.thumbnails
    for number, chunk in enumerate(chunked(pictures, CHUNK)):
        progress(Step("Checking thumbnails", number * CHUNK, len(pictures)))
        with store.reading() as snapshot:
            fingerprints = snapshot.pictures.fingerprints(chunk)
        if not (suspects := [x for x in fingerprints if _is_damaged(thumbnails.read(fingerprints[x]))]):
            continue
        with store.writing():  # Read again, since `add` may have replaced one meanwhile.
            damaged = [x for x in suspects if _is_damaged(thumbnails.read(fingerprints[x]))]
            thumbnails.delete(fingerprints[picture] for picture in damaged)
        with store.reading() as snapshot:
            photos = snapshot.photos.with_pictures(damaged)
        yield from (photo.record.photo_id for photo in photos if photo.record.key)


def _is_damaged(jpeg: bytes | None) -> bool:
    try:
        if jpeg is not None:
            read_image(jpeg).decode(1)
    except UnreadablePhotoError:
        return True
    return False


def _without_codes(store: Store, pictures: Sequence[int]) -> Iterator[Opened]:
    """Each picture whose codes are lost, from the first file that still holds it."""
    for picture in each_picture(store, pictures):
        damaged = [copy for copy in picture.copies if copy.generation == DAMAGED]
        with store.reading() as snapshot:
            has_codes = snapshot.frames.of(copy.encoding for copy in damaged)
        if not has_codes and (job := replace(picture, copies=damaged).reopened()):
            yield job
