"""Queries as values. The parser builds these, and so can a program: `Term("tiger") & ~Term("river")`."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral, Number
from typing import Any, Literal, get_args

from fwt_index.errors import QueryError
from fwt_index.ids import file_number
from fwt_index.query.dates.words import DateWords
from fwt_index.query.filters.conditions import check_filter
from fwt_index.text.language_words import ENGLISH
from fwt_index.text.languages import is_small_word, is_translated
from fwt_index.text.tokens import tokenize

Scope = Literal["any", "about", "seen", "text", "noted", "written"]
MOST_PARTS = 5_000
MOST_LEVELS = 100
LONGEST_TEXT = 2_000


class Query:
    """A set of photos. `str` gives it in the query language."""

    def __and__(self, other: Query) -> Query:
        return all_of(self, other) if isinstance(other, Query) else NotImplemented

    def __or__(self, other: Query) -> Query:
        return any_of(self, other) if isinstance(other, Query) else NotImplemented

    def __invert__(self) -> Query:
        return Not(self)


@dataclass(frozen=True)
class Term(Query):
    """One word or phrase. Its text is never parsed."""

    text: str
    scope: Scope = "any"
    """`about`: a description, whose words need not be side by side. `seen`: the pixels only. `text`: the text only.
    That is `noted`, the text around the picture, and `written`, the writing in it."""
    prefix: bool = False
    """Whether it stands for every word that starts so."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise QueryError(f"{self.text!r} has no word to search for")
        if self.scope not in get_args(Scope):
            raise QueryError(f"a term's scope is one of {', '.join(get_args(Scope))}, not {self.scope!r}")

    @property
    def is_visual(self) -> bool:
        """Whether the pixels have a say in it."""
        return self.scope in ("any", "about", "seen")

    def __str__(self) -> str:
        if self.scope == "any" and not self.prefix:
            return _quoted(self.text, always=_has_other_meaning(self.text))
        return ("" if self.scope == "any" else f"{self.scope}:") + _quoted(self.text) + "*" * self.prefix


@dataclass(frozen=True)
class Filter(Query):
    """A condition on a photo's metadata, such as `Filter("date", "2023-06..2023-08")`."""

    name: str
    value: str

    def __post_init__(self) -> None:
        check_filter(self.name, self.value)

    def __str__(self) -> str:
        return f"{self.name}:{_quoted(self.value)}"


@dataclass(frozen=True)
class _LikeFields(Query):
    photo: Any


@dataclass(frozen=True, eq=False)
class _Image:
    """A query has to be hashable, which an array is not."""

    value: Any = field(repr=False)

    def __str__(self) -> str:
        return "an image"


class Like(_LikeFields):
    """The photos that look like one: a hit, an id, a path, bytes, an open file, a PIL image or an RGB array."""

    def __init__(self, photo: Any) -> None:
        super().__init__(_held_image(photo) or getattr(photo, "id", photo))
        if not isinstance(self.photo, str | Integral | os.PathLike | _Image) or self.photo == "":
            raise QueryError(f"like: needs a hit, an id, a path or an image, not {self.photo!r:.40}")

    @property
    def image(self) -> Any:
        """The bytes, the PIL image or the array, or None for a hit, an id or a path."""
        return self.photo.value if isinstance(self.photo, _Image) else None

    def __str__(self) -> str:
        return f"like:{self.photo}" if file_number(self.photo) else f"like:{_quoted(str(self.photo))}"


def _held_image(given: Any) -> _Image | None:
    """A copy, so that the query can be used again after its file is closed or its buffer is filled anew."""
    if isinstance(given, bytes | bytearray | memoryview):
        return _Image(bytes(given))
    if isinstance(given, io.TextIOBase) or getattr(given, "closed", False):
        raise QueryError("like: needs a file that is open for reading bytes, with mode 'rb'")
    try:
        if hasattr(given, "read"):
            return _Image(given.read())
        is_pixels = hasattr(type(given), "__array_interface__") and not isinstance(given, str | Number)
        return _Image(given.copy()) if is_pixels else None
    except (OSError, ValueError) as error:
        raise QueryError(f"like: cannot read its image: {error}") from error


@dataclass(frozen=True)
class Not(Query):
    part: Query

    def __str__(self) -> str:
        return f"-{self.part}" if isinstance(self.part, Term | Filter | Like) else f"-({self.part})"


@dataclass(frozen=True)
class And(Query):
    """With no parts, every photo."""

    parts: tuple[Query, ...]

    def __str__(self) -> str:
        return " AND ".join(map(_grouped, self.parts))


@dataclass(frozen=True)
class Or(Query):
    parts: tuple[Query, ...]

    def __str__(self) -> str:
        return " OR ".join(map(_grouped, self.parts))


def all_of(*queries: Query) -> Query:
    parts = tuple(part for query in queries for part in (query.parts if isinstance(query, And) else [query]))
    return parts[0] if len(parts) == 1 else And(parts)


def any_of(*queries: Query) -> Query:
    parts = tuple(part for query in queries for part in (query.parts if isinstance(query, Or) else [query]))
    return parts[0] if len(parts) == 1 else Or(parts)


def leaves(query: Query, excluded: bool = False) -> Iterator[tuple[Query, bool]]:
    """Each part of a query that has no parts, and whether it counts against a photo."""
    match query:
        case Not(part):
            yield from leaves(part, not excluded)
        case And(parts) | Or(parts):
            for part in parts:
                yield from leaves(part, excluded)
        case _:
            yield query, excluded


def terms(query: Query) -> Iterator[tuple[Term, bool]]:
    return ((leaf, excluded) for leaf, excluded in leaves(query) if isinstance(leaf, Term))


def _grouped(query: Query) -> str:
    return f"({query})" if isinstance(query, And | Or) else str(query)


def _quoted(text: str, *, always: bool = False) -> str:
    is_plain = re.fullmatch(r"[\w.<>=/][\w.<>=/'-]*", text) and tokenize(text) and text not in ("AND", "OR", "NOT")
    return text if is_plain and not always else '"' + re.sub('["“”„]', " ", text) + '"'


def _has_other_meaning(text: str) -> bool:
    """Whether it may be read as more than a term, were it typed bare."""
    if not text.isascii() or (is_small_word(text.lower()) and text.lower() not in ENGLISH.modifiers.split()):
        return True
    is_rewritten = any(re.search(pattern, text, re.IGNORECASE) for pattern in ENGLISH.rewrites)
    return is_rewritten or DateWords([text]).may_hold_date or is_translated(text)


def check_size(query: Query) -> None:
    """Refuses an absurd query that a program has put together, before anything recurses into it."""
    waiting, parts = [(query, 1)], 0
    while waiting:
        part, level = waiting.pop()
        parts += 1
        if parts > MOST_PARTS or level > MOST_LEVELS:
            raise QueryError(f"a query can have {MOST_PARTS} parts, nested {MOST_LEVELS} deep")
        match part:
            case Not(inner):
                waiting.append((inner, level + 1))
            case And(inners) | Or(inners):
                waiting += ((inner, level + 1) for inner in inners)
            case Term(text) | Filter(_, text) if len(text) > LONGEST_TEXT:
                raise QueryError(f"a term can have {LONGEST_TEXT} characters, and one has {len(text)}")
