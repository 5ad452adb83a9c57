"""A word of a query with its role. A sentence's roles are a string of letters, over which rules are patterns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fwt_index.query.parsing.pieces import Piece, PieceKind
from fwt_index.query.tree import Query
from fwt_index.text.languages import Role

CONTENT = "tvwmcg"
"""The roles of the words that say what a photo shows."""
CONDITIONS = "n#"

_OPERATORS: dict[Role, PieceKind] = {Role.MINUS: "-", Role.DENIAL: "denial", Role.OR: "or", Role.STRICT_OR: "OR"}


@dataclass(frozen=True)
class Word:
    """A word, or a phrase that acts as one."""

    role: Role
    text: str
    position: int
    query: Query
    """What it finds by itself."""
    date: Query | None = None
    """What it finds if it is meant as a date: `winter`."""

    @property
    def alone(self) -> Query:
        return self.query | self.date if self.date else self.query

    def as_operator(self) -> Piece:
        return Piece(_OPERATORS[self.role], self.text, self.position)

    def as_atom(self, query: Query) -> Piece:
        return Piece("atom", self.text, self.position, query)


def roles_of(words: Sequence[Word]) -> str:
    return "".join(word.role for word in words)


def split(words: Sequence[Word], separator: str) -> list[Sequence[Word]]:
    """The stretches between the matches of a pattern of roles, without empty ones."""
    edges = [0, *(edge for found in re.finditer(separator, roles_of(words)) for edge in found.span()), len(words)]
    return [words[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]
