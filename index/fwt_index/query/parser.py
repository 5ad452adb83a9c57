"""The query language, as `docs/queries.md` describes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import parsy

from fwt_index.errors import QueryError
from fwt_index.query.english import understood
from fwt_index.query.pieces import Kind, Piece, error_at, plain, split
from fwt_index.query.tree import FILLERS, NEGATIONS, Not, Query, all_of, any_of
from fwt_index.text.lexicon import Lexicon

LONGEST_QUERY = 2_000
DEEPEST_QUERY = 10
"""Each level takes about 50 of Python's 1,000 frames, and the caller needs some too."""


def parse(text: str, lexicon: Lexicon) -> Query:
    """Raises QueryError, with one line that points at the place."""
    if len(text) > LONGEST_QUERY:
        raise QueryError(f"a query can have {LONGEST_QUERY} characters, and this one has {len(text)}")
    text = plain(text)
    pieces = list(_classify(understood(list(split(text)), lexicon)))
    if not pieces:
        raise QueryError("the query has no word to search for")
    _check_nesting(text, pieces)
    try:
        return cast(Query, _GRAMMAR.parse(pieces))
    except parsy.ParseError as error:
        if error.index:
            before = pieces[error.index - 1]
            raise error_at(text, before.place, f"expected a word after {before.text!r}") from None
        raise error_at(text, pieces[0].place, f"expected a word before {pieces[0].text!r}") from None


def _classify(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Tell operators from terms among the bare words, and drop the fillers."""
    words = [piece.word for piece in pieces]
    for place, (piece, word) in enumerate(zip(pieces, words, strict=True)):
        if word == "or":
            yield replace(piece, kind="OR" if piece.text == "OR" else "or")
        elif word in NEGATIONS:
            yield replace(piece, kind="-" if word == "not" else "denial")
        elif word not in FILLERS or not _is_spare(pieces, words, place):
            yield replace(piece, kind="atom") if piece.kind == "word" else piece


def _is_spare(pieces: Sequence[Piece], words: Sequence[str], place: int) -> bool:
    """A filler is a term after all where nothing else would be: `-a`, `a OR b`, or `the` alone."""
    if place and pieces[place - 1].kind == "-":
        return False

    def reaches_a_term(places: range, *, through: frozenset[str]) -> bool:
        other = next((other for other in places if words[other] not in through), None)
        return other is not None and words[other] != "or" and pieces[other].kind != ("(" if other < place else ")")

    if reaches_a_term(range(place + 1, len(pieces)), through=FILLERS):
        return True
    before = range(place - 1, -1, -1)
    negated = any(words[other] in NEGATIONS for other in before[:1])
    return not negated and reaches_a_term(before, through=frozenset())


def _check_nesting(text: str, pieces: Sequence[Piece]) -> None:
    opened: list[Piece] = []
    for piece in pieces:
        if piece.kind == "(":
            opened.append(piece)
        elif piece.kind == ")" and not opened:
            raise error_at(text, piece.place, "this ')' closes nothing")
        elif piece.kind == ")":
            opened.pop()
        if len(opened) > DEEPEST_QUERY:
            raise error_at(text, piece.place, f"parentheses can nest {DEEPEST_QUERY} deep")
    if opened:
        raise error_at(text, opened[-1].place, "this '(' is never closed")


def _grammar() -> parsy.Parser:
    def piece(*kinds: Kind) -> parsy.Parser:
        return parsy.test_item(lambda item: item.kind in kinds, kinds[0])

    query = parsy.forward_declaration()
    operand = piece("atom").map(lambda item: item.query) | piece("(") >> query << piece(")")
    # In plain English "no cats or dogs" excludes both.
    denied = piece("denial") >> operand.sep_by(piece("or"), min=1).combine(any_of).map(Not)
    signed = parsy.seq(piece("-").many(), operand | denied).combine(lambda signs, it: Not(it) if len(signs) % 2 else it)
    query.become(signed.sep_by(piece("OR", "or"), min=1).combine(any_of).at_least(1).combine(all_of))
    return query


_GRAMMAR = _grammar()
