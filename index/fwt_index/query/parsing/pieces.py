"""A query's text, cut into pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, cast

from fwt_index.errors import QueryError
from fwt_index.query.filters.conditions import FILTERS
from fwt_index.query.tree import Filter, Like, Query, Scope, Term
from fwt_index.text.tokens import tokenize

PUNCTUATION = ",;!?"

_SCOPES = ("about", "seen", "text", "noted", "written")
_FIELDS = (*_SCOPES, "like", *FILTERS)
_PIECE = re.compile(
    rf"""(?P<sign>[-()]) | (?P<minus>[!–—](?=[\w"(])) | (?P<bar>(?<!\S)\|\|?(?=\s+\S))
      | (?: (?P<field>[A-Za-z]+):(?!//) | (?P<spaced>(?i:{"|".join(_FIELDS)})):\s+(?!-|(?:AND|OR|NOT)\b) )?
        (?: "(?P<quoted>[^"]*)(?P<closed>")?(?P<star>\*)? | (?P<word>[^\s()"]+) )""",
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans("“”„−", '"""-')
_SINGLE_QUOTED = re.compile(r""""[^"]*"|(?<![^\s(])(-?(?:[A-Za-z]+:)?)['‘]([^'’"]+)['’](?![^\s),])""")

PieceKind = Literal["word", "atom", "(", ")", "-", "denial", "AND", "NOT", "OR", "or"]


@dataclass(frozen=True)
class Piece:
    kind: PieceKind
    text: str
    position: int
    query: Query | None = None


def plain(text: str) -> str:
    """With one kind of quote, and as long as before."""
    text = re.sub(r"\b(\d{4}) [-–] (\d{4})\b", r"\1-\2  ", text)
    if text.isupper() and re.search(r"\b(?:NO|WITHOUT|BETWEEN)\b", text):  # Caps lock, so `AND` is no operator.
        text = re.sub(r"\b(?:AND|OR)\b", lambda x: x[0].lower(), text)
    return _SINGLE_QUOTED.sub(lambda x: f'{x[1]}"{x[2]}"' if x[2] else x[0], text.translate(_TYPOGRAPHY))


def error_at(text: str, position: int, problem: str) -> QueryError:
    before = "…" * (position > 30) + text[max(position - 30, 0) : position]
    after = text[position : position + 30] + "…" * (len(text) > position + 30)
    return QueryError(" ".join(f"{problem}, at character {position + 1}: {before}▶{after}".split()))


def split(text: str) -> Iterator[Piece]:
    for piece in _PIECE.finditer(text):
        try:
            if piece["sign"] == "-" and not text[piece.end() : piece.end() + 1].strip():
                raise QueryError("put '-' right before the word to exclude")
            if piece["sign"] or piece["minus"]:
                yield Piece(cast(PieceKind, piece["sign"] or "-"), piece[0], piece.start())
            elif piece["bar"]:
                yield Piece("OR", "OR", piece.start())
            elif piece[0] in ("AND", "OR", "NOT"):
                yield Piece(cast(PieceKind, piece[0]), piece[0], piece.start())
            elif (atom := _atom(piece)) is not None:
                yield Piece("atom", piece[0], piece.start(), atom)
            elif tokenize(piece[0]) or text[piece.start() - 1 : piece.end() + 1] == " & ":
                yield Piece("word", piece[0], piece.start())
            elif piece[0] == text.strip() or text[: piece.start()].endswith("-"):  # Elsewhere it is punctuation.
                yield Piece("atom", piece[0], piece.start(), Term(piece[0]))
        except QueryError as error:
            raise error_at(text, piece.start(), str(error)) from None


def _atom(piece: re.Match[str]) -> Query | None:
    """A filter, or a term that is marked as one by quotes, a scope or a star. None for a bare word."""
    field = (piece["field"] or piece["spaced"] or "").lower()
    quoted = piece["quoted"] is not None
    value = piece["quoted"] if quoted else piece["word"]
    if quoted and not piece["closed"]:
        raise QueryError("this quote is never closed")
    if not quoted and not field and value.endswith(":") and value[:-1].lower() in _FIELDS:
        raise QueryError(f"{value} needs a value")
    if field == "like":
        return Like(value)
    if field in FILTERS:
        return Filter(field, value if quoted else value.removesuffix(","))
    if field and field not in _SCOPES:
        raise QueryError(f"'{field}:' is not one of {', '.join(_FIELDS)}; quote it to search for it")
    prefix = bool(piece["star"]) if quoted else value.endswith("*")
    if not quoted and not value.rstrip("*"):
        raise QueryError("put the start of a word before '*'")
    if field or quoted or prefix:
        return Term(value if quoted else value.rstrip("*"), cast(Scope, field or "any"), prefix)
    return None
