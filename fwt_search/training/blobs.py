"""Training a blob model: standardise the regions, cluster them, and link the blobs to words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats
from fwt_search.models.blobs import BlobContext, BlobScorer, RelevanceScorer
from fwt_search.models.model import Model
from fwt_search.training.blob_tables import Matrix, MatrixName, TableName, word_given_blob
from fwt_search.training.clusters import Clusters, k_means, weighted_k_means
from fwt_search.training.examples import Examples
from fwt_search.training.options import TrainingOptions, check_settings

MOST_AXES = 64
"""Features with more dimensions are clustered on this many principal axes."""
WORD_SMOOTHING = 0.1
BLOB_SMOOTHING = 0.95
"""CMRM's α and β."""
_MOST_POINTS = 120_000
_MOST_REGIONS = 10.0


@dataclass(frozen=True)
class BlobOptions:
    blobs: int = 500
    """How many blob tokens to make."""
    clustering: Literal["ptk", "pts"] = "pts"
    """`ptk` is plain K-means; `pts` gives each blob its own feature weights."""
    matrix: MatrixName = "m2"
    """`m1` counts words and blobs; `m2` weighs them by tf-idf."""
    table: TableName = "em"
    """How p(word | blob) is estimated."""
    annotation: Literal["table", "cmrm"] = "cmrm"
    """`table` gives each region its blob's word; `cmrm` chooses the words from all of a photo's blobs together."""

    def __post_init__(self) -> None:
        check_settings(self)


@dataclass(frozen=True)
class Space:
    """Where regions are clustered. The fields are those of `BlobScorer`."""

    mean: Floats
    projection: Floats

    @classmethod
    def fit(cls, vectors: Floats) -> "Space":
        mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = vectors - mean
        covariance = centred.T @ centred / len(vectors)
        variances, axes = covariance.diagonal(), np.eye(len(mean))
        if len(mean) > MOST_AXES:
            variances, axes = (x[..., ::-1][..., :MOST_AXES] for x in np.linalg.eigh(covariance))
        # A constant feature tells no regions apart, and its rounding noise must not be scaled up.
        varies = variances > max(1e-12 * variances.max(), 1e-12)
        return cls(mean, (axes / np.sqrt(np.where(varies, variances, np.inf))).astype(np.float32))

    def points(self, vectors: Floats) -> Floats:
        return np.asarray((vectors - self.mean) @ self.projection)


def train_blobs(examples: Examples, options: BlobOptions, common: TrainingOptions) -> Model:
    sample = sample_regions(examples, common)
    space = Space.fit(sample)
    points = space.points(sample)
    common.report("Clustering regions", 0, None)
    clusters = k_means(points, options.blobs, common.seed)
    if options.clustering == "pts":
        clusters = weighted_k_means(points, clusters)
    if (made := len(clusters.centroids)) < 0.9 * options.blobs:
        common.warn(f"The photos have too few distinct regions for {options.blobs:,} blobs, so the model has {made:,}")

    def tokens(photo: int) -> NDArray[np.intp]:
        return clusters.assign(space.points(examples.bag(photo).vectors))

    blobs = count_blobs(list(common.map("Assigning blobs", tokens, range(len(examples)))), made)
    scorer = link(space, clusters, examples.labels.astype(np.float64), blobs, options)
    return Model(examples.vocabulary, examples.features, scorer, BlobContext())


def sample_regions(examples: Examples, common: TrainingOptions) -> Floats:
    """Every region, or an equal share of each photo's if there are too many to cluster."""
    share = -(-_MOST_POINTS // len(examples))

    def sample(photo: int) -> Floats:
        vectors = examples.bag(photo).vectors
        return vectors[np.random.default_rng([common.seed, photo]).permutation(len(vectors))[:share]]

    return np.concatenate(list(common.map("Reading regions", sample, range(len(examples)))))


def count_blobs(tokens: Sequence[NDArray[np.intp]], blobs: int) -> Matrix:
    """Each photo's tokens → (photos, blobs)."""
    return np.array([np.bincount(photo, minlength=blobs) for photo in tokens], np.float64)


def link(space: Space, clusters: Clusters, words: Matrix, blobs: Matrix, options: BlobOptions) -> BlobScorer:
    """From the training photos' counts of words (photos, words) and of blobs (photos, blobs)."""
    table = word_given_blob(words, blobs, options.matrix, options.table).astype(np.float32)
    parts = (space.mean, space.projection, clusters.centroids, clusters.weights, table)
    if options.annotation == "table":
        return BlobScorer(*parts)
    labelled = words.any(axis=1)
    return RelevanceScorer(*parts, *_relevance_models(words[labelled], blobs[labelled]), _MOST_REGIONS)


def _relevance_models(words: Matrix, blobs: Matrix) -> tuple[NDArray[np.int64], Floats, Floats]:
    """P(x | J) = (1 − λ) · x's share of photo J + λ · its share of all photos, for words and for blobs."""
    own_words, own_blobs = (x / x.sum(axis=1, keepdims=True) for x in (words, blobs))
    word_given_example = (1 - WORD_SMOOTHING) * own_words + WORD_SMOOTHING * own_words.mean(axis=0)
    gains = np.log1p((1 - BLOB_SMOOTHING) * own_blobs / (BLOB_SMOOTHING * own_blobs.mean(axis=0)).clip(1e-30))
    present = np.argsort(-gains, axis=1, kind="stable")[:, : (blobs > 0).sum(axis=1).max()].astype(np.int64)
    return present, np.take_along_axis(gains, present, axis=1).astype(np.float32), word_given_example.astype(np.float32)
