"""Cutting up a panorama or a long screenshot, which the model would see squeezed into a square."""

import math

import numpy as np

from fwt_index.records import Box

_LONG = 2.5
"""Phones' screens and wide films are not as long."""
_SHAPE = 4 / 3
_OVERLAP = 0.25
_LEAST_SIDE = 64
MAX_TILES = 48


def tiles_of(size: tuple[int, int]) -> list[Box]:
    """None for a picture of ordinary shape."""
    short, long = sorted(size)
    if long < _LONG * short or short < _LEAST_SIDE:
        return []
    length = max(_SHAPE * short / long, 1 / (1 + (MAX_TILES - 1) * (1 - _OVERLAP)))
    count = min(math.ceil((1 - length) / (length * (1 - _OVERLAP))) + 1, MAX_TILES)
    spans = [(round(start, 5), round(start + length, 5)) for start in np.linspace(0, 1 - length, count).tolist()]
    return [(a, 0.0, b, 1.0) if size[0] > size[1] else (0.0, a, 1.0, b) for a, b in spans]
