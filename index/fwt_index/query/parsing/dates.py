"""Dates as people type them: `in october`, `31 Oct 2014`, `last summer`, `de 2010 à 2012`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from fwt_index.query.dates.words import DateWords
from fwt_index.query.tree import Filter, Query, any_of


@dataclass(frozen=True)
class TypedDate:
    start: int
    stop: int
    """Positions among the words. They take in the words that only serve the date, such as `taken in`."""
    query: Query
    """One `date:` filter, or an Or of them."""
    core: str
    """The words that a caption or a folder's name might hold instead. Empty if the date is relative or open."""
    is_certain: bool
    """False if the words may just as well be a thing or a name: `may`, `at christmas`."""
    note: str
    """For the user, if the date could be read in two ways."""


def find_dates(words: Sequence[str], *, today: date | None = None, language: str = "en") -> list[TypedDate]:
    """In order and without overlap. Words of other languages than `language` count where they are unmistakable."""
    found = DateWords(words)
    if not found.may_hold_date:
        return []
    from fwt_index.query.dates.grammar import readings

    return [
        TypedDate(x.start, x.stop, any_of(*(Filter("date", value) for value in x.values)), x.core, x.is_certain, x.note)
        for x in readings(found, today or date.today(), language)
    ]
