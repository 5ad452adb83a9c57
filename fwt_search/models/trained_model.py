"""A model trained on SigLIP regions. For every word that it was not trained on, it asks the default model."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from fwt_exporters.npz import digest
from fwt_search.base.arrays import Array
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.builtin import builtin_model
from fwt_search.models.interface import Annotations, Contributions, Location, PhraseScanner, Scanner, Text, Vocabulary
from fwt_search.models.model import Model
from fwt_search.models.open_model import OpenModel
from fwt_search.models.parts import Context, Inference
from fwt_search.models.text_evidence import Meanings
from fwt_search.models.trained_scorer import TrainedScorer


class TrainedModel(Model):
    features: SiglipFeatures
    scorer: TrainedScorer

    def __init__(
        self, vocabulary: Vocabulary, features: SiglipFeatures, scorer: TrainedScorer, context: Context
    ) -> None:
        super().__init__(vocabulary, features, scorer, context)
        self.meanings = TrainedMeanings(features, scorer)

    def _identity(self) -> str:
        return digest((super()._identity(), self.default.identity))

    @cached_property
    def summary_dtype(self) -> np.dtype[np.void]:
        """Scoring a photo is too slow for a scan, so every word's probability is kept."""
        topics = self.infer(np.zeros(len(self._ids), np.float32)).topics.shape if self._tags else (0,)
        words = (len(self._ids),)
        return np.dtype([("default", self.default.summary_dtype), ("words", "<f2", words), ("topics", "<f2", topics)])

    def prepare(self) -> None:
        super().prepare()
        self.default.prepare()

    def annotate(self, codes: Records, texts: Sequence[Text]) -> Annotations:
        annotations = super().annotate(codes, texts)
        annotations.summaries["default"] = self.default.annotate(codes, [Text()] * len(codes)).summaries
        return annotations

    def scanner(self, term: str) -> Scanner:
        if (word := self.word_id(term)) is not None:
            return lambda _, summaries: summaries["words"][:, word].astype(np.float32)
        default = self.default.scanner(name := self.default.lexicon.prompt(term))

        def by_pixels(codes: Records, summaries: Records) -> Floats:
            return default(codes, summaries["default"])

        if self.default.word_id(name) is not None or (by_topics := self._tag_scanner(term)) is None:
            return by_pixels

        def by_both(codes: Records, summaries: Records) -> Floats:
            return np.maximum(by_pixels(codes, summaries), by_topics(codes, summaries))

        return PhraseScanner(by_both, f"'{term}' was only a tag in training, so photos were also found by their topics")

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        if self.word_id(term) is not None:
            return super().explain(code, text, term)
        default = self.default.explain(code, Text(), self.default.lexicon.prompt(term))
        seen = float(self.scanner(term)(code, self.annotate(code, [Text()]).summaries)[0])
        return default and Contributions(default.pixels, seen, seen)

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location] | None:
        if self.word_id(term) is not None:
            return super().locate(codes, summaries, term)
        return self.default.locate(codes, summaries["default"], self.default.lexicon.prompt(term))

    @cached_property
    def default(self) -> OpenModel:
        """The model of the built-in words. It writes the field `default` of a summary."""
        return builtin_model(self.features)

    def _summary(self, scored: Mapping[str, Array], seen: Inference) -> Records:
        summary = np.zeros((), self.summary_dtype)
        summary["words"] = seen.probabilities
        if self._tags:
            summary["topics"] = seen.topics
        return summary


class TrainedMeanings(Meanings):
    """A likeness stands out among the built-in words, since a few trained ones give it no scale."""

    def __init__(self, features: SiglipFeatures, scorer: TrainedScorer) -> None:
        background = scorer.frame.background.embeddings
        super().__init__(features.encoder.embed, np.vstack([background, scorer.embeddings]))
        self._first = len(background)

    def _relatedness(self, text: str) -> Floats:
        return super()._relatedness(text)[self._first :]
