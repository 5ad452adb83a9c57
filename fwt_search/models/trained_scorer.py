"""Word scores learned from labelled photos, on top of what the words' text embeddings already see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import Array, softmax, unit
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table
from fwt_search.models.region_scorer import SHARPNESS, RegionScorer

_REGION_SHARE = 0.5
_KERNEL_DECAY = 1.5
_FOCUS = 0.7
"""How sharply a word picks the regions that stand for it."""


def outline(vectors: Array) -> Array:
    """Bags (..., 1 + regions, dimensions) → one vector each."""
    return vectors[..., 0, :] + _REGION_SHARE * vectors.__array_namespace__().mean(vectors[..., 1:, :], axis=-2)


def likeness(cosines: Array) -> Array:
    """The Gaussian kernel of two gists."""
    return cosines.__array_namespace__().exp(_KERNEL_DECAY * (cosines - 1))


def attention(shares: Array) -> Array:
    """Log shares (1 + regions, ...) → (regions, ...): how far each region is the instance that bears the word."""
    return softmax(shares[1:, ...] * _FOCUS, axis=0)


@dataclass(frozen=True)
class Frame:
    """What all words share. It is fixed when a model is first trained, so that words can be added."""

    background: RegionScorer
    """The built-in words, which each trained word competes with for a region."""
    centre: Floats
    """(dimensions,)"""
    projection: Floats
    """(dimensions, dimensions): evens out the directions in which photos vary."""

    def gists(self, outlines: Array) -> Array:
        """(photos, dimensions) → unit vectors, by which photos are compared."""
        xp = outlines.__array_namespace__()
        return unit((outlines - xp.asarray(self.centre)) @ xp.asarray(self.projection))


@dataclass(frozen=True)
class TrainedScorer:
    """A log-odds of three terms: the word's text, a linear model of its regions, and like photos that were labelled.

    No word's score depends on another trained word.
    """

    frame: Frame
    embeddings: Floats
    """(words, dimensions)"""
    text_weights: Floats
    """(words,)"""
    region_weights: Floats
    """(words, dimensions)"""
    biases: Floats
    """(words,)"""
    examples: NDArray[np.float16]
    """(examples, dimensions): the gists of training photos."""
    example_weights: Floats
    """(examples, words)"""

    def score(self, vectors: Array) -> Mapping[str, Array]:
        xp = vectors.__array_namespace__()
        shares = self._shares(vectors)
        by_text = self.frame.background.combine(shares) * xp.asarray(self.text_weights)
        by_regions = xp.sum(attention(shares) * (vectors[1:, :] @ xp.asarray(self.region_weights.T)), axis=0)
        like = likeness(self.frame.gists(outline(vectors)[None, :]) @ xp.asarray(self._gists))
        by_examples = (like @ xp.asarray(self.example_weights))[0, :]
        return {"scores": by_text + by_regions + by_examples + xp.asarray(self.biases)}

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        return np.asarray(self._shares(vectors)[:, word] + vectors @ self.region_weights[word])

    def tables(self) -> Mapping[str, Table]:
        return {}

    def joined(self, other: "TrainedScorer") -> "TrainedScorer":
        """This scorer's words, then those of one with the same frame."""
        examples, indices = np.unique(np.vstack([self.examples, other.examples]), axis=0, return_inverse=True)
        weights = np.zeros((len(examples), len(self.biases) + len(other.biases)), np.float32)
        np.add.at(weights[:, : len(self.biases)], indices[: len(self.examples)], self.example_weights)
        np.add.at(weights[:, len(self.biases) :], indices[len(self.examples) :], other.example_weights)
        by_word = ("embeddings", "text_weights", "region_weights", "biases")
        rows: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in by_word}
        return replace(self, examples=examples, example_weights=weights, **rows)

    def _shares(self, vectors: Array) -> Array:
        """(1 + regions, words)"""
        logits = vectors @ vectors.__array_namespace__().asarray(self.embeddings.T) * SHARPNESS
        return logits - self.frame.background.score(vectors)["normalisers"][:, None]

    @cached_property
    def _gists(self) -> Floats:
        return np.ascontiguousarray(self.examples.T, np.float32)
