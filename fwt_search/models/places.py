"""From the regions' evidence for a word to its place in the photo."""

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats
from fwt_search.models.interface import Location

_MARGIN = 0.7
"""Regions whose log evidence is within this of the best one's belong to the thing too."""
_BLUR = 0.1
"""In photo widths. The point is where the evidence is densest, which keeps it off a region's stray cells."""


def location_of(evidence: Floats, masks: NDArray[np.bool_]) -> Location:
    """From log-scale evidence (regions,) and masks (regions, rows, columns)."""
    parts = masks.any(axis=(1, 2)) & ~masks.all(axis=(1, 2))
    if parts.any():  # A region that is the whole photo says nothing of where.
        evidence, masks = evidence[parts], masks[parts]
    heat = (np.exp(evidence - evidence.max())[:, None, None] * masks).max(axis=0)
    mask = heat >= np.exp(-_MARGIN)
    ys, xs = ((np.arange(cells) + 0.5) / cells for cells in mask.shape)
    down, across = (np.exp(-0.5 * ((centres[:, None] - centres) / _BLUR) ** 2) for centres in (ys, xs))
    row, column = np.unravel_index(np.argmax(down @ heat @ across * mask), mask.shape)
    rows, columns = np.nonzero(mask)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (mask.shape[::-1] * 2)
    left, top, right, bottom = box.tolist()
    return Location((float(xs[column]), float(ys[row])), (left, top, right, bottom), mask)
