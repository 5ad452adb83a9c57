"""The work on one photo. These are plain functions of picklable values, so that any worker can run them."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from fwt_index.records import Annotation, Entry, Record, Skipped
from fwt_search.errors import UnreadablePhotoError
from fwt_search.library_model import as_records, text_of
from fwt_search.models.interface import POSTING_FLOOR, Annotator
from fwt_search.photos.names import name_words
from fwt_search.photos.read import Photo, read_photo
from fwt_search.photos.sketch import LEAST_SIZE, sketch
from fwt_search.photos.walk import PhotoFile

_RECORD_FIELDS = frozenset(field.name for field in fields(Record))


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
class Failure:
    task: Task
    skipped: Skipped


def index_file(
    task: Task, model: Annotator, stored_code: Callable[[bytes], bytes | None] | None = None
) -> Entry | Failure:
    """Read and annotate a file. It is not decoded if `stored_code` knows its fingerprint."""
    path = task.file.path
    try:
        photo = read_photo(task.file)
        code = stored_code(photo.fingerprint) if stored_code else None
        sketched = None
        if code is None:
            image = photo.decode(max(model.decode_size, LEAST_SIZE))
            code, sketched = model.encode(image).tobytes(), sketch(image)
    except UnreadablePhotoError as error:
        return Failure(task, Skipped(path, str(error), None if error.retry else task.signature))
    record = replace(
        record_of(photo),
        id=task.id,
        path=path,
        root=task.root,
        signature=task.signature,
        names=name_words(path, task.root),
        supplied_text=task.supplied_text,
    )
    return replace(annotate(record, photo.fingerprint, code, model), sketch=sketched)


def record_of(photo: Photo) -> Record:
    metadata = {name: value for name, value in vars(photo.metadata).items() if name in _RECORD_FIELDS}
    return Record(problems=photo.problems, **metadata)


def annotate(record: Record, fingerprint: bytes, code: bytes, model: Annotator, revises: int | None = None) -> Entry:
    """Annotate a photo from its code and its text."""
    result = model.annotate(as_records(np.frombuffer(code, np.uint8)[None], model.code_dtype), [text_of(record)])
    seen, fused, topics = result.seen[0], result.fused[0], result.topics[0]
    words = np.flatnonzero(np.maximum(seen, fused) >= POSTING_FLOOR)
    main_topics = np.flatnonzero(topics)
    tables = {
        name: {column: values for column, values in table.items() if column != "photo"}
        for name, table in result.tables.items()
    }
    tables["topics"] = {"topic": main_topics.astype(np.int32), "probability": topics[main_topics]}
    annotation = Annotation(words, seen[words], fused[words], result.summaries.tobytes(), tables)
    return Entry(record, fingerprint, code, annotation, revises=revises)
