"""The world's countries, regions and towns, under all their names. The script `build_atlas.py` writes the data.

The files are mapped and never parsed, so that asking about a word takes microseconds in a new process too.
"""

import mmap
import os
import struct
from bisect import bisect_left
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from fwt_index.text.tokens import Tokens, tokenize

FOLDER = os.path.join(os.path.dirname(__file__), "data")

PLACE = struct.Struct("<BHHhh")
"""A row of `places.bin`: the kind, the rows of the region and the country, and hundredths of a degree."""
NUMBER_BITS, FLAG_BITS = 16, 3
"""A row of `names.bin` has 64 bits: those of `name_hash`, a place's row, the fame and `is_own`. The rows are sorted."""
_LOW_BITS = NUMBER_BITS + FLAG_BITS


class Kind(IntEnum):
    VILLAGE = 0
    """All the small towns of a region are one place, which has no position."""
    CITY = 1
    REGION = 2
    COUNTRY = 3


class Fame(IntEnum):
    """How surely a name means a place."""

    IN_METADATA = 0
    """Only in a field that holds a place: `DE`, or the German `Island`."""
    ORDINARY = 1
    """It is the place's name, but more often a word: `Nice`, `Reading`."""
    DISTINCT = 2
    FAMOUS = 3


class Place(NamedTuple):
    """One meaning of a name."""

    number: int
    fame: int
    is_own: bool
    """Whether this is what the gazetteer calls it."""
    kind: int
    region: int
    """A region's is itself. So is a country's."""
    country: int
    lat: int
    lon: int

    @property
    def lineage(self) -> tuple[int, int, int]:
        return self.number, self.region, self.country


class Name(NamedTuple):
    """One of a photo's place names, and what it can mean beside the others."""

    text: str
    tokens: Tokens
    meanings: tuple[Place, ...]

    @property
    def is_code(self) -> bool:
        return len(self.text) <= 3 and self.text.isupper() and any(x.kind >= Kind.REGION for x in self.meanings)


def name_hash(tokens: Tokens) -> int:
    return xxh3_64_intdigest(" ".join(tokens).encode(errors="replace")) >> _LOW_BITS << _LOW_BITS


@lru_cache(maxsize=50_000)
def meanings(tokens: Tokens) -> tuple[Place, ...]:
    names, places = _tables()
    start = bisect_left(names, first := name_hash(tokens))
    found = []
    for row in names[start : bisect_left(names, first + (1 << _LOW_BITS), start)]:
        number, flags = divmod(row - first, 1 << FLAG_BITS)
        found.append(Place(number, flags >> 1, bool(flags & 1), *PLACE.unpack_from(places, number * PLACE.size)))
    return tuple(found)


def fame_of(tokens: Tokens) -> int:
    return max((place.fame for place in meanings(tokens)), default=Fame.IN_METADATA)


@lru_cache(maxsize=50_000)
def split_names(text: str) -> tuple[Name, ...]:
    """`Paris, France` is two names, and `Korea, Republic of` is one."""
    if "," not in text or meanings(tokenize(text)):
        tokens = tokenize(text)
        return (Name(text.strip(), tokens, meanings(tokens)),) if tokens else ()
    return tuple(name for part in text.split(",") for name in split_names(part))


def read_together(texts: Iterable[str]) -> list[Name]:
    """One photo's names, in the country that explains most of them: beside `Atlanta`, `Georgia` is a state."""
    names = [name for text in texts for name in split_names(text)]
    votes: dict[int, int] = {}
    for name in names:
        for country, weight in _votes(name.tokens):
            votes[country] = votes.get(country, 0) + weight
    most = max(votes.values(), default=0)
    return [
        Name(text, tokens, tuple([place for place in places if votes[place.country] == most]))
        for text, tokens, places in names
    ]


@lru_cache(maxsize=50_000)
def _votes(tokens: Tokens) -> tuple[tuple[int, int], ...]:
    """One famous place outweighs two lesser ones: `Notre Dame, Paris` is not in the United States, which has both."""
    places = meanings(tokens)
    weighty = {place.country: 5 for place in places if place.fame == Fame.FAMOUS or place.kind >= Kind.REGION}
    return tuple(({place.country: 2 for place in places} | weighty).items())


@cache
def countries() -> dict[str, str]:
    """The English name for each ISO code, in the order of their rows, which are the first."""
    with open(os.path.join(FOLDER, "countries.txt"), encoding="utf-8") as file:
        return dict(line.rstrip().split(" ", 1) for line in file)


@cache
def _tables() -> tuple[memoryview, memoryview]:
    def mapped(name: str) -> memoryview:
        with open(os.path.join(FOLDER, name), "rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    return mapped("names.bin").cast("Q"), mapped("places.bin")
