"""Whether two pictures differ by no more than resizing and compression explain."""

import math
from collections.abc import Iterator
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_index.records import Floats
from fwt_search.photos.read import Photo

Pixels = NDArray[np.uint8]
"""(height, width, 3) in YCbCr."""

_MOST_PIXELS = 4_000_000
_BLANK = 12
"""Levels between the darkest and the brightest spot. Renderings within it say nothing of their files."""
_FLAT, _FLAT_SHARE = 2, 0.7
_NEARLY = 3
_SOFTNESS = 1.0
"""The blur that takes out most of what compression adds, and leaves a digit of seven pixels readable."""
_EDGE = 12
_SPOT, _SPOT_BASE, _SPOT_NOISE = 27.0, 4.0, 5.5
"""In levels: the most that any spot may differ, and less where the edges show that there is little noise."""
_DETAIL, _TONE, _COLOUR_SPOT, _TINT = 4.0, 2.5, 30.0, 4.0
"""The most for the mean at edges, the mean brightness, the colour of any spot and the mean colour."""
_GREY, _COLOURED = 1.0, 3.0


class Comparable:
    """`is_reduced` says that the photo is only a thumbnail of the one in question."""

    def __init__(self, photo: Photo, is_reduced: bool) -> None:
        self._photo, self._is_reduced = photo, is_reduced
        self._size = photo.metadata.width, photo.metadata.height
        self._last: Pixels | None = None

    def difference(self, other: Self) -> float:
        """At most 1 for copies. They are compared at the smaller's size, so that all detail which both have counts."""
        decimals = {self._photo.subsecond, other._photo.subsecond} - {""}
        if len(decimals) > 1 or self._photo.has_more() or other._photo.has_more():
            return math.inf
        small, large = sorted((self, other), key=lambda x: math.prod(x._size))
        scale = min(math.sqrt(_MOST_PIXELS / math.prod(small._size)), 1)
        size = math.ceil(small._size[0] * scale), math.ceil(small._size[1] * scale)
        pixels = small._rendered(size)
        if (self._is_reduced or other._is_reduced) and _is_mostly_flat(pixels):
            return math.inf
        found = _difference(pixels, large._rendered(size))
        if 1 < found < _NEARLY and scale == 1 and large._size != size:
            found = min(found, *(_difference(pixels, _pixels(x)) for x in large._roughly_resized(size)))
        return found

    def _rendered(self, size: tuple[int, int]) -> Pixels:
        if self._last is None or self._last.shape[1::-1] != size:
            image = self._photo.decode(min(2 * min(size), *self._size))
            # A decoder that reduces rounds the size up, which would shift the far edges.
            factor = max(round(self._size[0] / image.width), 1)
            exact = [side / factor for side in self._size]
            box = (0, 0, exact[0], exact[1]) if tuple(map(math.ceil, exact)) == image.size else None
            self._last = _pixels(image.resize(size, Image.Resampling.BICUBIC, box))
        return self._last

    def _roughly_resized(self, size: tuple[int, int]) -> Iterator[Image.Image]:
        """As the quick methods do it, which move edges by part of a pixel."""
        image = self._photo.decode(min(self._size))
        yield from (image.resize(size, method) for method in (Image.Resampling.BOX, Image.Resampling.NEAREST))
        yield Image.fromarray(cv2.resize(np.asarray(image), size))
        if (reduced := image.reduce(max(round(image.width / size[0]), 1))).size == size:
            yield reduced


def _pixels(image: Image.Image) -> Pixels:
    return np.asarray(image.convert("YCbCr"))


def _is_mostly_flat(pixels: Pixels) -> bool:
    """As screens and pages are, whose meaning lies in print that a thumbnail loses."""
    return bool((_spread(pixels[..., 0]) <= _FLAT).mean() > _FLAT_SHARE)


def _difference(first: Pixels, second: Pixels) -> float:
    one, other = (_blurred(x[..., 0], _SOFTNESS) for x in (first, second))
    if min(np.ptp(one), np.ptp(other)) < _BLANK:
        return math.inf
    return float(max(*_in_brightness(one, other), *_in_colour(first, second)))


def _in_brightness(one: Floats, other: Floats) -> tuple[float, ...]:
    """Compression errs a little at every edge. Another digit differs at one spot, and the next frame everywhere."""
    change = one - other
    # Resizing filters differ in sharpness: take out the part of the change that a further blur explains.
    mean = (one + other) / 2
    detail = mean - _blurred(mean, _SOFTNESS)
    change -= np.clip(np.vdot(change, detail) / (np.vdot(detail, detail) + 1), -1, 1) * detail
    errors, spread = np.abs(change), _spread(mean)
    at_edges = errors[spread >= min(_EDGE, spread.max() / 2)]
    allowed = min(_SPOT_BASE + _SPOT_NOISE * np.quantile(at_edges, 0.75), _SPOT)
    return errors.max() / allowed, at_edges.mean() / _DETAIL, np.abs(_blocks(change)).mean() / _TONE


def _in_colour(first: Pixels, second: Pixels) -> tuple[float, ...]:
    """Colour is stored coarsely, so it is compared coarsely."""
    one, other = (_blocks(x)[..., 1:] - 128 for x in (first, second))
    least, most = sorted(np.abs(x).max() for x in (one, other))
    change = np.abs(one - other)
    return change.max() / _COLOUR_SPOT, change.mean() / _TINT, math.inf if least <= _GREY and most >= _COLOURED else 0


def _blurred(levels: Pixels | Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(levels.astype(np.float32), (0, 0), sigma))


def _spread(levels: Pixels | Floats) -> Floats:
    """The range of levels around each pixel."""
    return np.asarray(cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))


def _blocks(levels: Pixels | Floats) -> Floats:
    """The means of about 8 × 8 pixels."""
    size = [max(side // 8, 1) for side in levels.shape[1::-1]]
    return np.asarray(cv2.resize(levels, size, interpolation=cv2.INTER_AREA), np.float32)
