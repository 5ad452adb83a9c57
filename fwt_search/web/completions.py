"""What could finish the text that is being typed, counted within the search that it will join."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter

from fwt_index.query import And, Execution, Tally, Term, count_words, terms
from fwt_index.records import MATCH_PROBABILITY
from fwt_index.text import ENGLISH, Lexicon, tokenize
from fwt_search.base.errors import QueryError
from fwt_search.library.library import read_query
from fwt_search.web.cards import Json, lexicon_of
from fwt_search.web.chips import is_text
from fwt_search.web.filters import Filters
from fwt_search.web.searches import Search

_MOST = 8
_MOST_FILTERS = 4
_LONGEST_PHRASE = 3
_DENIAL = re.compile(rf"(?<![^\s(])(?:{'|'.join(ENGLISH.denials.split())})\s+(?:(?:an?|any|the)\s+)?$", re.IGNORECASE)
_START = re.compile(r"(?<![^\s(])(-?)(?:(place|folder|camera|person|date|is|type):(?=[\w' -]*$)|(?=\w[\w' -]*$))")
_GROUPS = {"is": "kind", "type": "kind"}


def completions(search: Search, text: str) -> list[Json]:
    """If nothing in the search finishes the text, what would do so as a new search."""
    if text.count('"') % 2:
        return []
    found = _within(search, text)
    if not found and search.parts:
        found = [one | {"alone": True} for one in _within(replace(search, parts=()), text) if not one["excluded"]]
    return found


def _within(search: Search, text: str) -> list[Json]:
    found: dict[tuple[str, str], Json] = {}
    # The last words may be the start of one phrase: `hot d`.
    for piece in list(_START.finditer(text))[-_LONGEST_PHRASE:]:
        before, start = text[: piece.start()], text[piece.end() :]
        plain = _DENIAL.sub("", before)
        excluded = bool(piece[1]) or plain != before
        narrowed = _narrowed(search, plain)
        threshold = MATCH_PROBABILITY if excluded else search.options.threshold
        for one in (narrowed or replace(search, parts=())).examine(partial(_endings, start, piece[2], threshold)):
            forms = {"query": before + piece[1] + one["query"], "opposite": plain + "-" * (not excluded) + one["query"]}
            facts = {"count": one["count"] if narrowed else None, "excluded": excluded, "alone": False}
            found.setdefault((one["kind"], one["query"]), one | forms | facts)
    return list(found.values())[:_MOST]


def _narrowed(search: Search, typed: str) -> Search | None:
    """With what has been typed before the last word. None if that is a sentence or a choice, which has no count yet."""
    if not typed.strip():
        return search
    lexicon = lexicon_of(search.library)
    thing = Term(next(iter(lexicon.forms), "thing"))  # Any will tell whether the next one stands by itself.
    try:
        read = read_query(search.library, f"{typed}{thing}").query
    except QueryError:
        return None
    *before, last = read.parts if isinstance(read, And) else (read,)
    is_list = last == thing and all(is_text(term) or lexicon.knows(term.text) for term, _ in terms(read))
    return replace(search, parts=(*search.parts, *before)) if is_list else None


def _endings(start: str, field: str | None, threshold: float, execution: Execution) -> list[Json]:
    snapshot, docs = execution.snapshot, execution.matching()
    groups = Filters(Tally(snapshot, docs), start).groups
    if field:
        kind = _GROUPS.get(field, field)
        return [choice | {"kind": kind} for choice in groups[kind]() if choice["query"].startswith(field)]
    filters = [choice | {"kind": kind} for kind, choices in groups.items() if len(start) > 1 for choice in choices()]
    filters = sorted(filters, key=itemgetter("count"), reverse=True)[:_MOST_FILTERS]
    words = list(_words(snapshot.lexicon, count_words(snapshot, docs, threshold), start))
    return words[: _MOST - len(filters)] + filters


def _words(lexicon: Lexicon, counts: dict[str, int], start: str) -> Iterator[Json]:
    """The word that has been typed in full, those that start so, and then those with a synonym or plural that does."""
    typed = " ".join(tokenize(start))
    exact = [word for word in [lexicon.key(start)] if word in counts]
    begun = [word for word in counts if f" {typed}" in f" {word.lower()}".replace("-", " ")]
    forms = {word for form, word in (*lexicon.forms.items(), *lexicon.own.items()) if form.startswith(typed)}
    for word in dict.fromkeys([*exact, *begun, *(word for word in counts if word in forms)]):
        yield {"label": word, "query": str(Term(word)), "count": counts[word], "kind": "word"}
