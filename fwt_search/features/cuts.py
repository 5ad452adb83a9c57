"""Segmentation by normalized cuts (Shi and Malik, 1997). The graph's nodes are superpixels, which keeps it small."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]

_SUPERPIXEL_SIDE = 16
_REACH = 1.5 * _SUPERPIXEL_SIDE
_WEAKEST_EDGE = 1e-4
"""Keeps the graph connected, so that its second eigenvector is well defined."""
_SMALLEST_REGION = 3
"""In superpixels."""


@dataclass(frozen=True)
class Cut:
    cost: float
    """Ncut(A, B) = cut(A, B) / assoc(A, V) + cut(A, B) / assoc(B, V); infinite if no cut is allowed."""
    sides: tuple[Indices, Indices]


def superpixels(pixels: NDArray[np.uint8]) -> NDArray[np.int32]:
    """(height, width, 3) → (height, width): the watershed basins of a regular grid of seeds, numbered from 0."""
    seeds = np.zeros(pixels.shape[:2], np.int32)
    grid = seeds[_SUPERPIXEL_SIDE // 2 :: _SUPERPIXEL_SIDE, _SUPERPIXEL_SIDE // 2 :: _SUPERPIXEL_SIDE]
    grid[:] = np.arange(1, grid.size + 1).reshape(grid.shape)
    basins = cv2.watershed(cv2.GaussianBlur(pixels, (3, 3), 0), seeds).astype(np.int16)
    while (unclaimed := basins <= 0).any():  # The watershed leaves out its ridges and the photo's edge.
        basins = np.where(unclaimed, cv2.dilate(basins, np.ones((3, 3), np.uint8)), basins)
    return basins.astype(np.int32) - 1


def affinities(looks: Doubles, centres: Doubles) -> Doubles:
    """(nodes, nodes): high for superpixels that look alike and lie close. `centres` is in pixels."""
    unlike, apart = (((x[:, None] - x) ** 2).sum(axis=2) for x in (looks, centres / _REACH))
    # Measured against the photo's usual contrast, so that a pale photo is cut as readily as a vivid one.
    usual = max(float(np.median(unlike[(apart > 0) & (apart < 1)])), 4.0)
    return np.asarray((np.exp(-np.sqrt(unlike / usual)) + _WEAKEST_EDGE) * (np.exp(-apart) + _WEAKEST_EDGE))


def normalized_cuts(weights: Doubles, most: int) -> Indices:
    """(nodes,): each node's region. The region with the cheapest cut is split until there are `most`."""
    regions = np.zeros(len(weights), np.intp)
    cuts = [best_cut(weights, np.arange(len(weights)))]
    while len(cuts) < most:
        cheapest = min(cuts, key=lambda cut: cut.cost)
        if np.isinf(cheapest.cost):
            break
        regions[cheapest.sides[1]] = regions.max() + 1
        cuts = [cut for cut in cuts if cut is not cheapest] + [best_cut(weights, side) for side in cheapest.sides]
    return regions


def best_cut(weights: Doubles, nodes: Indices) -> Cut:
    """The best point at which to split these nodes along the second eigenvector of (D − W) y = λ D y."""
    if len(nodes) < 2 * _SMALLEST_REGION:
        return Cut(np.inf, (nodes, nodes[:0]))
    within = weights[nodes][:, nodes]
    degrees = within.sum(axis=1)
    scale = degrees**-0.5
    _, vector = eigh(within * scale * scale[:, None], subset_by_index=[len(nodes) - 2] * 2, check_finite=False)
    order = np.argsort(vector[:, 0] * scale, kind="stable")
    volume = degrees[order].cumsum()
    crossing = volume - within[order][:, order].cumsum(axis=0).cumsum(axis=1).diagonal()
    allowed = slice(_SMALLEST_REGION - 1, -_SMALLEST_REGION)
    costs = crossing[allowed] * (1 / volume[allowed] + 1 / (volume[-1] - volume[allowed]))
    size = int(costs.argmin()) + _SMALLEST_REGION
    return Cut(float(costs.min()), (nodes[order[:size]], nodes[order[size:]]))
