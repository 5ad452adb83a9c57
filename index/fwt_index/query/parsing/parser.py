"""The query language, as `docs/queries.md` describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import parsy

from fwt_index.errors import QueryError
from fwt_index.query.parsing.knowledge import Knowledge
from fwt_index.query.parsing.pieces import Piece, PieceKind, error_at, plain, split
from fwt_index.query.parsing.sentences import interpret
from fwt_index.query.tree import Not, Query, all_of, any_of

LONGEST_QUERY = 2_000
DEEPEST_QUERY = 10
"""Each level takes about 50 of Python's 1,000 frames, and the caller needs some too."""


@dataclass(frozen=True)
class ParsedQuery:
    query: Query
    notes: tuple[str, ...] = ()
    """Choices that were made in reading it, to be shown to the user."""


def parse(text: str, knowledge: Knowledge) -> ParsedQuery:
    """Raises QueryError, with one line that points at the fault."""
    if len(text) > LONGEST_QUERY:
        raise QueryError(f"a query can have {LONGEST_QUERY} characters, and this one has {len(text)}")
    text = plain(text)
    notes: list[str] = []
    pieces = list(interpret(list(split(text)), knowledge, notes))
    if not pieces:
        raise QueryError("the query has no word to search for")
    _check_nesting(text, pieces)
    try:
        return ParsedQuery(cast(Query, _GRAMMAR.parse(pieces)), tuple(dict.fromkeys(notes)))
    except parsy.ParseError as error:
        if error.index:
            before = pieces[error.index - 1]
            raise error_at(text, before.position, f"expected a word after {before.text!r}") from None
        raise error_at(text, pieces[0].position, f"expected a word before {pieces[0].text!r}") from None


def _check_nesting(text: str, pieces: Sequence[Piece]) -> None:
    opened: list[Piece] = []
    for piece in pieces:
        if piece.kind == "(":
            opened.append(piece)
        elif piece.kind == ")" and not opened:
            raise error_at(text, piece.position, "this ')' closes nothing")
        elif piece.kind == ")":
            opened.pop()
        if len(opened) > DEEPEST_QUERY:
            raise error_at(text, piece.position, f"parentheses can nest {DEEPEST_QUERY} deep")
    if opened:
        raise error_at(text, opened[-1].position, "this '(' is never closed")


def _grammar() -> parsy.Parser:
    def piece(*kinds: PieceKind) -> parsy.Parser:
        return parsy.test_item(lambda item: item.kind in kinds, kinds[0])

    query = parsy.forward_declaration()
    operand = piece("atom").map(lambda item: item.query) | piece("(") >> query << piece(")")
    # In plain English "no cats or dogs" excludes both.
    denied = piece("denial") >> operand.sep_by(piece("or"), min=1).combine(any_of).map(Not)
    signed = parsy.seq(piece("-").many(), operand | denied).combine(lambda signs, it: Not(it) if len(signs) % 2 else it)
    query.become(signed.sep_by(piece("OR", "or"), min=1).combine(any_of).at_least(1).combine(all_of))
    return query


_GRAMMAR = _grammar()
