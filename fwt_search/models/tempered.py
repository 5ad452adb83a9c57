"""Topics as a tempered prior: the context for word scores that are strong by themselves.

Equation 11 multiplies by p(word | topics) in full, which overrules good features. Here it has a weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fwt_exporters.npz import ADDED
from fwt_search.base.arrays import Array, largest, normalized, sigmoid
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table
from fwt_search.models.parts import Inference, TextEvidence
from fwt_search.models.topics import expected_words, smoothed, topic_table, topics_of_candidates

CANDIDATES = 100
MAIN_TOPICS = 16
_ROUNDS = 5
_SMOOTHING = 0.1
"""The share of the prior that comes from no topic, so that a thing out of place can still be seen."""
_DOUBT_SLOPE = 2.0
"""How quickly a word's doubt sets in below the cut. Above it nothing changes, so no match is lost."""
_TEXT_SHARE = 0.5
"""The most that all the text weighs in topic inference, where all the pixels weigh 1."""


@dataclass(frozen=True)
class TemperedTopics:
    word_given_topic: Floats
    """(topics, words)"""
    word_prior: Floats
    """(words,): p(word)"""
    topic_weight: float
    prior_weight: float
    bias: float
    mention_weight: float = 1.2
    """Added to the logit of a word that the text names: too little to make a word that the pixels rule out."""
    related_weight: float = 0.7
    """The same for a word that the text only points to, as far as the pixels bear it out."""
    doubts: Floats | None = field(default=None, metadata=ADDED)
    """(words,): taken from a logit under the cut, for words and families that most photos hint at, like `person`."""

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        xp = scores.__array_namespace__()
        weights = normalized(xp.exp(scores - xp.max(scores)))
        if text is not None:
            # The folder "Pets" points to `dog` in every photo, also in those of the cat.
            hints = text.relatedness * self.alone(scores)
            said = text.mentions + hints
            weights = weights + _TEXT_SHARE * said / max(said.sum(), 1)
            scores = scores + self.mention_weight * text.mentions + self.related_weight * hints
        main, shares = self._main_topics(weights)
        expected = expected_words(shares, xp.take(xp.asarray(self.word_given_topic), main, axis=0))
        is_main = xp.arange(len(self.word_given_topic))[:, None] == main
        topics = xp.sum(xp.astype(is_main, xp.float32) * shares, axis=1)
        return Inference(self._of_all_words(scores, expected), topics)

    def _main_topics(self, weights: Array) -> tuple[Array, Array]:
        """ψ (words,) → the likeliest topics, and p(topic | photo) among them."""
        xp = weights.__array_namespace__()
        topics = topics_of_candidates(
            weights, CANDIDATES, self.word_given_topic, self.word_prior, _ROUNDS, smoothing=_SMOOTHING
        )
        main = largest(topics, MAIN_TOPICS)
        return main, normalized(xp.take(topics, main))

    def probabilities(self, scores: Array, expected: Array, prior: Array, doubt: Array) -> Array:
        """From scores, Σ p(word | topic) p(topic | photo), p(word) and the word's doubt."""
        xp, (in_context, anywhere) = scores.__array_namespace__(), log_priors(expected, prior)
        logits = scores + self.topic_weight * in_context + self.prior_weight * anywhere + self.bias
        return sigmoid(logits + xp.maximum(xp.clip(logits * _DOUBT_SLOPE, None, 0.0), -doubt))

    def _of_all_words(self, scores: Array, expected: Array) -> Array:
        xp = scores.__array_namespace__()
        return self.probabilities(scores, expected, xp.asarray(self.word_prior), xp.asarray(self.word_doubts))

    @property
    def word_doubts(self) -> Floats:
        return np.zeros_like(self.word_prior) if self.doubts is None else self.doubts

    def alone(self, scores: Floats) -> Floats:
        return np.asarray(self._of_all_words(scores, self.word_prior))

    def tables(self) -> Mapping[str, Table]:
        return {"word_given_topic": topic_table(self.word_given_topic)}


def log_priors(expected: Array, prior: Array) -> tuple[Array, Array]:
    xp = expected.__array_namespace__()
    return xp.log(smoothed(expected, prior, _SMOOTHING)), xp.log(prior)
