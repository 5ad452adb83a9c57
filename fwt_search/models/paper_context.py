"""The contexts of the Feature-Word-Topic paper: SML's word prior (equation 12) and topics (equations 7–11).

Both give each word a share of the photo. One rising curve, the same for all words and photos, then turns shares into
probabilities, so calibration moves the cut at 0.5 and no ranking.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fwt_search.base.arrays import Array, logsumexp, normalized, sigmoid, softmax
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table
from fwt_search.models.parts import Inference, TextEvidence
from fwt_search.models.topics import (
    above_last_candidate,
    expected_words,
    smoothed,
    tag_match,
    topic_table,
    topics_of_candidates,
)

ROUNDS = 10
TAG_WEIGHT = 1.0
"""Section 7.5: each tag weighs as much as all the candidates together."""
_FAINT_SHARE = 0.005
"""Under it the odds fall to 0 in a straight line. A slope below 1 would be infinitely steep there, and magnify the
rounding of two near-equal likelihoods that equation 8 subtracts."""


@dataclass(frozen=True)
class WordPrior:
    word_prior: Floats
    """(words,): p(word)"""
    sharpness: float
    """p(X | word) ∝ exp(sharpness · score): how many independent patches a photo is worth."""
    slope: float = 1.0
    bias: float = 0.0

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        """Equation 12. SML has neither topics nor a use for text."""
        xp = scores.__array_namespace__()
        joint = self.sharpness * scores + xp.asarray(np.log(self.word_prior))
        log_shares = joint - logsumexp(joint, axis=0)
        return Inference(sigmoid(self.slope * log_shares + self.bias), xp.ones_like(scores[:1]))

    def alone(self, scores: Floats) -> Floats:
        return np.asarray(self.infer(scores).probabilities)

    def tables(self) -> Mapping[str, Table]:
        return {"word_prior": {"word": np.arange(len(self.word_prior), dtype=np.int32), "probability": self.word_prior}}


@dataclass(frozen=True)
class PaperTopics:
    word_given_topic: Floats
    """(topics, words)"""
    word_prior: Floats
    """(words,): p(word)"""
    sharpness: float
    """As in `WordPrior`."""
    candidates: int = 20
    """M"""
    rarity: float = 0.0
    """Equation 11 is divided by p(word) to this power, which gives rare words more weight. The paper has 0."""
    posterior: bool = False
    """Whether scores are log p(word | X), which equation 1 turns into p(X | word). Only model files set it."""
    slope: float = 1.0
    bias: float = 0.0
    tags: tuple[str, ...] = ()
    tag_given_topic: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """(topics, tags)"""
    tag_cuts: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """(tags,): the p(tag | photo) from which a photo matches."""

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        xp = scores.__array_namespace__()
        weights = self.weigh(scores)
        topics = self._topics(weights, text)
        expected = expected_words(topics, self.word_given_topic)
        return Inference(self._rerank(weights, smoothed(expected, xp.asarray(self.word_prior))), topics)

    def weigh(self, scores: Array) -> Array:
        """Equations 1, 7 and 8: ψ (words,), zero outside the candidates and for the last of them."""
        xp = scores.__array_namespace__()
        logs = self.sharpness * scores
        likelihoods = softmax(logs - xp.asarray(np.log(self.word_prior)) if self.posterior else logs)
        return normalized(above_last_candidate(likelihoods, self.candidates))

    def alone(self, scores: Floats) -> Floats:
        return np.asarray(self._rerank(self.weigh(scores), self.word_prior))

    def tag_probability(self, topics: Floats, tag: int) -> Floats:
        return tag_match(topics, self.tag_given_topic[:, tag], self.tag_cuts[tag])

    def tables(self) -> Mapping[str, Table]:
        tables = {"word_given_topic": topic_table(self.word_given_topic)}
        if self.tags:
            rows = dict(topic_table(self.tag_given_topic))
            tables["tag_given_topic"] = {"tag": np.array(self.tags)[rows.pop("word")], **rows}
        return tables

    def _topics(self, weights: Array, text: TextEvidence | None) -> Array:
        """Section 7.5: the text's tags, and the words that it names, join the candidates."""
        count, tags = self.candidates, None
        if text is not None:
            weights, tags = weights + TAG_WEIGHT * text.mentions, self.tag_given_topic[:, text.among(self.tags)]
            count += int(np.count_nonzero(text.mentions))
        return topics_of_candidates(
            weights, count, self.word_given_topic, self.word_prior, ROUNDS, tags=tags, tag_weight=TAG_WEIGHT
        )

    def _rerank(self, weights: Array, expected: Array) -> Array:
        """Equation 11, from ψ and Σ p(word | topic) p(topic | photo)."""
        xp = weights.__array_namespace__()
        shares = normalized(weights * expected * xp.asarray(self.word_prior**-self.rarity))
        logs = xp.log(shares + 1e-37)
        logits = logs + (self.slope - 1) * xp.log(xp.clip(shares, _FAINT_SHARE, None)) + self.bias
        return xp.where(shares > 0, sigmoid(logits), xp.zeros_like(shares))
