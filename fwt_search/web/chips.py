"""A query in the pieces that the page shows, and completions of what is being typed. The page never parses."""

import re
from collections.abc import Callable
from typing import Any

from fwt_index.ids import PhotoId
from fwt_index.query import And, Filter, Like, Not, Or, Query, Term
from fwt_index.text import ENGLISH
from fwt_search.library.library import Library
from fwt_search.web.cards import Json

_MOST_COMPLETIONS = 8
_LONGEST_PHRASE = 3
_DENIAL = re.compile(rf"(?<![^\s(])(?:{'|'.join(ENGLISH.denials.split())})\s+(?:(?:an?|any|the)\s+)?$", re.IGNORECASE)


def parts_of(query: Query) -> tuple[Query, ...]:
    return query.parts if isinstance(query, And) else (query,)


def with_likes(query: Query, change: Callable[[Any], PhotoId]) -> Query:
    """With the photo of each `like:` changed. The page writes handles there, as the language has no integer ids."""
    match query:
        case Like(photo):
            return Like(change(photo))
        case Not(part):
            return Not(with_likes(part, change))
        case And(parts) | Or(parts):
            return type(query)(tuple(with_likes(part, change) for part in parts))
    return query


def opposite(part: Query) -> Query:
    return part.part if isinstance(part, Not) else Not(part)


def chip(part: Query) -> Json:
    excluded = isinstance(part, Not)
    bare = opposite(part) if excluded else part
    return {
        "query": _written(part),
        "opposite": _written(opposite(part)),
        "label": _label(bare),
        "word": _word(bare),
        "excluded": excluded,
    }


def completions(library: Library, text: str) -> list[Json]:
    """The library's words that finish the end of the text, with the whole text as each would make it."""
    if text.count('"') % 2:
        return []
    found: dict[str, Json] = {}
    # The last words may be the start of one phrase: `hot d`.
    for piece in list(re.finditer(r"(?<![^\s(])(-?)(?=\w[\w' -]*$)", text))[-_LONGEST_PHRASE:]:
        before, start = text[: piece.start()], text[piece.end() :]
        plain = _DENIAL.sub("", before)
        excluded = bool(piece[1]) or plain != before
        for word, count in library.words(start, limit=_MOST_COMPLETIONS):
            term = Term(word)
            forms = {"query": f"{before}{piece[1]}{term}", "opposite": f"{plain}{term if excluded else ~term}"}
            found.setdefault(word, {"word": word, "count": count, "excluded": excluded} | forms)
    return list(found.values())[:_MOST_COMPLETIONS]


def _written(part: Query) -> str:
    return f"({part})" if isinstance(part, Or) else str(part)


def _word(part: Query) -> str | None:
    """What can be looked for in a picture, and taught."""
    return part.text if isinstance(part, Term) and part.scope != "text" and not part.prefix else None


def _label(part: Query) -> str:
    match part:
        case Term(text, "any" | "about", False):
            return text
        case Filter(name, value):
            return f"{name}: {value}"
        case Or(parts) if all(isinstance(one, Term) for one in parts):
            return " or ".join(map(_label, parts))
    return str(part)
