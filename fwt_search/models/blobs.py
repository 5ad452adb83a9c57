"""Blob tokens: each region takes its nearest blob, and that blob's likeliest word (blob-token paper, 2.2.4)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import Array, largest, normalized, sigmoid, softmax
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table
from fwt_search.models.parts import Inference, TextEvidence

ANNOTATION_LENGTH = 5
LEAST_RIVAL = 0.3
"""The relevance model offers a photo's regions its likeliest words: up to so many, with this share of the first's."""

_CLEAR_SHARE = 0.1
"""A word with this share of a photo scores in the middle of its range."""
_LEAST = 1e-6
_OWN_WORD_EVIDENCE = 3.0


def nearest_blobs(points: Array, centroids: Floats, weights: Floats) -> Array:
    """(points,): the blob with the least Σ weight · (point − centroid)², by that blob's own weights."""
    xp = points.__array_namespace__()
    factors = np.hstack([weights, -2 * weights * centroids]).T
    distances = xp.concat([points * points, points], axis=1) @ xp.asarray(factors)
    return xp.argmin(distances + xp.asarray((weights * centroids**2).sum(axis=1)), axis=1)


@dataclass(frozen=True)
class BlobScorer:
    """A score is a log-odds: above zero for the words that some region takes, and below for all others."""

    mean: Floats
    """(dimensions,)"""
    projection: Floats
    """(dimensions, axes): standardises the features. It is diagonal, unless there are too many to cluster."""
    centroids: Floats
    """(blobs, axes)"""
    weights: Floats
    """(blobs, axes): how much each feature counts in the distance to each blob."""
    word_given_blob: Floats
    """(blobs, words)"""

    def blobs(self, vectors: Array) -> Array:
        """(regions, dimensions) → (regions,)"""
        xp = vectors.__array_namespace__()
        points = (vectors - xp.asarray(self.mean)) @ xp.asarray(self.projection)
        return nearest_blobs(points, self.centroids, self.weights)

    def score(self, vectors: Array) -> Mapping[str, Array]:
        xp, blobs = vectors.__array_namespace__(), self.blobs(vectors)
        shares, words = self._label(blobs)
        taken = xp.astype(_counts(words, self.word_given_blob.shape[1]) > 0, xp.float32)
        # Both halves keep clear of 0.5, so that no rounding moves a word across it.
        probabilities = 0.49 * shares / (shares + _CLEAR_SHARE) + 0.51 * taken + _LEAST
        return {"scores": xp.log(probabilities / (1 - probabilities)), "blobs": blobs}

    def word_shares(self, counts: Array) -> Array:
        """A photo's blob counts (blobs,) → p(word | photo)."""
        return normalized(counts) @ counts.__array_namespace__().asarray(self.word_given_blob)

    def region_words(self, vectors: Floats) -> NDArray[np.intp]:
        """(regions,): each region's word."""
        return np.asarray(self._label(self.blobs(vectors))[1])

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        evidence = np.log(self.word_given_blob[self.blobs(vectors), word] + _LEAST)
        return np.asarray(evidence + _OWN_WORD_EVIDENCE * (self.region_words(vectors) == word), np.float32)

    def tables(self) -> Mapping[str, Table]:
        blobs, words = np.nonzero(self.word_given_blob >= _LEAST)
        links = {"blob": blobs.astype(np.int32), "word": words.astype(np.int32)}
        numbers = np.arange(len(self.centroids), dtype=np.int32)
        return {
            "word_given_blob": links | {"probability": self.word_given_blob[blobs, words]},
            "blobs": {"blob": numbers, "centroid": self.centroids, "weights": self.weights},
        }

    def _label(self, blobs: Array) -> tuple[Array, Array]:
        """→ p(word | photo) (words,), and each region's word (regions,)."""
        xp = blobs.__array_namespace__()
        shares = self.word_shares(_counts(blobs, len(self.centroids)))
        rows = xp.take(xp.asarray(self.word_given_blob), blobs, axis=0)
        return shares, xp.argmax(self._in_context(rows, shares), axis=1)

    def _in_context(self, rows: Array, shares: Array) -> Array:
        """(regions, words): how well each word suits each region. The paper asks the table alone."""
        return rows


@dataclass(frozen=True)
class RelevanceScorer(BlobScorer):
    """CMRM (Jeon et al., 2003): P(w | photo) ∝ Σ P(w | J) Π P(b | J), over training photos J and the photo's blobs b.

    The table only says which of the photo's words each region takes.
    """

    example_blobs: NDArray[np.int64]
    """(examples, most): each training photo's blobs."""
    example_gains: Floats
    """(examples, most): log P(b | J) less what it would be if J lacked the blob. Zero for padding."""
    word_given_example: Floats
    """(examples, words): P(w | J)"""
    most_regions: float
    """A bag of more regions counts as this many, or one training photo would take all the weight."""

    def word_shares(self, counts: Array) -> Array:
        xp = counts.__array_namespace__()
        counts = counts * xp.clip(self.most_regions / xp.sum(counts), None, 1.0)
        shared = xp.reshape(xp.take(counts, xp.asarray(self.example_blobs.ravel())), self.example_blobs.shape)
        return softmax(xp.sum(shared * xp.asarray(self.example_gains), axis=1)) @ xp.asarray(self.word_given_example)

    def _in_context(self, rows: Array, shares: Array) -> Array:
        xp, words = shares.__array_namespace__(), self.word_given_example.shape[1]
        is_leading = _counts(largest(shares, min(ANNOTATION_LENGTH, words)), words) > 0
        is_likely = is_leading & (shares >= LEAST_RIVAL * xp.max(shares))
        return xp.where(is_likely, rows, -xp.ones_like(rows))


@dataclass(frozen=True)
class BlobContext:
    """A blob model has no topics. Text that names a word raises its odds."""

    mention_weight: float = 1.0

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference:
        xp = scores.__array_namespace__()
        if text is not None:
            scores = scores + self.mention_weight * text.mentions
        return Inference(sigmoid(scores), xp.ones_like(scores[:1]))

    def alone(self, scores: Floats) -> Floats:
        return np.asarray(sigmoid(scores))

    def tables(self) -> Mapping[str, Table]:
        return {}


def _counts(numbers: Array, size: int) -> Array:
    """(size,): how often each of 0 … size − 1 occurs."""
    xp = numbers.__array_namespace__()
    return xp.sum(xp.astype(numbers[:, None] == xp.arange(size), xp.float32), axis=0)
