"""The search that a request's parameters describe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeVar, cast

from fwt_index.query import Execution, Like, Options, ParsedQuery, Query, Sort, Term, all_of, is_graded, leaves, terms
from fwt_index.records import MATCH_PROBABILITY, Docs
from fwt_search.base.errors import InputError
from fwt_search.library.library import Library, examine, read_query
from fwt_search.web.cards import id_of, lexicon_of
from fwt_search.web.chips import distinct_parts, is_date, is_text, with_likes

T = TypeVar("T")
Parameters = Mapping[str, str]

NUMBERS = {
    "limit": (120, range(2001)),
    "offset": (0, range(2**31)),
    "frame": (0, range(2**16)),
    # Under 20 the threshold would be under the postings' floor, and scan every photo.
    "strictness": (50, range(20, 81)),
}
"""Each whole-number parameter's default and range."""


def number(asked: Parameters, name: str) -> int:
    default, allowed = NUMBERS[name]
    text = asked.get(name, str(default))
    if not (text.isdecimal() and len(text) < 12 and int(text) in allowed):
        raise InputError(f"{name} is a whole number from {allowed[0]} to {allowed[-1]}, not {text!r}")
    return int(text)


@dataclass(frozen=True)
class Search:
    library: Library
    parts: tuple[Query, ...]
    """One for each chip. A `like:` in them holds a handle."""
    notes: tuple[str, ...]
    options: Options
    """Strictness moves only the cut of included words. With both, a notch would empty `dog -person`."""

    @classmethod
    def of(cls, library: Library, asked: Parameters) -> Self:
        read = read_query(library, text) if (text := asked.get("q", "").strip()) else ParsedQuery(all_of())
        parts = distinct_parts(read.query, lexicon_of(library))
        sort = cast(Sort, asked.get("sort") or ("score" if is_ranked(parts) else "date"))
        threshold = number(asked, "strictness") / 100
        return cls(library, parts, read.notes, Options(0, 0, threshold, MATCH_PROBABILITY, sort, explain=False))

    @property
    def query(self) -> Query:
        return with_likes(all_of(*self.parts), id_of)

    @property
    def has_threshold(self) -> bool:
        """Whether strictness changes what it finds."""
        included = (leaf for leaf, excluded in leaves(self.query) if not excluded)
        return any(isinstance(leaf, Like | Term) and not is_text(leaf) for leaf in included)

    def without(self, part: Query) -> Self:
        return replace(self, parts=tuple(one for one in self.parts if one != part))

    def examine(self, answer: Callable[[Execution], T]) -> T:
        return examine(self.library, self.query, self.options, answer)

    def docs(self) -> Docs:
        return self.examine(Execution.matching)


def is_ranked(parts: tuple[Query, ...]) -> bool:
    """Whether scores would tell its hits apart. Filters and dates give all the same."""
    query = all_of(*(part for part in parts if not is_date(part)))
    return any(terms(query)) or any(is_graded(leaf) for leaf, _ in leaves(query))
