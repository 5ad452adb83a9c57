"""What a library stores about a photo and about its model.

A photo has three numbers. Its `id` lasts through edits and moves. Its `picture` stands for its pixels, and is shared
by copies. Its `doc` stands for one annotation of it: a doc never changes, so an edit makes a new one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import PhotoId, photo_id

Table = Mapping[str, NDArray[Any]]
Docs = NDArray[np.int64]
Floats = NDArray[np.float32]

MATCH_PROBABILITY = 0.5
"""Models are calibrated so that a word is in a photo from here up."""

PROBABILITY_STEPS = 4_000
"""Postings count in these steps, which fit 12 bits and hit every round threshold exactly."""
MATCH_STEPS = round(MATCH_PROBABILITY * PROBABILITY_STEPS)

PERCEPTUAL_HASH_BYTES = 124

MARK = "."
"""In `PhotoRecord.names`, it starts a fact that has no column: the extension of a RAW twin, or `FAVORITE`."""
FAVORITE = f"{MARK}favorite"


def probability_steps(probabilities: Floats) -> NDArray[np.uint16]:
    """Rounded down, so that no word crosses a threshold that it did not reach."""
    return (probabilities.clip(0, 1).astype(np.float64) * PROBABILITY_STEPS).astype(np.uint16)


def step_probabilities(steps: NDArray[np.uint16]) -> Floats:
    return np.divide(steps, PROBABILITY_STEPS, dtype=np.float32)


def least_steps(threshold: float) -> int:
    """The fewest steps whose probability reaches the threshold, as a score that was made from them does."""
    return int(_STEP_PROBABILITIES.searchsorted(np.float32(threshold)))


_STEP_PROBABILITIES = step_probabilities(np.arange(PROBABILITY_STEPS + 1, dtype=np.uint16))


class Postings(NamedTuple):
    """One row for each word of each doc."""

    word: NDArray[np.int32]
    """Its id in the catalog."""
    doc: NDArray[np.int32]
    seen: NDArray[np.uint16]
    fused: NDArray[np.uint16]
    written: NDArray[np.uint8]
    """A `Written`, or 0."""

    def sorted_by(self, keys: NDArray[np.integer]) -> Postings:
        """Rows with the same key keep their order. NumPy sorts keys of up to 16 bits in linear time."""
        order = keys.astype(np.min_scalar_type(keys.max(initial=0))).argsort(kind="stable")
        return Postings._make(column.take(order) for column in self)


class WordMatches(NamedTuple):
    """Where some words are. A doc is listed once for each of them."""

    docs: Docs
    steps: NDArray[np.uint16]
    """The probability in each of `docs`, which are those in which it reaches the floor."""
    in_text: Docs
    written: NDArray[np.unsignedinteger]
    """A `Written` for each of `in_text`."""


@dataclass(frozen=True)
class PhotoDetails:
    """What is known of a photo besides its pixels."""

    path: str | None = None
    """None for a photo that has no file."""
    root: str | None = None
    """The outermost indexed folder that holds the file."""
    supplied_text: str | None = None
    problems: tuple[str, ...] = ()
    width: int = 0
    height: int = 0
    taken: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    keywords: tuple[str, ...] = ()
    hierarchical: tuple[str, ...] = ()
    """Keywords with their ancestors, joined by `|`."""
    people: tuple[str, ...] = ()
    title: str | None = None
    caption: str | None = None
    headline: str | None = None
    page_text: tuple[str, ...] = ()
    creator: str | None = None
    credit: str | None = None
    copyright: str | None = None
    camera: str | None = None
    rating: int | None = None
    places: tuple[str, ...] = ()

    @property
    def all_keywords(self) -> tuple[str, ...]:
        """The assigned keywords and their ancestors."""
        levels = (level for keyword in self.hierarchical for level in keyword.split("|"))
        return tuple(dict.fromkeys((*self.keywords, *levels)))

    @property
    def sentences(self) -> tuple[str, ...]:
        """The prose that describes the photo."""
        texts = (self.title, self.headline, self.caption, self.supplied_text, *self.page_text)
        return tuple(dict.fromkeys(text for text in texts if text))


@dataclass(frozen=True)
class PhotoRecord(PhotoDetails):
    """One photo's row in the catalog."""

    id: int | None = None
    """The catalog's own number, which callers never see bare. None until the photo is stored."""
    key: str | None = None
    """A host application's id for a photo that has no file, as `ids.key_of` spells it."""
    signature: int = 0
    """Changes whenever the file has to be read again."""
    names: tuple[str, ...] = ()
    """The words of the file's name and of its folders, and marks."""

    @property
    def name_words(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if not name.startswith(MARK))

    @property
    def photo_id(self) -> PhotoId:
        return photo_id(self.id, self.key)


@dataclass(frozen=True)
class Annotation:
    """What the model said of one photo, without the improbable."""

    words: NDArray[np.intp]
    """Indices in the model's vocabulary."""
    seen: Floats
    fused: Floats
    summary: bytes
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Further rows about this photo, by table name."""


@dataclass(frozen=True)
class AnnotatedPhoto:
    """A photo that is ready to store. It replaces the photo with its record's id or key, if there is one."""

    record: PhotoRecord
    fingerprint: bytes
    code: bytes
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
    """In Base64."""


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
    """How finely photos are encoded, if the model offers a choice. `code_identity` ends with it."""

    @property
    def code_kind(self) -> str:
        """What codes of every quality have in common: a model that reads one reads them all."""
        return self.code_identity.removesuffix(self.quality)
