"""Word scores from Gaussian mixtures with diagonal covariances: section 4 of the Feature-Word-Topic paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import Array, logsumexp
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table

BACKGROUND = 0.003
"""The weight, in each word's density, of patches that show something else. It keeps one odd patch from ruling a
word out, and stands for the uniform component of section 4."""
_MOST_DIMENSIONS = 64
"""Longer vectors count as this many independent dimensions. At face value, each would give one word all its weight."""
_MOST_VECTORS = 300
"""Scoring more of a photo's patches than this costs time and gains nothing."""


def moments(vectors: Array) -> Array:
    """(n, dimensions) → (n, 2 · dimensions + 1): x, x² and 1, in which a Gaussian's log density is linear."""
    xp = vectors.__array_namespace__()
    return xp.concat([vectors, vectors * vectors, xp.ones_like(vectors[:, :1])], axis=1)


def coefficients(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """(..., 2 · dimensions + 1), whose product with `moments(x)` is log π + log G(x, μ, Σ)."""
    constant = np.log(weights) - 0.5 * (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=-1)
    return np.concatenate([means / variances, -0.5 / variances, constant[..., None]], axis=-1)


def stride_for(bag_size: int) -> int:
    return -(-bag_size // _MOST_VECTORS)


@dataclass(frozen=True)
class MixtureScorer:
    """A word's score is log p(x | word) / p(x), averaged over the patches.

    The paper's product over thousands of patches would give one word all the weight.
    """

    centre: Floats
    spread: Floats
    """(the bag's dimensions,): the mixtures describe (x − centre) / spread."""
    columns: NDArray[np.int64]
    """(dimensions,): those of the bag's dimensions that this view sees."""
    weights: Floats
    """(words, components)"""
    means: Floats
    variances: Floats
    """(words, components, dimensions)"""
    background_words: int
    """p(x) is the mean density of so many first words. Words added later are left out, so they move no other score."""
    stride: int = 1
    """Only one in so many of a bag's vectors is scored."""

    def score(self, vectors: Array) -> Mapping[str, Array]:
        xp = vectors.__array_namespace__()
        return {"scores": xp.mean(self.evidence(vectors[:: self.stride, :]), axis=0)}

    def evidence(self, vectors: Array) -> Array:
        """(regions, words): log p(x | word) / p(x), with the background mixed in."""
        xp = vectors.__array_namespace__()
        standard = (vectors - xp.asarray(self.centre)) / xp.asarray(self.spread)
        joint = moments(xp.take(standard, xp.asarray(self.columns), axis=1)) @ xp.asarray(self._coefficients)
        densities = logsumexp(xp.reshape(joint, (-1, *self.weights.shape[::-1])), axis=1)
        densities = densities * min(_MOST_DIMENSIONS / len(self.columns), 1.0)
        anything = logsumexp(densities[:, : self.background_words], axis=1) - float(np.log(self.background_words))
        # An added word may exceed the background by more than float32 holds.
        return xp.log(xp.exp(xp.clip(densities - anything[:, None], -60.0, 60.0)) + BACKGROUND)

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        return np.asarray(self.evidence(vectors)[:, word])

    def tables(self) -> Mapping[str, Table]:
        return {}

    @cached_property
    def _coefficients(self) -> Floats:
        """Words vary fastest, so that the sum over components runs along whole rows."""
        table = coefficients(self.weights, self.means, self.variances).transpose(2, 1, 0)
        return np.ascontiguousarray(table.reshape(len(table), -1))


@dataclass(frozen=True)
class MultiViewScorer:
    """Several views of a bag, weighted and combined in ψ as section 6.1.1 proposes."""

    views: tuple[MixtureScorer, ...]
    weights: tuple[float, ...]

    def score(self, vectors: Array) -> Mapping[str, Array]:
        return {"scores": self.combine([view.score(vectors)["scores"] for view in self.views])}

    def combine(self, scores: list[Array]) -> Array:
        first, *others = (score * weight for score, weight in zip(scores, self.weights, strict=True))
        return sum(others, first)

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        return np.asarray(self.combine([view.region_scores(vectors, word) for view in self.views]))

    def tables(self) -> Mapping[str, Table]:
        return {}
