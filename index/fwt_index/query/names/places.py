"""Which photos are known to be in a place, and which are known to be elsewhere."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from fwt_index.query.names.atlas import Fame, Kind, Name, Place, fame_of, meanings, read_together, split_names
from fwt_index.text.tokens import Tokens, contains

if TYPE_CHECKING:
    from fwt_index.records import Docs
    from fwt_index.storage.snapshot import Snapshot
    from fwt_index.storage.sql import Sql

_OUTSKIRTS = 22
"""In hundredths of a degree: 25 km. A photo so near a city may be in a part of it that has a name of its own."""


class Addresses:
    """The distinct lists of place names that a library's photos have. Each goes by its hash."""

    def __init__(self, sql: Sql) -> None:
        rows = sql.rows("SELECT DISTINCT hash(places), places, lat IS NULL FROM photos WHERE len(places) > 0")
        self._texts: dict[int, tuple[str, ...]] = {address: texts for address, texts, _ in rows}
        self._without_position = [address for address, _, lacks_it in rows if lacks_it]
        self._by_name: dict[Tokens, set[int]] = defaultdict(set)
        self._by_code: dict[Tokens, set[int]] = defaultdict(set)
        by_text = defaultdict(list)
        for address, texts in self._texts.items():
            for text in texts:
                by_text[text].append(address)
        for text, addresses in by_text.items():
            for name in split_names(text):
                (self._by_code if name.is_code else self._by_name)[name.tokens].update(addresses)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Addresses:
        return snapshot.cached("addresses", lambda: cls(snapshot.sql))

    def within(self, tokens: Tokens, *, famous: bool = False) -> set[int]:
        """Those in the place that has this name as a whole. With `famous`, not those in a lesser namesake."""
        found = set() if famous else set(self._by_name.get(tokens, ()))
        return found.union(*(self._by_place.get(place.number, ()) for place in _sought(tokens, famous)))

    def containing(self, tokens: Tokens) -> tuple[set[int], set[int]]:
        """Those with these words in a name; and those that only seem to, as New Mexico seems to be in Mexico."""
        found, seeming = set(self._by_code.get(tokens, ())), set[int]()
        is_famous = fame_of(tokens) == Fame.FAMOUS
        for name, addresses in self._by_name.items():
            if tokens[0] in name and contains(name, tokens):
                (seeming if is_famous and _is_in_longer_name(name, tokens) else found).update(addresses)
        return found, seeming - found

    def named(self, tokens: Tokens) -> set[int]:
        """What `place:` finds."""
        return self.within(tokens) | self.containing(tokens)[0]

    def elsewhere(self, sql: Sql, tokens: Tokens) -> Docs:
        """The docs that have a position or an address, unless it may be in or near the place."""
        sought = _sought(tokens, famous=False)
        apart = [
            address
            for address in self._without_position
            if any(_is_apart(name, sought or meanings(tokens)) for name in read_together(self._texts[address]))
        ]
        near = " OR ".join(_near_condition(place) for place in sought if place.kind == Kind.CITY) or "false"
        return sql.arrays(f"SELECT doc FROM photos WHERE if(lat IS NULL, {at_addresses(apart)}, NOT ({near}))")[0]

    @cached_property
    def _by_place(self) -> dict[int, set[int]]:
        by_place = defaultdict(set)
        for address, texts in self._texts.items():
            for name in (names := read_together(texts)):
                for number in _implied([place for place in name.meanings if not _is_its_region(place, name, names)]):
                    by_place[number].add(address)
        return by_place


def at_addresses(addresses: Collection[int]) -> str:
    """A condition on the table `photos`."""
    return f"hash(places) IN ({', '.join(map(str, addresses))})" if addresses else "false"


def _sought(tokens: Tokens, famous: bool) -> list[Place]:
    least = Fame.FAMOUS if famous else Fame.ORDINARY
    return [place for place in meanings(tokens) if place.fame >= least and place.kind != Kind.VILLAGE]


def _is_its_region(city: Place, name: Name, names: list[Name]) -> bool:
    """`New York` can mean the city, but not in `Albany, New York`."""
    if city.is_own or city.kind != Kind.CITY or all(place.number != city.region for place in name.meanings):
        return False
    kinds = {x.kind for other in names if other is not name for x in other.meanings if x.region == city.region}
    return bool(kinds) and Kind.REGION not in kinds


def _implied(places: Collection[Place]) -> set[int]:
    """A name's meanings, and the region and country that they all lie in. Too many names have a village somewhere."""
    if not (larger := [place for place in places if place.kind != Kind.VILLAGE]):
        return set()
    return set(larger[0].lineage).intersection(*(x.lineage for x in places)).union(x.number for x in larger)


def _is_apart(name: Name, sought: Collection[Place]) -> bool:
    is_sure = any(place.kind != Kind.VILLAGE for place in name.meanings)
    return is_sure and not any(_may_overlap(one, other) for one in name.meanings for other in sought)


def _may_overlap(one: Place, other: Place) -> bool:
    if one.kind == other.kind == Kind.CITY:
        return abs(one.lat - other.lat) <= _OUTSKIRTS and abs(one.lon - other.lon) <= _outskirts_in_longitude(other)
    return one.region in other.lineage or other.region in one.lineage


def _near_condition(city: Place) -> str:
    north, east = f"abs(lat * 100 - ({city.lat}))", f"abs(lon * 100 - ({city.lon}))"
    return f"{north} <= {_OUTSKIRTS} AND {east} <= {_outskirts_in_longitude(city)}"


def _outskirts_in_longitude(city: Place) -> int:
    return round(_OUTSKIRTS / math.cos(math.radians(city.lat / 100)))


def _is_in_longer_name(name: Tokens, tokens: Tokens) -> bool:
    starts = range(len(name))
    runs = (name[start : start + length] for start in starts for length in range(len(tokens) + 1, len(tokens) + 5))
    return any(len(run) > len(tokens) and contains(run, tokens) and meanings(run) for run in runs)
