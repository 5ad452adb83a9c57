"""Dates as people type them: `in october`, `31 Oct 2014`, `last summer`, `de 2010 à 2012`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from fwt_index.query.date_words import DateWords
from fwt_index.query.periods import HOLIDAYS
from fwt_index.query.tree import Filter, Query, any_of

# Every date has a name, a number, or a unit and a step. Other queries do not pay for the grammar.
_NAMES = {"last-night", "month", "recent", "season", "this-day", *HOLIDAYS}
_NUMBERS = {"decade", "decades", "digits", "long-number", "tens"}
_UNITS = {"unit", "weekday", "weekend"}
_STEPS = {"ago", "ago-before", "ago-today", "last", "last-after", "past", "this"}


@dataclass(frozen=True)
class TypedDate:
    start: int
    stop: int
    """Places among the words. They take in the words that only serve the date, such as `taken in`."""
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
    kinds = {word.kind for word in found.found}
    if not (kinds & _NAMES or kinds & _NUMBERS or (kinds & _UNITS and kinds & _STEPS)):
        return []
    from fwt_index.query.date_grammar import readings

    return [
        TypedDate(x.start, x.stop, any_of(*(Filter("date", value) for value in x.values)), x.core, x.is_certain, x.note)
        for x in readings(found, today or date.today(), language)
    ]
