"""The model that needs no training: with a text tower, it can also look for words that it has no postings for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from fwt_search.arrays import Array, largest, softmax, unit
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.features.siglip.products import Products
from fwt_search.models.interface import Contributions, Location, Scanner, Text, Vocabulary
from fwt_search.models.model import Model
from fwt_search.models.parts import Inference
from fwt_search.models.places import location_of
from fwt_search.models.region_scorer import SHARPNESS, RegionScorer
from fwt_search.models.tempered import MAIN_TOPICS, TemperedTopics
from fwt_search.models.text_evidence import Meanings
from fwt_search.models.vocabulary import PERSON, credence

_NEIGHBOUR_SHARPNESS = 200.0
_ANY_NAME = "a photo of alex."
_NAMELIKE = (-0.07, -0.045)
"""A phrase's likeness to that name less its likeness to the nearest word: where doubt starts, and where it is full."""
_NAME_DOUBT = 1.5
_LONGEST_NAME = 2


def embed_phrase(encoder: Encoder, phrase: str) -> Floats:
    """The mean of three prompts: as a label, as the subject, and as something that merely happens to be there."""
    article = "an" if phrase[:1] in "aeiou" else "a"
    prompts = (phrase, f"a photo of {article} {phrase}.", f"{phrase} in the background")
    return np.asarray(unit(sum(encoder.embed_all(prompts))))


def log_shares(products: Products, codes: Records, summaries: Records) -> Floats:
    """(1 + regions, photos): of one more word, against the same normalisers as the vocabulary's."""
    return np.asarray(np.subtract(products(codes).T * SHARPNESS, summaries["normalisers"].T, order="C"))


@dataclass(frozen=True)
class Sense:
    """One thing to look for: a word's row of the model, or the like for a phrase."""

    products: Products
    given_topic: Floats
    """(topics,)"""
    prior: Floats
    """()"""
    is_role: bool = False
    doubt: float = 0.0
    """Taken from the logit."""

    def shares(self, codes: Records, summaries: Records) -> Floats:
        return log_shares(self.products, codes, summaries)

    def expected(self, summaries: Records) -> Floats:
        """(photos,): Σ p(word | topic) p(topic | photo)"""
        given_topic, shares = self.given_topic.take(summaries["topics"]), summaries["shares"].astype(np.float32)
        return np.asarray(np.einsum("pt,pt->p", given_topic, shares))


class OpenModel(Model):
    features: SiglipFeatures
    scorer: RegionScorer
    context: TemperedTopics

    summary_dtype = np.dtype(
        [("normalisers", "<f4", 1 + REGIONS), ("topics", np.uint8, MAIN_TOPICS), ("shares", "<f2", MAIN_TOPICS)]
    )

    def __init__(
        self, vocabulary: Vocabulary, features: SiglipFeatures, scorer: RegionScorer, context: TemperedTopics
    ) -> None:
        super().__init__(vocabulary, features, scorer, context)
        self.meanings = Meanings(features.encoder.embed, scorer.embeddings)
        self.senses = lru_cache(64)(self._find_senses)

    def scanner(self, term: str) -> Scanner:
        senses = self.senses(term)
        if self.word_id(term) is None:
            return partial(self._seen, senses[0])

        def scan(codes: Records, summaries: Records) -> Floats:
            rows = np.array([self._seen(sense, codes, summaries) for sense in senses])
            if roles := [number for number, sense in enumerate(senses) if sense.is_role]:
                rows[roles] *= credence(self._seen(self.senses(PERSON)[0], codes, summaries))
            return np.asarray(rows.max(axis=0))

        return scan

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        if self.word_id(term) is not None:
            return super().explain(code, text, term)
        (sense,) = self.senses(term)
        summary = self.annotate(code, [Text()]).summaries
        alone = self._probabilities(sense, sense.shares(code, summary), sense.prior)
        seen = float(self._seen(sense, code, summary)[0])
        return Contributions(float(alone[0]), seen, seen)

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location]:
        shares = np.max([sense.shares(codes, summaries) for sense in self.senses(term)], axis=0)
        return [location_of(x, self.features.masks(code)) for x, code in zip(shares.T, codes, strict=True)]

    def _find_senses(self, term: str) -> list[Sense]:
        embeddings, given_topic, prior = self.scorer.embeddings, self.context.word_given_topic, self.context.word_prior
        if (word := self.word_id(term)) is not None:
            return [
                Sense(self.features.products(embeddings[x]), given_topic[:, x], prior[x], self.hierarchy.is_role[x])
                for x in self.hierarchy.kinds[word]
            ]
        vector = embed_phrase(self.features.encoder, term)
        # A phrase belongs to the topics of the words nearest to it in meaning.
        likeness = np.vecdot(embeddings, vector)  # `@` would wake a BLAS pool, which then spins beside the scan.
        neighbours = softmax(likeness * _NEIGHBOUR_SHARPNESS)
        # `Emma` has no look, but is a faint match for any woman, which would bury the photos that text names her in.
        doubt = 0.0
        if len(term.split()) <= _LONGEST_NAME:
            doubt = float(np.interp(self._any_name @ vector - likeness.max(), _NAMELIKE, (0, _NAME_DOUBT)))
        return [
            Sense(self.features.products(vector), np.vecdot(given_topic, neighbours), prior @ neighbours, doubt=doubt)
        ]

    @cached_property
    def _any_name(self) -> Floats:
        return self.features.encoder.embed(_ANY_NAME)

    def _seen(self, sense: Sense, codes: Records, summaries: Records) -> Floats:
        return self._probabilities(sense, sense.shares(codes, summaries), sense.expected(summaries))

    def _probabilities(self, sense: Sense, shares: Floats, expected: Floats) -> Floats:
        return np.asarray(self.context.probabilities(self.scorer.combine(shares) - sense.doubt, expected, sense.prior))

    def _summary(self, scored: Mapping[str, Array], seen: Inference) -> Records:
        main = largest(seen.topics, MAIN_TOPICS)
        return np.array((scored["normalisers"], main, seen.topics[main]), self.summary_dtype)
