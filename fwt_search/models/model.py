"""A model: features, word scores and context, put together."""

import hashlib
import inspect
import threading
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from fwt_index.text.lexicon import Lexicon
from fwt_search import arrays
from fwt_search.arrays import Array
from fwt_search.cache import cache_folder, cached_file
from fwt_search.features.interface import Features, Records
from fwt_search.models.interface import (
    POSTING_FLOOR,
    Annotations,
    Contributions,
    Location,
    Scanner,
    Table,
    Text,
    Vocabulary,
)
from fwt_search.models.parts import Context, Inference, Scorer, TextEvidence
from fwt_search.models.places import location_of
from fwt_search.models.text_evidence import Meanings, read_text
from fwt_search.models.vocabulary import Hierarchy
from fwt_search.runtime import Session, open_session

_MINOR_TOPIC = 0.02


class Model:
    """Annotates photos with the words of its vocabulary. Any number of threads may use it at once."""

    summary_dtype: np.dtype[np.void] = np.dtype([("unused", np.uint8)])
    meanings: Meanings | None = None
    """Set by a model that has a text tower."""

    def __init__(self, vocabulary: Vocabulary, features: Features, scorer: Scorer, context: Context) -> None:
        self.vocabulary = vocabulary
        self.features = features
        self.scorer = scorer
        self.context = context
        self._session: Session | None = None
        self._lock = threading.Lock()

    @cached_property
    def identity(self) -> str:
        return _digest(self.features.identity, self.vocabulary, self.scorer, self.context)

    @property
    def code_identity(self) -> str:
        return self.features.identity

    @property
    def code_dtype(self) -> np.dtype[np.void]:
        return self.features.code_dtype

    @property
    def decode_size(self) -> int:
        return self.features.decode_size

    def prepare(self) -> None:
        self.features.prepare()
        self._scorer_session()

    def encode(self, image: Image) -> Records:
        return self.features.encode(image)

    def predict(self, vectors: Array) -> Mapping[str, Array]:
        """One bag (regions, dimensions) → `probabilities` (words,) and `topics`. This is what an export holds."""
        inference = self._infer(self.scorer.score(vectors)["scores"])
        return {"probabilities": inference.probabilities, "topics": inference.topics}

    def annotate(self, codes: Records, texts: Sequence[Text]) -> Annotations:
        rows = []
        for code, text in zip(codes, texts, strict=True):
            scored = self._score(code)
            seen = fused = self._infer(scored["scores"])
            if evidence := self.read(text):
                fused = self._infer(scored["scores"], evidence)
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
        return Annotations(pixels, both, topics, summaries)

    def scanner(self, term: str) -> Scanner | None:
        if (word := self.word_id(term)) is None:
            return None
        return lambda codes, _: np.array([self._infer(self._score(x)["scores"]).probabilities[word] for x in codes])

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        if (word := self.word_id(term)) is None:
            return None
        alone = self.hierarchy.lift(self.context.alone(self._score(code[0])["scores"]))
        result = self.annotate(code, [text])
        return Contributions(float(alone[word]), float(result.seen[0, word]), float(result.fused[0, word]))

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location] | None:
        if (word := self.word_id(term)) is None:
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
        return Lexicon.build(self.vocabulary.words, self.vocabulary.synonyms, self.vocabulary.broader)

    def word_id(self, term: str) -> int | None:
        """A term is a word as the vocabulary spells it: a library has folded synonyms and plurals already."""
        return self._ids.get(term)

    def read(self, text: Text) -> TextEvidence | None:
        """None for text that says nothing."""
        return read_text(text, self.lexicon, self._ids, self.meanings)

    def _summary(self, scored: Mapping[str, Array], seen: Inference) -> Records:
        return np.zeros((), self.summary_dtype)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary.words)}

    def _infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        inference = self.context.infer(scores, text)
        return Inference(self.hierarchy.lift(inference.probabilities), inference.topics)

    def _score(self, code: np.void) -> Mapping[str, Array]:
        session = self._scorer_session()
        values = session.run(None, {"features": self.features.bag(code).vectors})
        return {output.name: value for output, value in zip(session.get_outputs(), values, strict=True)}

    def _scorer_session(self) -> Session:
        """The scorer runs as a graph, so that it keeps to one core and lets other threads run."""
        with self._lock:
            if self._session is None:
                # Tracing takes over a second, so the graph is kept for as long as its weights and its code stay.
                sources = (Path(inspect.getfile(x)).read_bytes() for x in (type(self.scorer), arrays))
                path = cache_folder() / "graphs" / f"{_digest(self.scorer, *sources)}.onnx"
                self._session = open_session(cached_file(path, self._write_scorer_graph))
            return self._session

    def _write_scorer_graph(self, path: Path) -> None:
        from fwt_exporters.tracing import trace

        graph = trace(self.scorer.score, "features", ("regions", self.features.dimensions))
        path.write_bytes(graph.SerializeToString())


def _digest(*values: Any) -> str:
    digest = hashlib.sha256()
    for value in values:
        if is_dataclass(value):
            digest.update(_digest(type(value).__name__, *(getattr(value, x.name) for x in fields(value))).encode())
        else:
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode())
    return digest.hexdigest()[:16]
