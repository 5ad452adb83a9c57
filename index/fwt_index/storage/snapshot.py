"""A library as one commit left it."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import ID_AS_TEXT, PhotoId, file_number, host_id_of, key_of
from fwt_index.records import (
    PROBABILITY_STEPS,
    Docs,
    Floats,
    OwnWord,
    PhotoRecord,
    Root,
    Skipped,
    WordMatches,
    step_probabilities,
)
from fwt_index.storage import hashed
from fwt_index.storage.cache import Cache
from fwt_index.storage.layout import Layout
from fwt_index.storage.sql import STRINGS, Sql, among, below, quote_name
from fwt_index.storage.state import State
from fwt_index.storage.vectors import Vectors
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.segments import OpenSegments, Segment, TextIndex
from fwt_index.text.tokens import tokenize

T = TypeVar("T")

BLOCK = 65_536
"""Docs that are loaded together. Their indices fill 16 bits, which NumPy sorts in linear time."""

_RECORD_COLUMNS = ", ".join(quote_name(field.name) for field in fields(PhotoRecord))


@dataclass(frozen=True)
class StoredPhoto:
    """A photo as the catalog has it."""

    record: PhotoRecord
    doc: int
    picture: int
    generation: int


@dataclass(frozen=True)
class Snapshot:
    """Usable only inside `Store.reading`. Arrays over docs have an element for every doc, replaced or not."""

    sql: Sql
    state: State
    layout: Layout
    cache: Cache
    cross_commit_cache: Cache
    opened: OpenSegments

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for each commit."""
        return self.cache.computed(key, compute)

    def _cached_for_model(self, key: str, compute: Callable[[], T]) -> T:
        return self.cross_commit_cache.computed((key, self.state.generation), compute)

    def block_cache(self, start: int) -> Cache:
        """What is known of a block outlasts the commit, unless docs are still being added to it."""
        return self.cross_commit_cache if start + BLOCK <= self.state.next_doc else self.cache

    def cached_block(self, key: Hashable, start: int, load: Callable[[int, int], T]) -> T:
        """`load` is given the first doc and the one after the last."""
        stop = min(start + BLOCK, self.state.next_doc)
        return self.block_cache(start).computed((key, start), lambda: load(start, stop))

    def column(self, expression: str, dtype: type[np.generic], missing: int = 0) -> NDArray[Any]:
        """(docs,): an expression over the table `photos`."""

        def load() -> NDArray[Any]:
            docs, values = self.sql.arrays(f"SELECT doc, coalesce({expression}, {missing}) AS value FROM photos")
            column = np.full(self.state.next_doc, missing, dtype)
            column[docs] = values
            return column

        return self.cached(("column", expression), load)

    def mask(self, docs: Docs) -> NDArray[np.bool_]:
        """(docs,): true for the docs that are listed."""
        mask = np.zeros(self.state.next_doc, bool)
        mask[docs] = True
        return mask

    @property
    def ids(self) -> NDArray[np.int32]:
        """(docs,): 0 for a doc that has been replaced or removed."""
        return self.column("id", np.int32)

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.cached("present", lambda: self.ids > 0)

    @property
    def lexicon(self) -> Lexicon:
        """The model's, with the user's own words."""

        def load() -> Lexicon:
            known = self.model_lexicon
            own = [x.word for x in self._own_rows if x.is_new or not known.word(tokenize(x.word))]
            return known.with_own(own) if own else known

        return self.cached("own lexicon", load)

    @property
    def own_words(self) -> dict[str, OwnWord]:
        """By the term's key."""
        return self.cached("own words", lambda: {self.lexicon.key(x.word): x for x in self._own_rows})

    @property
    def _own_rows(self) -> list[OwnWord]:
        query = "SELECT * EXCLUDE (weights) FROM own_words ORDER BY word"
        return self.cached("own rows", lambda: [OwnWord(*row) for row in self.sql.rows(query)])

    def is_scored(self, word: OwnWord) -> bool:
        """Whether its postings have caught up with the photos and the model."""
        return (word.generation, word.scored) == (self.state.generation, self.state.next_doc)

    def own_postings(self, word: OwnWord) -> tuple[Docs, Floats]:
        """A probability under the floor reads 0, and is listed only where it hides the model's."""
        docs, steps = self.sql.arrays("SELECT doc, probability FROM own_postings WHERE word = ?", word.word)
        return docs, step_probabilities(steps)

    @property
    def model_lexicon(self) -> Lexicon:
        def load() -> Lexicon:
            rows = self.sql.rows("FROM lexicon")
            return Lexicon(**json.loads(rows[0][0])) if rows else Lexicon()

        return self._cached_for_model("lexicon", load)

    @property
    def text(self) -> TextIndex:
        def load() -> TextIndex:
            segments = [Segment(*row) for row in self.sql.rows("FROM text_segments ORDER BY start")]
            self.opened.close(keep=segments)
            return TextIndex(segments, self.opened)

        return self.cached("text", load)

    @property
    def vectors(self) -> Vectors:
        def load() -> Vectors:
            model, generation = self.state.model, self.state.generation
            assert model is not None, "a library with photos has a model"
            rows = self.column(f"if(generation = {generation}, picture, NULL)", np.int32, missing=-1)
            count = int(rows.max(initial=-1)) + 1
            codes, summaries = self.layout.codes(model), self.layout.summaries(model, generation)
            quota = self.sql.value("SELECT current_setting('threads')")
            return Vectors(generation, rows, codes.map(count), summaries.map(count), codes, codes.identity(), quota)

        return self.cached("vectors", load)

    @property
    def outdated(self) -> int:
        """How many photos still have an earlier model's annotations."""
        query = f"SELECT count(*) FROM photos WHERE generation < {self.state.generation}"
        return self.cached("outdated", lambda: int(self.sql.value(query)))

    @property
    def undecodable(self) -> list[PhotoId]:
        """The photos without files that have no code for the present model."""
        query = """SELECT key FROM photos JOIN pictures USING (picture)
                   WHERE key IS NOT NULL AND code_identity IS DISTINCT FROM ? ORDER BY id"""
        if self.state.model is None or not self.outdated:
            return []
        identity = self.state.model.code_identity
        return self.cached("undecodable", lambda: [host_id_of(key) for (key,) in self.sql.rows(query, identity)])

    def count(self, folder: str | None = None) -> int:
        return int(self.sql.value(f"SELECT count(*) FROM photos WHERE {below([folder]) if folder else 'true'}"))

    def roots(self) -> list[Root]:
        return [Root(*row) for row in self.sql.rows("FROM roots ORDER BY path")]

    def skipped(self) -> list[Skipped]:
        return [Skipped(*row) for row in self.sql.rows("FROM skipped ORDER BY path")]

    def problems(self) -> list[Skipped]:
        query = f"SELECT coalesce(path, {ID_AS_TEXT}), unnest(problems) FROM photos WHERE len(problems) > 0 ORDER BY 1"
        return [Skipped(*row) for row in self.sql.rows(query)]

    def photos(self, condition: str, *parameters: Any) -> list[StoredPhoto]:
        query = f"SELECT doc, picture, generation, {_RECORD_COLUMNS} FROM photos WHERE {condition} ORDER BY doc"
        return [StoredPhoto(PhotoRecord(*row[3:]), *row[:3]) for row in self.sql.rows(query, *parameters)]

    def with_ids(self, ids: Sequence[PhotoId]) -> dict[PhotoId, StoredPhoto]:
        numbers = [number for number in map(file_number, ids) if number]
        keys = [key_of(given) for given in ids if not file_number(given)]
        files = self.photos(f"key IS NULL AND {among('id', numbers)}") if numbers else []
        return {photo.record.photo_id: photo for photo in (*files, *self.with_keys(keys))}

    def with_keys(self, keys: list[str]) -> list[StoredPhoto]:
        chosen = keys and hashed.KEY.among(self, self.state.next_doc, keys)
        return self.photos(chosen, keys) if chosen else []

    def pictures(self, fingerprints: Iterable[bytes]) -> dict[bytes, tuple[int, str | None]]:
        """For each fingerprint that is known: its picture, and the identity of its stored code."""
        wanted = [fingerprint.hex() for fingerprint in fingerprints]
        if not (chosen := hashed.FINGERPRINT.among(self, self.state.next_picture, wanted)):
            return {}
        rows = self.sql.rows(f"SELECT fingerprint, picture, code_identity FROM pictures WHERE {chosen}", wanted)
        return {fingerprint: (picture, identity) for fingerprint, picture, identity in rows}

    def fingerprints(self, pictures: Iterable[int]) -> dict[int, bytes]:
        return dict(self.sql.rows(f"SELECT picture, fingerprint FROM pictures WHERE {among('picture', pictures)}"))

    def supplied_texts(self, paths: Sequence[str]) -> dict[str, str]:
        return dict(self.sql.rows(f"FROM supplied_texts WHERE path IN {STRINGS}", list(paths)))

    @property
    def word_ids(self) -> dict[str, int]:
        """The present model's vocabulary, in its order."""
        query = "SELECT word, id FROM words WHERE place IS NOT NULL ORDER BY place"
        return self._cached_for_model("word ids", lambda: dict(self.sql.rows(query)))

    def word_matches(self, words: Iterable[str], *, seen: bool) -> WordMatches:
        return self.text.with_words([self.word_ids[word] for word in words if word in self.word_ids], seen=seen)

    def annotations(self, doc: int) -> dict[str, float]:
        """A doc's words from the floor up, the likeliest first."""
        query = f"SELECT word, fused / {PROBABILITY_STEPS} FROM word_postings WHERE doc = {doc} ORDER BY 2 DESC, word"
        return dict(self.sql.rows(query))

    def corrections(self, term: str) -> list[tuple[int, bool]]:
        """The docs for which the user has decided whether they show the term."""
        return self.all_corrections.get(self.lexicon.key(term), [])

    @property
    def all_corrections(self) -> dict[str, list[tuple[int, bool]]]:
        """By the term's key."""

        def load() -> dict[str, list[tuple[int, bool]]]:
            by_term = defaultdict(list)
            if self.sql.value("SELECT count(*) FROM corrections"):
                joined = "corrections JOIN pictures USING (fingerprint) JOIN photos USING (picture)"
                for corrected, doc, present in self.sql.rows(f"SELECT term, doc, present FROM {joined}"):
                    by_term[self.lexicon.key(corrected)].append((doc, present))
            return by_term

        return self.cached("corrections", load)
