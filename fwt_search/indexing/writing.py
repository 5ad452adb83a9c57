"""Reading the writing in pictures that are searchable already."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from fwt_index.records import AnnotatedPhoto, Reading
from fwt_index.storage import Store
from fwt_search.base.errors import CancelledError, UnreadablePhotoError
from fwt_search.base.progress import Progress, Step
from fwt_search.indexing.commits import after_commit, tidy
from fwt_search.indexing.executors import LocalThreads
from fwt_search.indexing.jobs import Outcome, Unread, annotate, rejected
from fwt_search.indexing.pipeline import Pipeline
from fwt_search.indexing.reopening import each_picture
from fwt_search.models.interface import Annotator
from fwt_search.ocr.choosing import ChosenFrame, unread_frames
from fwt_search.ocr.engine import Engine, load_engine
from fwt_search.ocr.frames import read_frame
from fwt_search.photos.problems import reason
from fwt_search.photos.read import Photo


def read_writing(
    store: Store,
    model: Annotator,
    threads: int | None,
    progress: Progress,
    first_doc: int = 0,
    at_hand: Mapping[bytes, Photo] | None = None,
) -> int:
    """Of the docs from this one on, or of those that are `at_hand` by their fingerprints, which need no files.

    Returns in how many photos it found writing. A frame whose file is away is left for a later run.
    """
    chosen = store.read(lambda snapshot: unread_frames(snapshot, model, first_doc))
    if not chosen:
        return 0
    engine, found = load_engine(), set[int | None]()

    def jobs() -> Iterator[Unread]:
        for picture in each_picture(store, chosen):
            if at_hand is not None:
                photo = at_hand.get(picture.fingerprint)
            else:
                photo = opened.photo if (opened := picture.reopened()) else None
            if photo:
                for frame in chosen[picture.number]:
                    yield Unread(partial(_read, engine, photo, picture.number, frame))

    def save(outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
        if readings := [outcome for outcome in outcomes if isinstance(outcome, Reading)]:
            found.update(photo.record.id for photo in _save(store, model, readings))
        return []

    pipeline = Pipeline(store, model, LocalThreads(threads, holds_images=True), progress)
    pipeline.run(Step("Reading the writing", 0, sum(map(len, chosen.values()))), jobs(), save)
    tidy(store, model)
    return len(found)


def _read(engine: Engine, photo: Photo, picture: int, frame: ChosenFrame, check: Callable[[], None]) -> Outcome:
    try:
        return Reading(picture, frame.position, read_frame(engine, photo, frame, check))
    except CancelledError:
        raise
    except Exception as error:  # OpenCV and ONNX Runtime share no narrower base.
        if isinstance(error, MemoryError) or (isinstance(error, UnreadablePhotoError) and error.retry):
            return rejected(0, None, UnreadablePhotoError(reason(error)))  # The next run tries again.
        return Reading(picture, frame.position, problem=reason(error))


def _save(store: Store, model: Annotator, readings: list[Reading]) -> list[AnnotatedPhoto]:
    """With each copy of their pictures, under the lock, so that none is stored meanwhile without the writing."""
    with store.writing() as writer:
        with store.reading() as snapshot:
            copies = snapshot.photos.with_pictures(reading.picture for reading in readings)
            fingerprints = snapshot.pictures.fingerprints(copy.picture for copy in copies)
            done = snapshot.writing.read_frames(fingerprints)  # `add` may have been quicker with the same picture.
            readings = [x for x in readings if x.picture in fingerprints and (x.picture, x.position) not in done]
            with_lines = {reading.picture for reading in readings if reading.lines}
            frames = snapshot.frames.of(copy.encoding for copy in copies if copy.picture in with_lines)
        photos = [
            annotate(copy.record, fingerprints[copy.picture], frames[copy.encoding], model, copy.doc)
            for copy in copies
            if copy.encoding in frames
        ]
        writer.save_readings(readings, photos, model.identity)
        after_commit(store, writer, model)
    return photos
