"""What a library stores about a photo and about its model.

A photo has four numbers. Its `id` lasts through edits and moves. Its `picture` stands for its pixels, and is shared by
copies. Its `encoding` stands for the frames that were made of them. Its `doc` stands for one annotation of those.
Neither of the last two ever changes, so an edit makes a new doc, and another quality a new encoding too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import PhotoId, photo_id
from fwt_index.sources import Source

Table = Mapping[str, NDArray[Any]]
Box = tuple[float, float, float, float]
"""(left, top, right, bottom), as shares of a picture's sides."""
Docs = NDArray[np.int64]
Floats = NDArray[np.float32]

MATCH_PROBABILITY = 0.5
"""Models are calibrated so that a word is in a photo from here up."""

MAX_FIELD_LENGTH = 20_000
"""How much of one field of a photo is searched, in characters."""

PERCEPTUAL_HASH_BYTES = 124

REFINED = "refined"
"""The quality of a frame that has had a closer look. It serves a library of any quality."""

DAMAGED = 0
"""The generation of a photo whose code or summary has been lost."""


def _text(default: Any, source: Source, *, for_model: bool = True, split: str = "") -> Any:
    """A field that is searched. Text that is not `for_model` says nothing of what a photo shows."""
    return field(default=default, metadata={"source": source, "for_model": for_model, "split": split})


@dataclass(frozen=True)
class Metadata:
    """What is known of a photo besides its pixels. Each field is a column of the catalog, and needs a migration."""

    path: str | None = None  # None for a photo that has no file.
    root: str | None = None  # The outermost indexed folder that holds the file.
    problems: tuple[str, ...] = ()
    width: int = 0  # As displayed.
    height: int = 0
    duration: float | None = None  # A video's, in seconds. None for any other file.
    taken: datetime | None = None  # Local time, without a zone.
    taken_precision: str | None = None  # "year", "month", "day" or "time". `taken` is the start of that period.
    taken_from: str | None = None  # Such as "EXIF DateTimeOriginal" or "file name".
    lat: float | None = None
    lon: float | None = None
    keywords: tuple[str, ...] = _text((), Source.KEYWORD)
    hierarchical: tuple[str, ...] = _text((), Source.KEYWORD, split="|")  # "Places|France|Paris"
    people: tuple[str, ...] = _text((), Source.KEYWORD, for_model=False)
    title: str | None = _text(None, Source.TEXT)
    headline: str | None = _text(None, Source.TEXT)
    caption: str | None = _text(None, Source.TEXT)
    supplied_text: str | None = _text(None, Source.TEXT)
    page_text: tuple[str, ...] = _text((), Source.TEXT)  # Caption files, pages that show it, and other loose text.
    creator: str | None = _text(None, Source.NAME, for_model=False)
    credit: str | None = _text(None, Source.NAME, for_model=False)
    copyright: str | None = _text(None, Source.NAME, for_model=False)
    camera: str | None = None
    rating: int | None = None  # -1 (rejected) to 5.
    places: tuple[str, ...] = _text((), Source.NAME)
    favorite: bool | None = None  # Starred or picked, which is apart from its rating.
    twin_type: str | None = None  # The extension of the RAW file of the same shot.

    def texts(self, source: Source, *, for_model: bool = False) -> tuple[str, ...]:
        """Each text of one kind once, in the order of the fields."""
        found: list[str] = []
        for name, split in text_fields(source, for_model).items():
            for text in shortened([value] if isinstance(value := getattr(self, name) or (), str) else value):
                found += text.split(split) if split else [text]
        return tuple(dict.fromkeys(filter(None, found)))

    @property
    def all_keywords(self) -> tuple[str, ...]:
        """The assigned keywords and their ancestors."""
        return self.texts(Source.KEYWORD, for_model=True)

    @property
    def sentences(self) -> tuple[str, ...]:
        return self.texts(Source.TEXT)


def shortened(texts: Iterable[str], length: int = MAX_FIELD_LENGTH) -> tuple[str, ...]:
    """The first characters of a field's texts together."""
    kept, left = [], length
    for text in texts:
        if left <= 0:
            break
        kept.append(text[:left])
        left -= len(text)
    return tuple(kept)


def taken_text(taken: datetime, precision: str | None) -> str:
    """ISO 8601, with no more than is known."""
    return taken.isoformat(" ")[: {"year": 4, "month": 7, "day": 10}.get(precision or "")]


def taken_iso(taken: datetime | None, precision: str | None) -> str | None:
    """For programs, whose parsers need a whole day. There is a time only where it is known."""
    return (taken if precision in (None, "time") else taken.date()).isoformat() if taken else None


@cache
def text_fields(source: Source, for_model: bool = False) -> dict[str, str]:
    """The names of the fields of one kind, with what each is split at."""
    chosen = (x for x in fields(Metadata) if x.metadata.get("source") is source)
    return {x.name: x.metadata["split"] for x in chosen if x.metadata["for_model"] or not for_model}


