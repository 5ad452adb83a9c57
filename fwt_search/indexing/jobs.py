"""The work on one photo. These are plain functions of picklable values, so that any worker can run them."""

import os
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np
from PIL.Image import Image

from fwt_index.ids import PhotoId
from fwt_index.probabilities import over_frames
from fwt_index.records import AnnotatedPhoto, Annotation, Frame, PhotoRecord, Position, Reading, Skipped, shortened
from fwt_search.base.errors import CancelledError, FwtSearchError, NoPictureError, UnreadablePhotoError
from fwt_search.base.parallel import map_with_help
from fwt_search.base.reports import Rejected
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.models.interface import POSTING_FLOOR, Annotator
from fwt_search.models.stored import quality_of, text_of
from fwt_search.photos.names import name_words
from fwt_search.photos.perceptual_hash import LEAST_SIZE, perceptual_hash
from fwt_search.photos.problems import ReadFault
from fwt_search.photos.read import Photo, read_photo
from fwt_search.photos.thumbnail import thumbnail
from fwt_search.photos.walk import PhotoFile

_READ_AGAIN = -1
"""A signature that no file has."""


@dataclass(frozen=True)
class Task:
    """A file that is new or has changed."""

    file: PhotoFile
    root: str
    signature: int
    supplied_text: str | None = None
    """What has just been supplied for this path. An empty one clears the text."""
    old: PhotoRecord | None = None
    """The photo that was at this path."""
    old_fingerprint: bytes | None = None
    is_coded: bool = False
    """Whether that photo's codes are of the library's encoder and quality."""
    distrusts_codes: bool = False
    """Whether a known picture may have been drawn wrongly by the version that encoded it."""


@dataclass(frozen=True)
class Coded:
    """A photo whose frames are at hand."""

    record: PhotoRecord
    fingerprint: bytes
    frames: tuple[Frame, ...] = ()
    """Empty from a cluster's worker, which knows only that the library has them."""
    revises: int | None = None


@dataclass(frozen=True)
class Opened:
    """A photo that has been read, but not decoded."""

    record: PhotoRecord
    photo: Photo
    revises: int | None = None
    place: int = 0
    """In the caller's input."""
    keeps_thumbnail: bool = False


@dataclass(frozen=True)
class Failure:
    task: Task
    skipped: Skipped
    is_other_kind: bool = False
    """Whether it is counted as no photo, rather than as one that could not be read."""


@dataclass(frozen=True)
class Unchanged:
    """A file that says what it said before, with its new signature."""

    record: PhotoRecord


@dataclass(frozen=True)
class Replaced:
    """A path at which the old picture has made way for an unknown one, which was not decoded."""

    path: str


@dataclass(frozen=True)
class Unread:
    """A frame whose writing is to be read, in this process."""

    read: Callable[[Callable[[], None]], "Outcome"]
    """It is given a function that raises once the run has ended."""


Job = Task | Opened | Coded | Rejected | AnnotatedPhoto | Unread
Outcome = AnnotatedPhoto | Failure | Rejected | Coded | Unchanged | Replaced | Reading
Futures = Iterator[Future[Any]]


def run_job(
    job: Job,
    model: Annotator,
    known: Container[bytes] = (),
    stop: Event | None = None,
    pool: ThreadPoolExecutor | None = None,
) -> Outcome:
    """Read, decode, encode and annotate, from the first step that is needed. `known` pictures need no decoding.

    Once `stop` is set, it raises CancelledError rather than finish a long video. Idle threads of `pool` help with one.
    """

    def check() -> None:
        if stop and stop.is_set():
            raise CancelledError("the run has ended")

    if isinstance(job, Unread):
        return job.read(check)

    def encoded(picture: tuple[Position, Image]) -> Frame:
        return Frame(model.encode(picture[1]).tobytes(), quality_of(model), *picture[0])

    size = max(model.decode_size, LEAST_SIZE)
    try:
        work = _read(job, known, size) if isinstance(job, Task) else job
        if isinstance(work, Opened):
            with closing(work.photo.frames(size, check)) as pictures:
                position, image = next(pictures)
                hashed = perceptual_hash(image)
                small = thumbnail(work.photo, decoded=image) if work.keeps_thumbnail else None
                first = Frame(model.encode(image).tobytes(), quality_of(model), *position)
                frames = (first, *map_with_help(encoded, pictures, pool))
            done = annotate(work.record, work.photo.fingerprint, frames, model, work.revises)
            return replace(done, perceptual_hash=hashed, thumbnail=small)
    except UnreadablePhotoError as error:
        return _failed(job, error)
    if isinstance(work, Coded):
        frames = work.frames or (known.frames_of(work.fingerprint) if isinstance(known, KnownCodes) else ())
        return annotate(work.record, work.fingerprint, frames, model, work.revises) if frames else work
    return work


