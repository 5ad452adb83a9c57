"""The work on one photo. These are plain functions of picklable values, so that any worker can run them."""

import os
from collections.abc import Container, Generator
from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image

from fwt_index.records import AnnotatedPhoto, Annotation, Frame, PhotoRecord, Skipped
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.models.interface import POSTING_FLOOR, Annotator
from fwt_search.models.stored import quality_of, text_of
from fwt_search.photos.names import name_words
from fwt_search.photos.perceptual_hash import LEAST_SIZE, perceptual_hash
from fwt_search.photos.read import Photo, read_photo
from fwt_search.photos.walk import PhotoFile


@dataclass(frozen=True)
class Task:
    """A file that is new or has changed."""

    file: PhotoFile
    root: str
    signature: int
    id: int | None = None
    """The photo that was at this path."""
    supplied_text: str | None = None


@dataclass(frozen=True)
class Coded:
    """A photo whose frames are at hand."""

    record: PhotoRecord
    fingerprint: bytes
    frames: tuple[Frame, ...]
    revises: int | None = None


@dataclass(frozen=True)
class Failure:
    task: Task
    skipped: Skipped


@dataclass(frozen=True)
class Recognised:
    """A file that was not decoded, since the library has its picture's code."""

    record: PhotoRecord
    fingerprint: bytes


Job = Task | Coded
Outcome = AnnotatedPhoto | Failure
Outcomes = Generator[Outcome | None, None, None]
"""In the order of the jobs, with None for every half second of waiting."""


def run_job(job: Job, model: Annotator, known: Container[bytes] = ()) -> Outcome | Recognised:
    """`known` holds the fingerprints of the pictures that need no decoding."""
    if isinstance(job, Coded):
        return annotate(job.record, job.fingerprint, job.frames, model, job.revises)
    path = job.file.path
    try:
        photo = read_photo(job.file)
        if photo.trashed:
            raise UnreadablePhotoError("it is in the bin of Google Photos, as its Takeout sidecar says")
        record = replace(
            record_of(photo),
            id=job.id,
            path=path,
            root=job.root,
            signature=job.signature,
            names=name_words(path, job.root),
            supplied_text=job.supplied_text,
        )
        if photo.fingerprint in known and not photo.is_adapted(max(model.decode_size, LEAST_SIZE)):
            return Recognised(record, photo.fingerprint)
        image = decode(photo, model)
    except UnreadablePhotoError as error:
        # A file that was caught half written may come back with the very signature that the survey saw.
        lasts = not error.retry and is_as_surveyed(job.file)
        return Failure(job, Skipped(path, str(error), job.signature if lasts else None))
    return encode(record, photo.fingerprint, image, model)


def run_here(job: Job, model: Annotator, codes: KnownCodes | None) -> Outcome:
    return finish(run_job(job, model, codes or ()), model, codes)


def finish(outcome: Outcome | Recognised, model: Annotator, codes: KnownCodes | None) -> Outcome:
    if isinstance(outcome, Recognised):
        assert codes is not None
        return annotate(outcome.record, outcome.fingerprint, codes.frames_of(outcome.fingerprint), model)
    return outcome


def decode(photo: Photo, model: Annotator) -> Image:
    return photo.decode(max(model.decode_size, LEAST_SIZE))


def encode(
    record: PhotoRecord, fingerprint: bytes, image: Image, model: Annotator, revises: int | None = None
) -> AnnotatedPhoto:
    """Annotate a photo from its pixels and its text."""
    annotated = annotate(
        record, fingerprint, (Frame(model.encode(image).tobytes(), quality_of(model)),), model, revises
    )
    return replace(annotated, perceptual_hash=perceptual_hash(image))


def is_as_surveyed(file: PhotoFile) -> bool:
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns)


def record_of(photo: Photo) -> PhotoRecord:
    return replace(PhotoRecord(**vars(photo.metadata)), problems=photo.problems)


def annotate(
    record: PhotoRecord, fingerprint: bytes, frames: tuple[Frame, ...], model: Annotator, revises: int | None = None
) -> AnnotatedPhoto:
    """Annotate a photo from its frames and its text. It has a word as far as its best frame has it."""
    codes = np.frombuffer(b"".join(frame.code for frame in frames), model.code_dtype)
    result = model.annotate(codes, [text_of(record)] * len(frames))
    seen, fused, topics = result.seen.max(axis=0), result.fused.max(axis=0), result.topics.mean(axis=0)
    words = np.flatnonzero(np.maximum(seen, fused) >= POSTING_FLOOR)
    main_topics = np.flatnonzero(topics)
    tables = {
        name: {column: values[table["photo"] == 0] for column, values in table.items() if column != "photo"}
        for name, table in result.tables.items()
    }
    tables["topics"] = {"topic": main_topics.astype(np.int32), "probability": topics[main_topics]}
    annotation = Annotation(words, seen[words], fused[words], tuple(x.tobytes() for x in result.summaries), tables)
    return AnnotatedPhoto(record, fingerprint, frames, annotation, revises=revises)
