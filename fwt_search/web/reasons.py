"""Why a photo is a hit of a search, or is not: one line for each of its conditions."""

from collections.abc import Callable, Iterator

from fwt_index.query import And, Execution, Filter, Like, Not, Or, Query, Standing, Term, is_graded, leaves, standings
from fwt_index.records import MATCH_PROBABILITY
from fwt_search.web.cards import Json
from fwt_search.web.chips import chip, is_date

_SOURCES = {
    "writing": "Written in it",
    "name": "In a file, folder or place name",
    "text": "In its text",
    "keyword": "One of its keywords",
    "camera": "Taken with this camera",
    "place": "Taken there",
}
_LACKS = {"text": "found in its text", "writing": "written in it"}
_FILTERS = {
    "date": "Taken then",
    "place": "Taken there",
    "camera": "Taken with this camera",
    "folder": "In this folder",
    "person": "Named in its tags",
    "keyword": "One of its keywords",
    "topic": "Has this topic’s words",
}


def reasons(execution: Execution, doc: int, topic_name: Callable[[int], str]) -> list[Json]:
    by_leaf, lexicon, found = standings(execution, doc), execution.snapshot.lexicon, {}
    for part, excluded in _conditions(execution.query, False):
        # A date holds by its filter, or else by the text.
        readings = sorted(leaves(part, excluded), key=lambda x: (not by_leaf[x].matched, isinstance(x[0], Term)))
        leaf, standing = readings[0][0], by_leaf[readings[0]]
        shown = chip(Not(part) if excluded else part, topic_name)
        reason = standing.reason
        by_pixels = reason is not None and (reason.probability >= MATCH_PROBABILITY or reason.source == "pixels")
        found[shown["query"]] = shown | {
            "key": shown["word"] and lexicon.key(shown["word"]),
            "matched": standing.matched,
            "source": reason and reason.source,
            "probability": standing.score if shown["word"] or is_graded(leaf) else None,
            "seen": standing.matched and by_pixels,
            "account": _account(leaf, standing, excluded),
        }
    return list(found.values())


def _conditions(query: Query, excluded: bool) -> Iterator[tuple[Query, bool]]:
    match query:
        case Not(part):
            yield from _conditions(part, not excluded)
        case And(parts) | Or(parts) if isinstance(query, And) or not is_date(query) or Not in map(type, parts):
            for part in parts:
                yield from _conditions(part, excluded)
        case _:
            yield query, excluded


def _account(leaf: Query, standing: Standing, excluded: bool) -> str:
    source = standing.reason.source if standing.reason else ""
    if source == "correction":
        return f"You said that it is {'' if standing.matched else 'not '}there"
    if standing.matched:
        if isinstance(leaf, Filter):
            return (leaf.value.lower() != "none" and _FILTERS.get(leaf.name)) or "True of this photo"
        return "Looks like that photo" if isinstance(leaf, Like) else _SOURCES.get(source, "Seen in it")
    lack = _LACKS.get(source, "found in it") if isinstance(leaf, Term) else "true of this photo"
    return f"{'Excluded, and not' if excluded else 'Not'} {lack}"
