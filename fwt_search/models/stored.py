"""What a library has stored of a photo, in the form that a model takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fwt_index.probabilities import over_frames
from fwt_index.query import Scanner
from fwt_index.records import Floats, PhotoRecord
from fwt_index.sources import Source
from fwt_index.storage import Rows
from fwt_index.text import affirmed
from fwt_search.base.errors import ModelError
from fwt_search.models.interface import Annotator, HasQuality, PhraseScanner, Text

if TYPE_CHECKING:
    from fwt_search.features.interface import Records
    from fwt_search.photos.read import Photo


def outdated_error(record: PhotoRecord) -> ModelError:
    if record.path is None:
        return ModelError(f"the photo {record.photo_id!r} has an earlier model's words: add it again")
    return ModelError(f"{record.path} is not annotated by this model yet: run `fwt-search index`")


def quality_of(model: Annotator) -> str:
    return model.quality if isinstance(model, HasQuality) else ""


def as_records(rows: Rows, dtype: np.dtype[Any]) -> Records:
    """Stored bytes as the model's own records, without a copy."""
    return np.ndarray(len(rows), dtype, np.ascontiguousarray(rows))


def encode_frames(photo: Photo, model: Annotator) -> Records:
    """(frames,): the codes that a library would store."""
    return np.concatenate([model.encode(image) for _, image in photo.frames(model.decode_size)])


def as_one(probabilities: Floats) -> Floats:
    """(frames, words) → (words,)"""
    return np.asarray(over_frames(probabilities, np.array([len(probabilities)]))[0])


def on_rows(scan: Callable[[Records, Records], Floats], model: Annotator) -> Scanner:
    """A model's scanner as one of stored bytes."""
    code, summary = model.code_dtype, model.summary_dtype

    def score(codes: Rows, summaries: Rows) -> Floats:
        return scan(as_records(codes, code), as_records(summaries, summary))

    return Scanner(score, scan.note, scan.things, scan.word) if isinstance(scan, PhraseScanner) else Scanner(score)


def text_of(record: PhotoRecord) -> Text:
    """The text that is evidence of what a photo shows."""
    keywords = tuple(piece for keyword in record.all_keywords for piece in affirmed(keyword))
    prose = record.texts(Source.TEXT, for_model=True)
    sentences = tuple(", ".join(pieces) for sentence in prose if (pieces := affirmed(sentence)))
    return Text(keywords, sentences, (*record.names, *record.texts(Source.NAME, for_model=True)))
