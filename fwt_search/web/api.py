"""The read-only calls, for the page and for other programs. Each method of `Api` answers one. See `openapi.py`."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache

import anyio
from cachetools import TTLCache
from joblib import cpu_count

from fwt_index.ids import PhotoId
from fwt_index.query import Execution, Like, Not, Query, Term, all_of, count_words, position_of
from fwt_index.records import MATCH_PROBABILITY
from fwt_index.storage import Snapshot
from fwt_search.base.errors import InputError
from fwt_search.base.lookup import find
from fwt_search.library.library import Library, indexing_step, snapshot_of
from fwt_search.web import chips
from fwt_search.web.cards import Card, Json, at_frame, cards_of, handle_of, id_of, library_version, named_cards
from fwt_search.web.completions import completions
from fwt_search.web.details import details, writing
from fwt_search.web.filters import filter_counts
from fwt_search.web.moments import moments
from fwt_search.web.pictures import GRID_HEIGHT, ThumbnailCache, large_side, picture, side_for
from fwt_search.web.reasons import reasons
from fwt_search.web.searches import NUMBERS, Parameters, Search, is_ranked, number
from fwt_search.web.teaching import taught

Advise = Callable[[str], str]
"""Makes the commands that a message names fit to be pasted."""

_MOST_WORDS = 40
_TOPIC_EXAMPLES = 3
_NAMING_SHARE = 0.7
"""A topic's second word is shown if so many of its photos have it."""


