"""From trained word scores to probabilities: topics as a tempered prior, text as evidence, and a cut at 0.5."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fwt_search.base.arrays import Array, sigmoid
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table
from fwt_search.models.parts import Inference, TextEvidence
from fwt_search.models.topics import above_last_candidate, smoothed, tag_match, topic_table, topics_of_candidates

_ROUNDS = 5
_TAG_WEIGHT = 1.0
"""What all of a photo's tags together weigh in topic inference: as much as one certain word."""


@dataclass(frozen=True)
class Topics:
    """Over the first words of a vocabulary. Words that were added later take no part."""

    word_given_topic: Floats
    """(topics, words)"""
    word_prior: Floats
    """(words,)"""
    candidates: int
    """M: how many of a photo's words choose its topics."""
    tags: tuple[str, ...] = ()
    tag_given_topic: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """(topics, tags)"""

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Array:
        """Log-odds → p(topic | photo), by equations 8–10."""
        size = len(self.word_prior)
        weights, said = sigmoid(scores[:size]), []
        if text is not None:
            weights, said = np.maximum(weights, text.mentions[:size]), text.among(self.tags)
        weights = above_last_candidate(weights, self.candidates)
        tags, each = self.tag_given_topic[:, said], _TAG_WEIGHT / max(len(said), 1)
        return topics_of_candidates(
            weights, self.candidates, self.word_given_topic, self.word_prior, _ROUNDS, tags=tags, tag_weight=each
        )

    def lift(self, topics: Array) -> Array:
        """(..., topics) → (..., words): log p(word | topics) / p(word)."""
        xp = topics.__array_namespace__()
        prior = xp.asarray(self.word_prior)
        return xp.log(smoothed(topics @ xp.asarray(self.word_given_topic), prior) / prior)


@dataclass(frozen=True)
class TrainedContext:
    topics: Topics
    slopes: Floats
    biases: Floats
    floors: Floats
    """Each (words,). Labels are incomplete, so a common word keeps a small probability whatever the pixels say."""
    topic_weight: float
    mention_weight: float
    related_weight: float
    tag_cuts: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """(tags,): the p(tag | photo) from which a photo matches."""

    @property
    def tags(self) -> tuple[str, ...]:
        return self.topics.tags

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        xp, topics = scores.__array_namespace__(), self.topics.infer(scores, text)
        evidence = self.topic_weight * self.topics.lift(topics[None, :])[0, :]
        if added := len(self.biases) - len(self.topics.word_prior):
            evidence = xp.concat([evidence, xp.zeros(added, dtype=xp.float32)])
        if text is not None:
            evidence = evidence + self.mention_weight * text.mentions + self.related_weight * text.relatedness
        return Inference(self._probabilities(scores, evidence), topics)

    def alone(self, scores: Floats) -> Floats:
        return np.asarray(self._probabilities(scores, 0.0))

    def tag_probability(self, topics: Floats, tag: int) -> Floats:
        return tag_match(topics, self.topics.tag_given_topic[:, tag], self.tag_cuts[tag])

    def tables(self) -> Mapping[str, Table]:
        return {"word_given_topic": topic_table(self.topics.word_given_topic)}

    def _probabilities(self, scores: Array, evidence: Array) -> Array:
        xp = scores.__array_namespace__()
        return with_floors(
            xp.asarray(self.slopes) * scores + xp.asarray(self.biases) + evidence, xp.asarray(self.floors)
        )


def with_floors(logits: Array, floors: Array) -> Array:
    return floors + (1 - floors) * sigmoid(logits)
