"""Refusing an absurd query that a program has put together, before anything recurses into it."""

from fwt_index.errors import QueryError
from fwt_index.query.tree import And, Filter, Not, Or, Query, Term

MOST_PARTS = 5_000
MOST_LEVELS = 100
LONGEST_TEXT = 2_000


def check_size(query: Query) -> None:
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
