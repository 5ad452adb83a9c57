"""A model: features, word scores and context, put together."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.npz import digest
from fwt_index.forks import thread_lock
from fwt_index.text import Lexicon, singular
from fwt_search.base import arrays
from fwt_search.base.arrays import Array
from fwt_search.base.cache import cache_folder, cached_bytes
from fwt_search.base.runtime import Session, open_session
from fwt_search.features.interface import Features, Records
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models import region_scorer, rivals
from fwt_search.models.interface import (
    POSTING_FLOOR,
    Annotations,
    Contributions,
    Location,
    PhraseScanner,
    Scanner,
    Table,
    Text,
    Vocabulary,
)
from fwt_search.models.locations import location_of
from fwt_search.models.parts import Context, Inference, Scorer, TagContext, TextEvidence
from fwt_search.models.text_evidence import Meanings, read_text
from fwt_search.models.vocabulary import Hierarchy

if TYPE_CHECKING:
    from PIL.Image import Image

_MINOR_TOPIC = 0.02
_LARGEST_CODE = 16_384
"""In bytes. Of features with larger codes a library keeps only the word scores."""


class Model:
    """Annotates photos with the words of its vocabulary. Any number of threads may use it at once."""

    frequencies: NDArray[np.int64] | None = None
    """(words,): how many training photos had each word."""
    meanings: Meanings | None = None
    """Set by a model that has a text tower."""

    def __init__(self, vocabulary: Vocabulary, features: Features, scorer: Scorer, context: Context) -> None:
        self.vocabulary = vocabulary
        self.features = features
        self.scorer = scorer
        self.context = context
        self._session: Session | None = None
        self._lock = thread_lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """For sending to another process: the parts by value, and no session, lock or cache."""
        parts = (self.vocabulary, self.features, self.scorer, self.context)
        return type(self), parts, {"frequencies": self.frequencies}

    @cached_property
    def identity(self) -> str:
        return self._identity()

    def _identity(self) -> str:
        """For a subclass to build on: `super().identity` would be cached as the subclass's own."""
        return digest((self.features.identity, self.vocabulary, self.scorer, self.context))

    @cached_property
    def code_identity(self) -> str:
        return digest((self.features.identity, self.scorer)) if self._keeps_scores else self.features.identity

    @property
    def code_dtype(self) -> np.dtype[np.void]:
        return np.dtype([("scores", "<f4", (len(self._ids),))]) if self._keeps_scores else self.features.code_dtype

    @cached_property
    def summary_dtype(self) -> np.dtype[np.void]:
        """A search for a tag needs each photo's topics."""
        if not self._tags:
            return np.dtype([("unused", np.uint8)])
        return np.dtype([("topics", "<f2", self.infer(np.zeros(len(self._ids), np.float32)).topics.shape)])

    @property
    def decode_size(self) -> int:
        return self.features.decode_size

    @property
    def quality(self) -> str:
        return self.features.quality if isinstance(self.features, SiglipFeatures) else ""

    def at_quality(self, quality: str) -> Self:
        assert isinstance(self.features, SiglipFeatures)
        changed = copy(self)
        changed.features = self.features.at_quality(quality)
        return changed

    def prepare(self) -> None:
        self.features.prepare()
        self._scorer_session()

    def encode(self, image: Image) -> Records:
        codes = self.features.encode(image)
        return np.array([(self._run_scorer(codes[0])["scores"],)], self.code_dtype) if self._keeps_scores else codes

    def predict(self, vectors: Array) -> Mapping[str, Array]:
        """One bag (regions, dimensions) → `probabilities` (words,) and `topics`. This is what an export holds."""
        inference = self.infer(self.scorer.score(vectors)["scores"])
        return {"probabilities": inference.probabilities, "topics": inference.topics}

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        inference = self.context.infer(scores, text)
        return Inference(self.hierarchy.lift(inference.probabilities), inference.topics)

    def annotate(self, codes: Records, texts: Sequence[Text]) -> Annotations:
        rows, blobs = [], []
        read = lru_cache(1)(self.read)  # A video's frames share their text, which may be long.
        for code, text in zip(codes, texts, strict=True):
            scored = self._score(code)
            if "blobs" in scored:
                blobs.append(scored["blobs"])
            seen = fused = self.infer(scored["scores"])
            if evidence := read(text):
                fused = self.infer(scored["scores"], evidence)
            probabilities = np.maximum(fused.probabilities, seen.probabilities)  # Text is never complete.
            rows.append(
                (
                    seen.probabilities,
                    np.where(probabilities >= POSTING_FLOOR, probabilities, seen.probabilities),
                    np.where(fused.topics >= _MINOR_TOPIC, fused.topics, 0),
                    self._summary(scored, seen),
                )
            )
        pixels, both, topics, summaries = (np.array(column) for column in zip(*rows, strict=True))
        return Annotations(pixels, both, topics, summaries, {"blobs": _blob_table(blobs)} if blobs else {})

    def scanner(self, term: str) -> Scanner | None:
        if (word := self.word_id(term)) is None:
            return self._tag_scanner(term)
        return lambda codes, _: np.array([self.infer(self._score(x)["scores"]).probabilities[word] for x in codes])

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        if (word := self.word_id(term)) is None:
            return None
        alone = self.hierarchy.lift(self.context.alone(self._score(code[0])["scores"]))
        result = self.annotate(code, [text])
        return Contributions(float(alone[word]), float(result.seen[0, word]), float(result.fused[0, word]))

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location] | None:
        if (word := self.word_id(term)) is None or codes.dtype != self.features.code_dtype:
            return None
        bags = map(self.features.bag, codes)
        return [location_of(self.scorer.region_scores(bag.vectors, word), bag.masks) for bag in bags]

    def tables(self) -> Mapping[str, Table]:
        return {**self.scorer.tables(), **self.context.tables()}

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.vocabulary)

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.vocabulary.lexicon()

    def word_id(self, term: str) -> int | None:
        """A term is a word as the vocabulary spells it: a library has folded synonyms and plurals already."""
        return self._ids.get(term)

    def read(self, text: Text) -> TextEvidence | None:
        """None for text that says nothing."""
        return read_text(text, self.lexicon, self._ids, self.meanings)

    def _summary(self, scored: Mapping[str, Array], seen: Inference) -> Records:
        return np.array((seen.topics if self._tags else 0,), self.summary_dtype)

    def _tag_scanner(self, term: str) -> PhraseScanner | None:
        tag, context = self._tags.get(singular(term)), self.context
        if tag is None or not isinstance(context, TagContext):
            return None
        return PhraseScanner(
            lambda _, summaries: context.tag_probability(summaries["topics"].astype(np.float32), tag),
            f"the model knows '{term}' only as a tag, so photos without it in their text were found by their topics",
        )

    @cached_property
    def _tags(self) -> dict[str, int]:
        tags = self.context.tags if isinstance(self.context, TagContext) else ()
        return {tag: number for number, tag in enumerate(tags)}

    @property
    def _keeps_scores(self) -> bool:
        return self.features.code_dtype.itemsize > _LARGEST_CODE

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary.words)}

    def _score(self, code: np.void) -> Mapping[str, Array]:
        """From a library's code or from the features' own."""
        return self._run_scorer(code) if code.dtype == self.features.code_dtype else {"scores": code["scores"]}

    def _run_scorer(self, code: np.void) -> Mapping[str, Array]:
        session = self._scorer_session()
        values = session.run(None, {"features": self.features.bag(code).vectors})
        return {output.name: value for output, value in zip(session.get_outputs(), values, strict=True)}

    def _scorer_session(self) -> Session:
        """The scorer runs as a graph, so that it keeps to one core and lets other threads run."""
        with self._lock:
            if self._session is None:
                # Tracing takes over a second, so the graph is kept for as long as its weights and its code stay.
                code = (type(self.scorer), region_scorer, rivals, arrays)  # The trained scorer builds on these.
                sources = (Path(inspect.getfile(x)).read_text(encoding="utf-8") for x in code)
                path = cache_folder() / "graphs" / f"{digest((self.scorer, *sources))}.onnx"
                self._session = open_session(cached_bytes(path, self._scorer_graph))
            return self._session

    def _scorer_graph(self) -> bytes:
        from fwt_exporters.tracing import trace

        graph = trace(self.scorer.score, "features", ("regions", self.features.dimensions))
        return bytes(graph.SerializeToString())


def _blob_table(blobs: Sequence[Array]) -> Table:
    sizes = [len(photo) for photo in blobs]
    return {
        "photo": np.repeat(np.arange(len(blobs), dtype=np.int32), sizes),
        "region": np.concatenate([np.arange(size, dtype=np.int32) for size in sizes]),
        "blob": np.concatenate(blobs).astype(np.int32),
    }
