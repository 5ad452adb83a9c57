"""The kinds of evidence for a term. A field of `Metadata` that holds text says which kind it is."""

from enum import IntEnum
from typing import Self

import numpy as np


class Source(IntEnum):
    """Numbered from the weakest up. All but the pixels match at any threshold."""

    doubt_left: float
    """Where the pixels agree: the share of their doubt that it leaves."""
    base: float
    slope: float
    """Where they do not, the score is `base` + `slope` · probability."""
    field: str
    """For text: the Whoosh field that holds it."""
    code: int
    """For text that says what a photo shows: how postings record a vocabulary word in it. Libraries store this."""

    # Writing, a name or a sentence alone ranks just under everything that the pixels confirm.
    PIXELS = 1, 0, 1
    WRITING = 0.7, 0.42, 0.02, "writing"
    NAME = 0.7, 0.45, 0.02, "names"
    TEXT = 0.5, 0.48, 0.02, "sentences", 1
    KEYWORD = 0.01, 0.99, 0.01, "keywords", 2
    CAMERA = 0, 1, 0
    PLACE = 0, 1, 0
    CORRECTION = 0, 1, 0

    def __new__(cls, doubt_left: float, base: float = 1, slope: float = 0, field: str = "", code: int = 0) -> Self:
        source = int.__new__(cls, number := len(cls.__members__))
        source._value_, source.field, source.code = number, field, code
        source.doubt_left, source.base, source.slope = doubt_left, base, slope
        return source


TEXT_SOURCES = tuple(source for source in Source if source.field and source is not Source.WRITING)
"""Those of the text around a photo."""
SOURCE_OF_CODE = np.array([Source.PIXELS, *sorted((x for x in Source if x.code), key=lambda x: x.code)], np.uint8)
SOURCE_WEIGHTS = np.array([(source.doubt_left, source.base, source.slope) for source in Source], np.float32).T
