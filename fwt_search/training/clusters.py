"""Blob tokens: K-means, plain (PTK) or with feature weights for each cluster (PTS; blob-token paper, 2.2.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from fwt_search.features.interface import Floats
from fwt_search.models.blobs import nearest_blobs

Indices = NDArray[np.intp]

BINS = 10
"""The paper gives no number. From 5 to 50 they do equally well."""
_MOST_ROUNDS = 30
_SETTLED = 0.005
"""Clustering ends when no more than this share of the points changes cluster."""
_BATCH = 1024


@dataclass(frozen=True)
class Clusters:
    centroids: Floats
    """(blobs, dimensions)"""
    weights: Floats
    """(blobs, dimensions): each row sums to one."""

    def assign(self, points: Floats) -> Indices:
        batches = np.array_split(points, len(points) // _BATCH + 1)
        return np.concatenate([nearest_blobs(batch, self.centroids, self.weights) for batch in batches])


def k_means(points: Floats, count: int, seed: int) -> Clusters:
    """PTK. There are fewer than `count` clusters if the points do not fill so many."""
    sample = points[np.random.default_rng(seed).permutation(len(points))[: 10 * count]]
    _, firsts = np.unique(sample, axis=0, return_index=True)
    centroids = sample[np.sort(firsts)[:count]]
    return _refine(points, Clusters(centroids, _equal_weights(points, np.arange(len(centroids)))), _equal_weights)


def weighted_k_means(points: Floats, start: Clusters) -> Clusters:
    """PTS, from the clusters of plain K-means."""
    return _refine(points, start, histogram_weights)


def histogram_weights(points: Floats, members: Indices) -> Floats:
    """(blobs, dimensions): density = 1 − ΣY / (X · max Y) for X bins of heights Y, divided by its sum over features.

    The bins span the cluster's own range. Over the range of all points, every feature of a cluster would look dense.
    """
    count, dimensions = int(members.max()) + 1, points.shape[1]
    order = np.argsort(members, kind="stable")
    starts = np.searchsorted(members[order], np.arange(count))
    low, high = (extreme.reduceat(points[order], starts) for extreme in (np.minimum, np.maximum))
    step = np.where(high > low, high - low, 1) / BINS
    bins = ((points - low[members]) / step[members]).astype(np.intp).clip(max=BINS - 1)
    cells = (members[:, None] * dimensions + np.arange(dimensions)) * BINS + bins
    heights = np.bincount(cells.ravel(), minlength=count * dimensions * BINS).reshape(count, dimensions, BINS)
    density = 1 - heights.sum(axis=2) / (BINS * heights.max(axis=2)) + 1e-9  # All may be zero.
    return np.asarray(density / density.sum(axis=1, keepdims=True), np.float32)


def _equal_weights(points: Floats, members: Indices) -> Floats:
    return np.full((members.max() + 1, points.shape[1]), 1 / points.shape[1], np.float32)


def _refine(points: Floats, clusters: Clusters, weigh: Callable[[Floats, Indices], Floats]) -> Clusters:
    members = np.full(len(points), -1)
    for _ in range(_MOST_ROUNDS):
        nearest = clusters.assign(points)
        if np.mean(nearest != members) <= _SETTLED:
            break
        _, members, sizes = np.unique(nearest, return_inverse=True, return_counts=True)  # Drops empty clusters.
        sums = csc_array((np.ones(len(points), np.float32), members, np.arange(len(points) + 1))) @ points
        clusters = Clusters((sums / sizes[:, None]).astype(np.float32), weigh(points, members))
    return clusters
