"""Verifying a library, and making again what was damaged. The folders are not surveyed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PIL.Image import Image

from fwt_index.ids import PhotoId
from fwt_index.records import DAMAGED, AnnotatedPhoto, Frame, StoredPhoto
from fwt_index.storage import Store
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.base.parallel import chunked, run_in_order
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import CheckReport
from fwt_search.indexing.commits import commit_as_done, commit_photos, tidy
from fwt_search.indexing.jobs import annotate, decode, encode
from fwt_search.indexing.survey import CHUNK
from fwt_search.models.interface import Annotator
from fwt_search.models.library_model import LibraryModel
from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.walk import PhotoFile

_STAGE = "Mending photos"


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
            model = models.current()

            def commit(mended: list[list[AnnotatedPhoto]]) -> None:
                commit_photos(store, [photo for copies in mended for photo in copies], model)
                report.decoded += sum(any(photo.perceptual_hash for photo in copies) for copies in mended)
                report.reannotated += sum(map(len, mended))

            progress(Step(_STAGE, 0, len(pictures)))
            outcomes = run_in_order(_jobs(store, pictures, model), threads)
            commit_as_done(outcomes, commit, lambda done: progress(Step(_STAGE, done, len(pictures))))
            tidy(store, model)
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


def _jobs(store: Store, pictures: Sequence[int], model: Annotator) -> Iterator[Callable[[], list[AnnotatedPhoto]]]:
    """One for each picture, so that copies are decoded once."""
    for chunk in chunked(pictures, CHUNK):
        with store.reading() as snapshot:
            fingerprints = snapshot.pictures.fingerprints(chunk)
            photos = [x for x in snapshot.photos.with_pictures(chunk) if x.generation == DAMAGED]
            stored = snapshot.frames.of(photo.encoding for photo in photos)
        copies = defaultdict(list)
        for photo in photos:
            copies[fingerprints[photo.picture]].append(photo)
        for fingerprint, its_photos in copies.items():
            frames = next((stored[x.encoding] for x in its_photos if x.encoding in stored), ())
            yield partial(_mend, its_photos, fingerprint, frames, model)


def _mend(
    photos: Sequence[StoredPhoto], fingerprint: bytes, frames: tuple[Frame, ...], model: Annotator
) -> list[AnnotatedPhoto]:
    mended = []
    if not frames:
        if (image := _decode_any(photos, fingerprint, model)) is None:
            return []
        mended.append(encode(photos[0].record, fingerprint, image, model, photos[0].doc))
        frames, photos = mended[0].frames, photos[1:]
    return mended + [annotate(photo.record, fingerprint, frames, model, photo.doc) for photo in photos]


def _decode_any(photos: Sequence[StoredPhoto], fingerprint: bytes, model: Annotator) -> Image | None:
    """From the first file that still holds the picture."""
    for path in filter(None, (photo.record.path for photo in photos)):
        with suppress(UnreadablePhotoError):
            if (photo := read_photo(PhotoFile(path, 0, 0))).fingerprint == fingerprint:
                return decode(photo, model)
    return None