class Api:
    def __init__(self, library: Library, thumbnails: ThumbnailCache, advise: Advise) -> None:
        self._library = library
        self._thumbnails = thumbnails
        self._advise = advise
        self._decoders = anyio.CapacityLimiter(cpu_count())
        self._large_decoders = anyio.CapacityLimiter(2)
        self._recent_cards: TTLCache[str, Card] = TTLCache(2 * NUMBERS["limit"][1].stop, ttl=2)
        """The photos of the latest answers, so that the burst of thumbnails after each need not ask the catalog."""
        self._lock = threading.Lock()

    def state(self, asked: Parameters) -> Json:
        step = indexing_step(self._library)
        return {
            "version": library_version(self._library),
            "library": str(self._library.path),
            "index_command": self._advise("`fwt-search index FOLDER`").strip("`"),
            "indexing": step and asdict(step),
        }

    def search(self, asked: Parameters) -> Json:
        version = library_version(self._library)  # First, so that a commit in between is not taken as seen.
        search = Search.of(self._library, asked)
        limit, offset, options = number(asked, "limit"), number(asked, "offset"), search.options
        if "around" in asked:
            offset = search.examine(lambda execution: _offset_around(execution, id_of(asked["around"]), offset, limit))
        results = self._library.search(
            search.query, limit=limit, offset=offset, threshold=options.threshold, sort=options.sort, read_files=False
        )
        cards = self._cards([hit.id for hit in results])
        return {
            "version": version,
            "query": str(all_of(*search.parts)),
            "total": results.total,
            "videos": results.videos,
            "offset": offset,
            "sort": options.sort,
            "ranked": is_ranked(search.parts),
            "has_threshold": search.has_threshold,
            "chips": list(map(self._chip, search.parts)),
            "notes": list(map(self._advise, search.notes + results.notes)),
            "suggestion": results.suggestion and str(chips.with_likes(results.suggestion, handle_of)),
            "photos": [
                cards[x.id] | {"score": x.score, "frame": x.frame, "time": x.time} for x in results if x.id in cards
            ],
        }

    def refinements(self, asked: Parameters) -> Json:
        search = Search.of(self._library, asked)

        def words(execution: Execution) -> tuple[int, list[Json]]:
            docs = execution.matching()
            count = cache(lambda threshold: count_words(execution.snapshot, docs, threshold))
            required, excluded = count(search.options.threshold), count(MATCH_PROBABILITY)
            splitting = [word for word, photos in required.items() if photos < len(docs) and word in excluded]
            return len(docs), [
                {"label": word, "query": str(Term(word)), "count": required[word], "excludes": excluded[word]}
                for word in splitting[:_MOST_WORDS]
            ]

        total, found = search.examine(words)
        left_out = {part: len(search.without(part).docs()) - total for part in search.parts if isinstance(part, Not)}
        return {
            "words": found,
            "left_out": [{"chip": self._chip(part), "count": count} for part, count in left_out.items() if count > 0],
        }

    def filters(self, asked: Parameters) -> Json:
        return filter_counts(Search.of(self._library, asked))

    def completions(self, asked: Parameters) -> list[Json]:
        return completions(Search.of(self._library, asked), asked.get("text", ""))

    def topics(self, asked: Parameters) -> list[Json]:
        topics = self._library.topics()
        cards = self._cards([example for topic in topics for example in topic.examples[:_TOPIC_EXAMPLES]])
        return [
            {
                "label": ", ".join(word for word, share in list(topic.words.items())[:2] if share >= _NAMING_SHARE),
                "query": f"topic:{topic.number}",
                "count": topic.photos,
                "examples": [cards[example] for example in topic.examples[:_TOPIC_EXAMPLES] if example in cards],
            }
            for topic in topics
        ]

    def taught(self, asked: Parameters) -> list[Json]:
        return taught(self._library)

    def photo(self, asked: Parameters) -> Json:
        card, search = self.card(asked), Search.of(self._library, asked)

        def explain(execution: Execution) -> Json:
            stored = find(execution.snapshot, card.reference)
            found = reasons(execution, stored.doc, _topic_namer(execution.snapshot)) if search.parts else []
            return {"reasons": list(found), "writing": writing(execution, stored)} | moments(execution, stored)

        return details(self._library, card) | search.examine(explain)

    def region(self, asked: Parameters) -> Json:
        location = self._library.locate(self.card(asked).reference, asked.get("word", ""))
        frame = None if location.time is None and location.page is None else location.frame
        return {"point": location.point, "mask": location.mask.astype(int).tolist(), "frame": frame}

    def contributions(self, asked: Parameters) -> Json | None:
        parts = self._library.explain(self.card(asked).reference, asked.get("word", ""))
        return None if parts is None else asdict(parts)

    async def image(self, asked: Parameters) -> tuple[Card, bytes]:
        """Decoding has threads of its own, so that a search never queues behind it."""
        if (size := asked.get("size", "small")) not in ("small", "large", "full"):
            raise InputError(f"size is small, large or full, not {size!r}")
        with self._lock:
            recent = self._recent_cards.get(asked.get("photo", ""))
        card = recent or await anyio.to_thread.run_sync(self.card, asked)
        if (frame := number(asked, "frame")) or "frame" in asked or card.record.duration is not None:
            card = await anyio.to_thread.run_sync(at_frame, self._library, card, frame)
        if size != "small":
            side = large_side(card, is_full=size == "full")
            return card, await anyio.to_thread.run_sync(
                picture, self._library, card, side, limiter=self._large_decoders
            )
        cached = self._thumbnails.get(card)
        return card, cached or await anyio.to_thread.run_sync(self._new_thumbnail, card, limiter=self._decoders)

    def card(self, asked: Parameters) -> Card:
        return named_cards(self._library, [asked.get("photo", "")])[0]

    def _new_thumbnail(self, card: Card) -> bytes:
        jpeg = picture(self._library, card, side_for(card, GRID_HEIGHT))
        if card.record.path is not None:  # The library keeps those of the others, and deletes them with their photos.
            self._thumbnails.put(card, jpeg)
        return jpeg

    def _chip(self, part: Query) -> Json:
        """A likeness is shown by its photo."""
        with snapshot_of(self._library) as snapshot:
            chip = chips.chip(part, _topic_namer(snapshot))
        like = chips.bare(part)
        return chip | {"photo": self.card({"photo": like.photo}).as_json() if isinstance(like, Like) else None}

    def _cards(self, ids: Sequence[PhotoId]) -> dict[PhotoId, Json]:
        cards = cards_of(self._library, ids)
        with self._lock:
            self._recent_cards.update({handle_of(photo_id): card for photo_id, card in cards.items()})
        return {photo_id: card.as_json() for photo_id, card in cards.items()}


def _offset_around(execution: Execution, photo: PhotoId, otherwise: int, limit: int) -> int:
    """That of a page with a third of its hits before the photo, or before the place where it was."""
    stored = execution.snapshot.photos.with_ids([photo]).get(photo)
    position = position_of(execution, stored.doc) if stored else None
    return max((min(otherwise, len(execution.matching())) if position is None else position) - limit // 3, 0)


def _topic_namer(snapshot: Snapshot) -> Callable[[int], str]:
    return lambda number: snapshot.words.spellings.get(number, str(number))
