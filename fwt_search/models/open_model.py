"""The model that needs no training: with a text tower, it can also look for words that it has no postings for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from fwt_search.base.arrays import Array, largest, softmax, unit
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.features.siglip.products import Products
from fwt_search.features.siglip.text_cache import remembered_vectors
from fwt_search.models.colours import ColourTest
from fwt_search.models.interface import Contributions, Location, PhraseScanner, Scanner, Text, Vocabulary
from fwt_search.models.locations import location_of
from fwt_search.models.model import Model
from fwt_search.models.parts import Inference
from fwt_search.models.phrases import PhraseReader, prompts_for
from fwt_search.models.region_scorer import RegionScorer, log_shares
from fwt_search.models.tempered import MAIN_TOPICS, TemperedTopics
from fwt_search.models.text_evidence import Meanings
from fwt_search.models.vocabulary import PERSON, person_factor

_NEIGHBOUR_SHARPNESS = 200.0
_SENTENCE_SHIFT = 0.3
"""The weight that goes from the best regions to the whole photo, since no one region shows all of a sentence."""
_LEAST_TESTED = 0.05
"""Colours are not tested in photos with a lower probability, which are most."""
_SUMMARY = [("normalisers", "<f4", 1 + REGIONS), ("topics", "u1", MAIN_TOPICS), ("shares", "<f2", MAIN_TOPICS)]
_WINNER = [("winner", "<u2", ()), ("winner_shares", "<f2", 1 + REGIONS)]


def embed_phrase(encoder: Encoder, phrase: str) -> Floats:
    return np.asarray(unit(sum(encoder.embed_all(prompts_for(phrase)))))


@dataclass(frozen=True)
class Concept:
    """One thing to look for: a word's row of the model, or the like for a phrase."""

    products: Products
    given_topic: Floats
    """(topics,)"""
    prior: Floats
    """()"""
    doubt: Floats
    """()"""
    word: int | None = None
    """Whose rivals it has: the word itself, or the translation of a foreign one."""
    is_role: bool = False
    bias: float = 0.0
    """Added to the logit."""
    is_sentence: bool = False
    colour_tests: tuple[ColourTest, ...] = ()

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
    meanings: Meanings

    def __init__(
        self, vocabulary: Vocabulary, features: SiglipFeatures, scorer: RegionScorer, context: TemperedTopics
    ) -> None:
        super().__init__(vocabulary, features, scorer, context)
        self.meanings = Meanings(features.encoder.embed, scorer.embeddings)
        self.concepts = lru_cache(64)(self._find_concepts)
        self._meaning = lru_cache(64)(lambda text: self._reader.meaning(text))

    @cached_property
    def summary_dtype(self) -> np.dtype[np.void]:
        return np.dtype(_SUMMARY + (_WINNER if self.scorer.rivals else []))

    def scanner(self, term: str) -> Scanner:
        concepts = self.concepts(term)
        if self.word_id(term) is None:
            meaning = self._meaning(term)
            return PhraseScanner(partial(self._seen, concepts[0]), things=meaning.things, word=meaning.word)

        def scan(codes: Records, summaries: Records) -> Floats:
            rows = np.array([self._seen(concept, codes, summaries) for concept in concepts])
            if roles := [number for number, concept in enumerate(concepts) if concept.is_role]:
                rows[roles] *= person_factor(self._seen(self.concepts(PERSON)[0], codes, summaries))
            return np.asarray(rows.max(axis=0))

        return scan

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        if self.word_id(term) is not None:
            return super().explain(code, text, term)
        (concept,) = self.concepts(term)
        summary = self.annotate(code, [Text()]).summaries
        alone = self._alone(concept, self._scores(concept, code, summary))
        seen = float(self._seen(concept, code, summary)[0])
        return Contributions(float(alone[0]), seen, seen)

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location]:
        shares = np.max([concept.shares(codes, summaries) for concept in self.concepts(term)], axis=0)
        return [location_of(x, self.features.masks(code)) for x, code in zip(shares.T, codes, strict=True)]

    def topics_near(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """p(phrase | topic), p(phrase) and its doubt: those of the words nearest to it in meaning."""
        likeness = np.vecdot(self.scorer.embeddings, vector)  # `@` would wake a BLAS pool, which spins beside the scan.
        near, context = softmax(likeness * _NEIGHBOUR_SHARPNESS), self.context
        return np.vecdot(context.word_given_topic, near), context.word_prior @ near, context.word_doubts @ near

    def _find_concepts(self, term: str) -> list[Concept]:
        embeddings, given_topic, prior = self.scorer.embeddings, self.context.word_given_topic, self.context.word_prior
        products, doubts = self.features.products, self.context.word_doubts
        if (word := self.word_id(term)) is not None:
            return [
                Concept(products(embeddings[x]), given_topic[:, x], prior[x], doubts[x], x, self.hierarchy.is_role[x])
                for x in self.hierarchy.kinds[word]
            ]
        meaning = self._meaning(term)
        tests = tuple(ColourTest(self._colours, x.colours, products(x.thing)) for x in meaning.coloured)
        topics = self.topics_near(meaning.vector)
        word = self.word_id(meaning.word) if meaning.word else None
        return [Concept(products(meaning.vector), *topics, word, False, meaning.bias, meaning.is_sentence, tests)]

    @cached_property
    def _reader(self) -> PhraseReader:
        embed = partial(remembered_vectors, self.features.encoder)
        return PhraseReader(embed, self.vocabulary.words, self.meanings, self.vocabulary.lexicon(inflect=False))

    @cached_property
    def _colours(self) -> list[Products]:
        return list(map(self.features.products, self._reader.colour_vectors()))

    def _seen(self, concept: Concept, codes: Records, summaries: Records) -> Floats:
        scores = self._scores(concept, codes, summaries)
        return np.asarray(self.context.probabilities(scores, concept.expected(summaries), concept.prior, concept.doubt))

    def _alone(self, concept: Concept, scores: Floats) -> Floats:
        return np.asarray(self.context.probabilities(scores, concept.prior, concept.prior, concept.doubt))

    def _scores(self, concept: Concept, codes: Records, summaries: Records) -> Floats:
        shares, scorer = concept.shares(codes, summaries), self.scorer
        if concept.word is not None:
            shares = scorer.without_rivals(shares, concept.word, summaries)
        if not concept.is_sentence:
            return np.asarray(scorer.combine(shares) + concept.bias)
        whole, best = scorer.whole_weight + _SENTENCE_SHIFT, scorer.best_weight - _SENTENCE_SHIFT
        scores = replace(scorer, whole_weight=whole, best_weight=best).combine(shares) + concept.bias
        if concept.colour_tests:
            likely = np.flatnonzero(self._alone(concept, scores) > _LEAST_TESTED)
            scores[likely] -= sum(test.penalty(codes[likely], summaries[likely]) for test in concept.colour_tests)
        return np.asarray(scores)

    def _summary(self, scored: Mapping[str, Array], seen: Inference) -> Records:
        main = largest(seen.topics, MAIN_TOPICS)
        values = {**scored, "topics": main, "shares": seen.topics[main]}
        return np.array(tuple(values[name] for name in self.summary_dtype.names or ()), self.summary_dtype)
