"""The questions that the page asks. Each method of `Api` answers one, as a thin layer over `Library`."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import cast

import anyio
from cachetools import TTLCache
from joblib import cpu_count

from fwt_index.ids import PhotoId
from fwt_index.query import Filter, Like, Not, ParsedQuery, Query, Reason, Sort, Term, all_of, terms
from fwt_search.base.errors import InputError
from fwt_search.base.reports import Topic
from fwt_search.library.library import Library, read_query
from fwt_search.library.results import Results
from fwt_search.web import chips
from fwt_search.web.cards import Card, Json, cards_of, handle_of, id_of, lexicon_of, library_version, named_cards
from fwt_search.web.details import details
from fwt_search.web.pictures import GRID_HEIGHT, LARGE_SIDE, ThumbnailCache, picture, side_for

Parameters = Mapping[str, str]

_LARGEST_PAGE = 2000
_MOST_FACETS = 40
_TOPIC_EXAMPLES = 3
_STRICTNESS = range(20, 81)
"""In percent. Beyond these, one of the two thresholds would be under the postings' floor, and scan every photo."""


class Api:
    def __init__(self, library: Library, thumbnails: ThumbnailCache) -> None:
        self._library = library
        self._thumbnails = thumbnails
        self._decoders = anyio.CapacityLimiter(cpu_count())
        self._recent_cards: TTLCache[str, Card] = TTLCache(2 * _LARGEST_PAGE, ttl=2)
        """The photos of the latest answers, so that the burst of thumbnails after each need not ask the catalog."""
        self._lock = threading.Lock()

    def state(self, asked: Parameters) -> Json:
        return {"version": library_version(self._library)}

    def search(self, asked: Parameters) -> Json:
        version = library_version(self._library)  # First, so that a commit in between is not taken as seen.
        lexicon = lexicon_of(self._library)
        read = self._reading(asked)
        query = read.query
        limit = _number(asked, "limit", 120, range(_LARGEST_PAGE + 1))
        results = self._search(asked, query, limit=limit, offset=_number(asked, "offset", 0, range(2**31)))
        cards = self._cards([hit.id for hit in results])
        return {
            "version": version,
            "total": results.total,
            "chips": [self._chip(part) for part in chips.parts_of(query)],
            "terms": [chips.chip(term) | {"key": lexicon.key(term.text)} for term, _ in dict.fromkeys(terms(query))],
            "notes": read.notes + results.notes,
            "suggestion": results.suggestion and str(chips.with_likes(results.suggestion, handle_of)),
            "photos": [
                cards[hit.id] | {"score": hit.score, "reasons": list(map(_reason_json, hit.reasons))}
                for hit in results
                if hit.id in cards
            ],
        }

    def refinements(self, asked: Parameters) -> Json:
        """The words that would split the results, and how many photos each exclusion alone keeps out."""
        query = self._reading(asked).query
        results = self._search(asked, query, facets=True)
        assert results.facets is not None
        splitting = [(word, count) for word, count in results.facets.words.items() if count < results.total]
        parts = chips.parts_of(query)
        left_out = {
            part: self._search(asked, all_of(*(one for one in parts if one != part), part.part)).total
            for part in parts
            if isinstance(part, Not)
        }
        return {
            "words": [
                {"word": word, "query": str(Term(word)), "count": count} for word, count in splitting[:_MOST_FACETS]
            ],
            "left_out": [{"chip": self._chip(part), "count": count} for part, count in left_out.items() if count],
        }

    def completions(self, asked: Parameters) -> list[Json]:
        return chips.completions(self._library, asked.get("text", ""))

    def topics(self, asked: Parameters) -> list[Json]:
        topics = self._library.topics()
        cards = self._cards([example for topic in topics for example in topic.examples[:_TOPIC_EXAMPLES]])
        return [
            {
                "label": _topic_label(topic),
                "query": str(Filter("topic", str(topic.number))),
                "count": topic.photos,
                "examples": [cards[example] for example in topic.examples[:_TOPIC_EXAMPLES] if example in cards],
            }
            for topic in topics
        ]

    def photo(self, asked: Parameters) -> Json:
        return details(self._library, self._card(asked))

    def region(self, asked: Parameters) -> Json:
        location = self._library.locate(self._card(asked).reference, asked.get("word", ""))
        return {"point": location.point, "mask": location.mask.astype(int).tolist()}

    def contributions(self, asked: Parameters) -> Json | None:
        parts = self._library.explain(self._card(asked).reference, asked.get("word", ""))
        return None if parts is None else asdict(parts)

    async def image(self, asked: Parameters) -> tuple[Card, bytes]:
        """Decoding has threads of its own, so that a search never queues behind it."""
        with self._lock:
            recent = self._recent_cards.get(asked.get("photo", ""))
        card = recent or await anyio.to_thread.run_sync(self._card, asked)
        if asked.get("size") == "large":
            return card, await anyio.to_thread.run_sync(picture, self._library, card, LARGE_SIDE)
        cached = self._thumbnails.get(card)
        return card, cached or await anyio.to_thread.run_sync(self._new_thumbnail, card, limiter=self._decoders)

    def _new_thumbnail(self, card: Card) -> bytes:
        jpeg = picture(self._library, card, side_for(card, GRID_HEIGHT))
        if card.record.path is not None:  # The library keeps those of the others, and deletes them with their photos.
            self._thumbnails.put(card, jpeg)
        return jpeg

    def _reading(self, asked: Parameters) -> ParsedQuery:
        return read_query(self._library, text) if (text := asked.get("q", "").strip()) else ParsedQuery(all_of())

    def _search(
        self, asked: Parameters, query: Query, *, limit: int = 0, offset: int = 0, facets: bool = False
    ) -> Results:
        """To be strict is to want more proof of what is included, and less of what is excluded."""
        strictness = _number(asked, "strictness", 50, _STRICTNESS)
        return self._library.search(
            chips.with_likes(query, id_of),
            limit=limit,
            offset=offset,
            threshold=strictness / 100,
            exclude_threshold=(100 - strictness) / 100,
            sort=cast(Sort, asked.get("sort", "score")),
            explain=True,
            facets=facets,
            read_files=False,
        )

    def _chip(self, part: Query) -> Json:
        """A topic is shown by its words, and a likeness by its photo."""
        chip = chips.chip(part)
        match part.part if isinstance(part, Not) else part:
            case Filter("topic", number):
                labels = (_topic_label(topic) for topic in self._library.topics() if topic.number == int(number))
                return chip | {"label": f"topic: {next(labels, number)}"}
            case Like(handle):
                return chip | {"label": "like", "photo": self._card({"photo": handle}).as_json()}
        return chip

    def _card(self, asked: Parameters) -> Card:
        return named_cards(self._library, [asked.get("photo", "")])[0]

    def _cards(self, ids: Sequence[PhotoId]) -> dict[PhotoId, Json]:
        cards = cards_of(self._library, ids)
        with self._lock:
            self._recent_cards.update({handle_of(photo_id): card for photo_id, card in cards.items()})
        return {photo_id: card.as_json() for photo_id, card in cards.items()}


def _reason_json(reason: Reason) -> Json:
    """Without its term, which is the same for every hit."""
    return {name: value for name, value in vars(reason).items() if name != "term"}


def _topic_label(topic: Topic) -> str:
    return ", ".join(list(topic.words)[:2]) or f"topic {topic.number}"


def _number(asked: Parameters, name: str, default: int, allowed: range) -> int:
    text = asked.get(name, str(default))
    if not (text.isdecimal() and len(text) < 12 and int(text) in allowed):
        raise InputError(f"{name} is a whole number from {allowed[0]} to {allowed[-1]}, not {text!r}")
    return int(text)