@dataclass(frozen=True)
class PhotoRecord(Metadata):
    """One photo's row in the catalog."""

    id: int | None = None
    """The catalog's own number, which callers never see bare. None until the photo is stored."""
    key: str | None = None
    """A host application's id for a photo that has no file, as `ids.key_of` spells it."""
    signature: int = field(default=0, metadata={"column": "BIGINT"})
    """Changes whenever the file has to be read again."""
    names: tuple[str, ...] = ()
    """The words of the file's name and of its folders."""
    turns: tuple[int, ...] = field(default=(), repr=False, metadata={"column": "BIGINT[]"})
    """The `turn_key` of each fingerprint that its picture would have with another EXIF orientation."""
    first_page: str | None = field(default=None, repr=False)
    """For a TIFF or PNG of several pictures, the first one's fingerprint in hexadecimal. 0.1.0 knew the file by it."""
    cues: tuple[str, ...] = field(default=(), repr=False)
    """A video's subtitles. Searches find them in `page_text`, and look here for the moment."""
    cue_times: tuple[float, ...] = field(default=(), repr=False, metadata={"column": "DOUBLE[]"})
    """When each of them begins, in seconds."""

    @property
    def photo_id(self) -> PhotoId:
        return photo_id(self.id, self.key)


def turn_key(fingerprint: bytes) -> int:
    return int.from_bytes(fingerprint[:8], signed=True)


def record_columns() -> str:
    """The fields of a `PhotoRecord`, as SQL defines columns."""
    types = {"int": "INTEGER", "float": "DOUBLE", "str": "VARCHAR", "bool": "BOOLEAN", "datetime": "TIMESTAMP"}
    types |= {f"{name} | None": kind for name, kind in types.items()} | {"tuple[str, ...]": "VARCHAR[]"}
    return ", ".join(f'"{x.name}" {x.metadata.get("column") or types[str(x.type)]}' for x in fields(PhotoRecord))


@dataclass(frozen=True)
class StoredPhoto:
    """A photo as the catalog has it."""

    record: PhotoRecord
    doc: int
    picture: int
    encoding: int
    generation: int


class Position(NamedTuple):
    """Where in its file a frame is."""

    time: float | None = None  # Seconds from the start.
    page: int | None = None  # From 1.
    tile: Box | None = None


WHOLE = Position()


@dataclass(frozen=True)
class Frame:
    """One image of a photo, as the model encoded it. A plain photo has one, without a position."""

    code: bytes
    quality: str = ""
    time: float | None = None
    page: int | None = None
    tile: Box | None = None

    @property
    def position(self) -> Position:
        return Position(self.time, self.page, self.tile)


@dataclass(frozen=True)
class WrittenLine:
    """A line of writing that was read in a picture."""

    text: str
    box: Box
    """In the picture as displayed."""
    confidence: float
    """The reader's mean probability of its characters."""
    time: float | None = None
    """In a video or an animation, in seconds."""
    page: int | None = None
    """In a file of several, from 1."""


@dataclass(frozen=True)
class Reading:
    """What came of reading one frame of a picture. Tiles are read together, as the whole."""

    picture: int
    position: Position
    lines: tuple[WrittenLine, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class Annotation:
    """What the model said of one photo, without the improbable. A word has its probability `over_frames`."""

    words: NDArray[np.intp]
    """Indices in the model's vocabulary."""
    seen: Floats
    fused: Floats
    summaries: tuple[bytes, ...]
    """One for each frame."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Further rows about this photo, by table name."""
    by_frame: Floats | None = None
    """(frames, words): `fused` in each frame."""


@dataclass(frozen=True)
class AnnotatedPhoto:
    """A photo that is ready to store. It replaces the photo with its record's id or key, if there is one."""

    record: PhotoRecord
    fingerprint: bytes
    frames: tuple[Frame, ...]
    annotation: Annotation
    thumbnail: bytes | None = None
    revises: int | None = None
    """The doc that this was made from. If that has been replaced or removed since, this is dropped."""
    perceptual_hash: bytes | None = None
    """What near copies are found by. None unless the picture has just been decoded."""


@dataclass(frozen=True)
class Skipped:
    """A file or folder that could not be read."""

    path: str
    reason: str
    signature: int | None = None
    """The file is left alone while it has this signature. None: try again on every run."""


@dataclass(frozen=True)
class Root:
    """An indexed folder."""

    path: str
    exclude: tuple[str, ...] = ()
    offline: bool = False
    """Whether it was missing or empty when it was last indexed."""


@dataclass(frozen=True)
class OwnWord:
    """A word that the user has taught or corrected, or that was learned from their keywords."""

    word: str
    is_new: bool = False
    """Whether it is apart from the model's vocabulary, even if that has the same spelling."""
    learned: bool = False
    revision: str = ""
    """Changes with its weights."""
    generation: int = 0
    scored: int = 0
    """Its postings cover the docs before this one, as the model of `generation` saw them."""


@dataclass(frozen=True)
class Example:
    """A picture that the user has passed a verdict on."""

    fingerprint: bytes
    path: str | None
    """Where it was at the time."""
    code_identity: str | None
    code: str | None
    """Those of all its frames, in Base64."""


@dataclass(frozen=True)
class ModelInfo:
    """The model that a library annotates with."""

    identity: str
    code_identity: str
    code_bytes: int
    summary_bytes: int
    posting_floor: float
    source: str
    """How to load it again. The index does not interpret this."""
    thesaurus: str = ""
    """The user's word list, which is part of the model."""
    quality: str = ""
    """How finely photos are to be encoded, if the model offers a choice. It reads frames of any quality."""
