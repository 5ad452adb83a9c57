"""One tidy place for a photo, out of all the names that its metadata and its position gave it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fwt_index.query import Kind, Name, countries, meanings, read_together
from fwt_index.text import contains

_SPOT = -1  # Within a town: a street or a building.


class _Part(NamedTuple):
    name: Name
    rank: int
    places: dict[int, int]
    """The kind of each city, region or country that it can mean, by its number."""


def address(places: Iterable[str]) -> tuple[str, ...]:
    """From the smallest place to the country, each once. Between two countries, the one that is named first holds."""
    names = read_together(places)
    country = next((x.country for name in names for x in name.meanings if x.kind == Kind.COUNTRY), None)
    parts = _each_once(list(_parts(names, country)))
    # `Berlin` says all that `State of Berlin` does.
    towns = [part for part in parts if part.rank == Kind.CITY and not part.name.is_code]
    implied = {number for town in towns for number, kind in town.places.items() if kind == Kind.REGION}
    parts = [part for part in parts if part.rank < Kind.REGION or not part.places.keys() & implied]
    parts.sort(key=lambda part: (part.rank, names.index(part.name)))
    texts = [part.name.text for part in parts if part.rank < Kind.COUNTRY]
    return tuple(dict.fromkeys(texts if country is None else [*texts, list(countries().values())[country]]))


def _parts(names: list[Name], country: int | None) -> Iterator[_Part]:
    """Without what lies in another of the named countries. A name that the atlas lacks stays behind the one before."""
    named = {x.country for name in names for x in meanings(name.tokens) if x.kind == Kind.COUNTRY}
    rank = _SPOT
    for name in names:
        if here := [place for place in name.meanings if country in (None, place.country)]:
            rank = max(place.kind for place in here)
        elif any(place.country in named for place in meanings(name.tokens)):
            continue
        yield _Part(name, rank, {place.number: place.kind for place in here if place.kind != Kind.VILLAGE})
        rank = _SPOT if rank == Kind.COUNTRY else rank


def _each_once(parts: list[_Part]) -> list[_Part]:
    """The gazetteer's spellings come last and are preferred. A code is kept only for want of a name."""
    kept: list[_Part] = []
    codes_first = sorted(parts, key=lambda part: not part.name.is_code)
    for part in reversed(codes_first):
        # `New York` can mean the city, but beside `New York City` it is the state.
        others = (other for other in kept if not contains(part.name.tokens, other.name.tokens))
        taken = {number for other in others for number in other.places}
        kinds = [kind for number, kind in part.places.items() if number not in taken]
        if (kinds or not part.places) and all(part.name.tokens != other.name.tokens for other in kept):
            kept.append(part._replace(rank=max(kinds, default=part.rank)))
    return kept