def _failed(job: Job, error: UnreadablePhotoError) -> Rejected | Failure:
    if isinstance(job, Opened):
        return rejected(job.place, job.record.photo_id, error)
    assert isinstance(job, Task)
    is_other_kind = isinstance(error, NoPictureError)  # It is opened by every run, so that every run counts it.
    # A file that was caught half written may come back with the very signature that the survey saw.
    lasts = not (error.retry or is_other_kind) and is_as_surveyed(job.file)
    skipped = Skipped(job.file.path, str(error), job.signature if lasts else None)
    return Failure(job, skipped, is_other_kind)


def _read(task: Task, known: Container[bytes], size: int) -> Opened | Coded | Unchanged | Replaced:
    path, photo = task.file.path, read_photo(task.file)
    if photo.trashed:
        raise UnreadablePhotoError("it is in the bin of Google Photos, as its Takeout sidecar says")
    record = replace(record_of(photo), path=path, root=task.root, names=name_words(path, task.root))
    signature = _READ_AGAIN if any(isinstance(problem, ReadFault) for problem in photo.problems) else task.signature
    record = replace(record, signature=signature, supplied_text=task.supplied_text or None)
    is_known = photo.fingerprint in known and not (task.distrusts_codes and photo.is_adapted(size))
    if (old := task.old) and photo.fingerprint == task.old_fingerprint:
        text = old.supplied_text if task.supplied_text is None else record.supplied_text
        record = replace(record, id=old.id, supplied_text=text)
        if is_known and task.is_coded and record == replace(old, signature=signature):
            return Unchanged(record)
    elif old and not is_known:
        return Replaced(path)
    return Coded(record, photo.fingerprint) if is_known else Opened(record, photo)


def rejected(place: int, id: PhotoId | None, error: FwtSearchError) -> Rejected:
    error.__cause__ = error.__context__ = None  # Their frames would keep the image for as long as the report.
    return Rejected(place, id, error.with_traceback(None))


def is_as_surveyed(file: PhotoFile) -> bool:
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns)


def record_of(photo: Photo) -> PhotoRecord:
    cues = shortened(text for _, text in photo.cues)
    record = PhotoRecord(**vars(photo.metadata), cues=cues, cue_times=tuple(x for x, _ in photo.cues[: len(cues)]))
    return replace(record, problems=photo.problems, turns=photo.turns, first_page=photo.first_page)


def annotate(
    record: PhotoRecord, fingerprint: bytes, frames: tuple[Frame, ...], model: Annotator, revises: int | None = None
) -> AnnotatedPhoto:
    """Annotate a photo from its frames and its text."""
    codes = np.frombuffer(b"".join(frame.code for frame in frames), model.code_dtype)
    result = model.annotate(codes, [text_of(record)] * len(frames))
    [seen], [fused] = (over_frames(x, np.array([len(frames)])) for x in (result.seen, result.fused))
    topics = result.topics.mean(axis=0)
    words = np.flatnonzero(np.maximum(seen, fused) >= POSTING_FLOOR)
    main_topics = np.flatnonzero(topics)
    tables = {
        name: {column: values[table["photo"] == 0] for column, values in table.items() if column != "photo"}
        for name, table in result.tables.items()
    }
    tables["topics"] = {"topic": main_topics.astype(np.int32), "probability": topics[main_topics]}
    summaries = tuple(x.tobytes() for x in result.summaries)
    annotation = Annotation(words, seen[words], fused[words], summaries, tables, result.fused[:, words])
    return AnnotatedPhoto(record, fingerprint, frames, annotation, revises=revises)
