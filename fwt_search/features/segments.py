"""The `segments` features: a photo's normalized-cut regions, each with the blob-token paper's 30 features (2.1)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling
from scipy.sparse import csc_array

from fwt_search.features.cuts import Doubles, affinities, normalized_cuts, superpixels
from fwt_search.features.interface import Bag, Floats, Records

MOST_REGIONS = 20
GRID = 32
"""Cells along each side of the layout."""

_ANGLES = np.arange(0, 180, 30)
_CHANNELS = ("red", "green", "blue", "L", "a", "b")
FEATURE_NAMES = (
    *(f"{statistic} {channel}" for statistic in ("mean", "deviation") for channel in _CHANNELS),
    *(f"{kind} {angle}°" for kind in ("lines", "edges") for angle in _ANGLES),
    *("area", "x", "y", "boundary", "convexity", "inertia"),
)

_CELL_PIXELS = 24
"""Every photo is scaled to about the area of a Corel photo, so that textures compare."""
_LONGEST_CELL = 12
# The columns of `_measurements`.
_COLOUR, _LAB, _SQUARES, _TEXTURE, _POSITION = slice(0, 6), slice(3, 6), slice(6, 12), slice(12, 24), slice(24, 26)


class SegmentFeatures:
    """A bag holds up to MOST_REGIONS regions, largest first. `FEATURE_NAMES` names its columns."""

    name = "segments"
    identity = "segments-2"
    dimensions = len(FEATURE_NAMES)
    decode_size = 160
    code_dtype = np.dtype(
        [("count", np.uint8), ("vectors", "<f2", (MOST_REGIONS, dimensions)), ("layout", np.uint8, (GRID, GRID))]
    )

    def prepare(self) -> None:
        """There is nothing to fetch."""

    def encode(self, image: Image) -> Records:
        regions, vectors = segment(np.asarray(image.resize(_working_size(image), Resampling.BILINEAR)))
        code = np.zeros(1, self.code_dtype)
        code["count"] = len(vectors)
        code["vectors"][0, : len(vectors)] = vectors
        code["layout"] = _layout(regions)
        return code

    def bag(self, code: np.void) -> Bag:
        count = code["count"]
        return Bag(code["vectors"][:count].astype(np.float32), code["layout"] == np.arange(count)[:, None, None])


def segment(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], Doubles]:
    """RGB (height, width, 3) → each pixel's region (height, width), and the regions' features (regions, 30)."""
    pieces = superpixels(pixels)
    sums, areas = _sums(pieces, _measurements(pixels)), np.bincount(pieces.ravel())
    region_of = _group(sums / areas[:, None], areas)
    regions = region_of[pieces]
    return regions, _describe(regions, _sums(region_of, sums) / np.bincount(region_of, areas)[:, None])


def _working_size(image: Image) -> tuple[int, int]:
    """A whole number of pixels to a cell. Only very thin photos lose their proportions."""
    aspect = image.width / image.height
    width, height = (round((_CELL_PIXELS * ratio) ** 0.5) for ratio in (aspect, 1 / aspect))
    shortest = _CELL_PIXELS // _LONGEST_CELL
    return GRID * min(max(width, shortest), _LONGEST_CELL), GRID * min(max(height, shortest), _LONGEST_CELL)


def _measurements(pixels: NDArray[np.uint8]) -> Floats:
    """(pixels, 26): six colours, their squares, twelve filter energies, and x and y in pixels."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    planes = np.empty((_POSITION.stop, *pixels.shape[:2]), np.float32)
    planes[_COLOUR] = [*cv2.split(pixels), *cv2.split(lab)]
    np.square(planes[_COLOUR], out=planes[_SQUARES])
    planes[_TEXTURE] = _oriented_energies(planes[_LAB.start])
    planes[_POSITION] = np.indices(pixels.shape[:2], np.float32)[::-1] + 0.5
    return np.asarray(cv2.transpose(planes.reshape(len(planes), -1)))


def _oriented_energies(lightness: Floats) -> Floats:
    """(12, height, width): a fine second derivative and a coarser first one, steered in steps of 30°."""
    cos, sin = np.cos(np.radians(_ANGLES)), np.sin(np.radians(_ANGLES))
    coarse = cv2.GaussianBlur(lightness, (0, 0), 1.5)
    second = [cv2.Sobel(lightness, cv2.CV_32F, dx, 2 - dx) for dx in (2, 1, 0)]
    first = [cv2.Sobel(coarse, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0)]
    lines = np.tensordot(np.array([cos**2, 2 * cos * sin, sin**2], np.float32).T, second, 1)
    edges = np.tensordot(np.array([cos, sin], np.float32).T, first, 1)
    return np.asarray(np.abs(np.concatenate([lines, edges])))


def _sums(labels: NDArray[np.integer], rows: NDArray[np.floating]) -> Doubles:
    """(labels, columns): the sum of each label's rows."""
    return np.asarray(csc_array((np.ones(labels.size), labels.ravel(), np.arange(labels.size + 1))) @ rows)


def _group(means: Doubles, areas: NDArray[np.intp]) -> NDArray[np.uint8]:
    """(superpixels,): each one's region, numbered from the largest."""
    roughness = np.log1p(means[:, _TEXTURE].mean(axis=1))
    looks = np.column_stack([means[:, _LAB] * (0.4, 1, 1), 8 * roughness])  # OpenCV stretches L from 100 to 255.
    regions = normalized_cuts(affinities(looks, means[:, _POSITION]), MOST_REGIONS)
    return np.argsort(np.argsort(-np.bincount(regions, areas), kind="stable")).astype(np.uint8)[regions]


def _describe(regions: NDArray[np.uint8], means: Doubles) -> Doubles:
    deviations = np.sqrt((means[:, _SQUARES] - means[:, _COLOUR] ** 2).clip(0))
    shapes = [_shape(regions == region) for region in range(len(means))]
    # Energies span orders of magnitude: on a linear scale, every smooth region would look the same.
    return np.column_stack([means[:, _COLOUR], deviations, np.log1p(means[:, _TEXTURE]), shapes])


def _shape(mask: NDArray[np.bool_]) -> tuple[float, ...]:
    """Area, x, y, area over perimeter squared, area over the convex hull's, and moment of inertia."""
    image = mask.view(np.uint8)
    moments = cv2.moments(image, binaryImage=True)
    area = moments["m00"]
    outlines, _ = cv2.findContours(image, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # Outlines run through the centres of the outermost pixels, half a pixel inside the true edge.
    perimeter = sum(cv2.arcLength(outline, closed=True) + 4 for outline in outlines)
    hull = cv2.convexHull(np.concatenate(outlines))
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1
    x, y = (moments["m10"] / area + 0.5) / mask.shape[1], (moments["m01"] / area + 0.5) / mask.shape[0]
    return area / mask.size, x, y, area / perimeter**2, area / hull_area, moments["nu20"] + moments["nu02"]


def _layout(regions: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """(GRID, GRID): the region in the middle of each cell."""
    height, width = (side // GRID for side in regions.shape)
    return regions[height // 2 :: height, width // 2 :: width]
