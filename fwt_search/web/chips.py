"""A query in the pieces that the page shows. The page never parses."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fwt_index.ids import PhotoId
from fwt_index.query import And, Filter, Like, Not, Or, Query, Term, leaves
from fwt_index.text import Lexicon
from fwt_search.web.cards import Json
from fwt_search.web.wording import filter_words


def distinct_parts(query: Query, lexicon: Lexicon) -> tuple[Query, ...]:
    """The conditions that all have to hold, each once, however it is spelled."""

    def key(part: Query) -> object:
        match part:
            case Not(inner):
                return "not", key(inner)
            case Term(text, "any", False) if lexicon.knows(text):
                return lexicon.key(text)
            case Term(text):
                return replace(part, text=text.lower())
        return part

    distinct: dict[object, Query] = {}
    for part in query.parts if isinstance(query, And) else (query,):
        distinct.setdefault(key(part), part)
    return tuple(distinct.values())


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


def bare(part: Query) -> Query:
    return part.part if isinstance(part, Not) else part


def is_date(part: Query) -> bool:
    """Whether it is what a typed date becomes: `text:2008 OR date:2008`."""
    found = [leaf for leaf, _ in leaves(part)]
    dates = [leaf for leaf in found if isinstance(leaf, Filter) and leaf.name == "date"]
    return bool(dates) and all(leaf in dates or is_text(leaf) for leaf in found)


def is_text(leaf: Query) -> bool:
    return isinstance(leaf, Term) and not leaf.is_visual


def chip(part: Query, topic_name: Callable[[int], str] = str) -> Json:
    excluded = isinstance(part, Not)
    return {
        "query": _grouped(part),
        "opposite": _grouped(bare(part) if excluded else Not(part)),
        "label": label(bare(part), topic_name),
        "signed": label(part, topic_name),
        "word": word_of(bare(part)),
        "excluded": excluded,
    }


def _grouped(part: Query) -> str:
    return f"({part})" if isinstance(part, Or) else str(part)


def word_of(part: Query) -> str | None:
    """What can be looked for in a picture, and taught."""
    return part.text if isinstance(part, Term) and part.is_visual and not part.prefix else None


def label(part: Query, topic_name: Callable[[int], str] = str) -> str:
    """As people would say it."""
    match part:
        case Term(text, scope, prefix):
            said = text + "…" * prefix
            forms = {"written": f"written “{said}”", "seen": f"{said} in the picture"}
            return forms.get(scope, said if part.is_visual else f"text “{said}”")
        case Filter("topic", number):
            return f"topic: {topic_name(int(number))}"
        case Filter(name, value):
            return filter_words(name, value)
        case Not(inner):
            is_thing = (
                not is_date(inner) and isinstance(first := next(leaves(inner))[0], Term) and first.scope != "written"
            )
            return f"{'no' if is_thing else 'not'} {label(inner, topic_name)}"
        case Or(parts):
            labels = [label(one, topic_name) for one in _as_typed(parts)]
            return " or ".join(x for n, x in enumerate(labels) if _gist(x) not in map(_gist, labels[:n]))
        case And(parts):
            return " and ".join(label(one, topic_name) for one in parts)
    return "like"


def _gist(said: str) -> set[str]:
    """`Christmas 2011` is also read as `christmas and 2011`."""
    return set(said.lower().split()) - {"and"}


def _as_typed(choices: tuple[Query, ...]) -> list[Query]:
    """Without the other readings that the parser adds to words that may be a date."""
    dated = [one for one in choices if any(is_date(leaf) for leaf, _ in leaves(one))]
    words = [one for one in choices if one not in dated and not all(is_text(x) for x, _ in leaves(one))]
    if not dated:
        return list(choices)
    said = " ".join(map(label, words)).lower()
    months = {one: " ".join(label(leaf) for leaf, _ in leaves(one) if is_date(leaf)).lower() for one in dated}
    return [*words, *(one for one in dated if months[one] not in said)]
