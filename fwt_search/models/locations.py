"""From the regions' evidence for a word to its location in the photo."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Position
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Location

_TEMPERATURE = 1.5
"""Softens the evidence, so that several good regions together outweigh one better stray."""
_POINT_BLUR = 0.1
_MASK_BLUR = 0.05
"""Both in photo widths."""
_CENTRE_PULL = 2.0
"""Settles near-ties: the background of a large subject hints at it too, and subjects are seldom at the edge."""
_EDGE_OF_THING = 0.3
"""The thing ends where its heat falls to this share of the point's."""


def location_of(evidence: Floats, masks: NDArray[np.bool_]) -> Location:
    """From log-scale evidence (regions,) and masks (regions, rows, columns). The mask is one piece."""
    from scipy.ndimage import label

    parts = is_part(masks)
    if parts.any():
        evidence, masks = evidence[parts], masks[parts]
    heat = (np.exp((evidence - evidence.max()) / _TEMPERATURE)[:, None, None] * masks).max(axis=0)
    ys, xs = ((np.arange(cells) + 0.5) / cells for cells in heat.shape)
    pull = np.exp(-_CENTRE_PULL * ((ys[:, None] - 0.5) ** 2 + (xs - 0.5) ** 2))
    row, column = np.unravel_index(np.argmax(_blurred(heat, _POINT_BLUR) * pull), heat.shape)
    outline = _blurred(heat, _MASK_BLUR)
    pieces, _ = label(outline >= _EDGE_OF_THING * outline[row, column])
    mask = pieces == pieces[row, column]
    rows, columns = np.nonzero(mask)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (mask.shape[::-1] * 2)
    left, top, right, bottom = box.tolist()
    return Location((float(xs[column]), float(ys[row])), (left, top, right, bottom), mask)


def in_file(location: Location, frame: int, position: Position) -> Location:
    """From a location in one frame. That in a tile becomes one in the whole picture."""
    location = replace(location, frame=frame, time=position.time, page=position.page)
    if position.tile is None:
        return location
    start, size = np.array(position.tile[:2]), np.subtract(position.tile[2:], position.tile[:2])
    x, y, left, top, right, bottom = (
        (start + np.reshape([*location.point, *location.box], (3, 2)) * size).ravel().tolist()
    )
    cells = np.array(location.mask.shape)
    whole = np.maximum((cells / size[::-1]).round().astype(int), cells)
    before = np.minimum((start[::-1] * whole).round().astype(int), whole - cells)
    mask = np.pad(location.mask, np.column_stack([before, whole - cells - before]))
    return replace(location, point=(x, y), box=(left, top, right, bottom), mask=mask)


def is_part(masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """(regions,): a region that is the whole photo, or too small for the grid, says nothing of where."""
    return np.asarray(masks.any(axis=(1, 2)) & ~masks.all(axis=(1, 2)))


def _blurred(heat: NDArray[np.floating], width: float) -> NDArray[np.float64]:
    """Each cell becomes a Gaussian-weighted mean of the photo's cells, so that edges are not dimmed."""
    kernels = (np.exp(-0.5 * ((np.arange(n)[:, None] - np.arange(n)) / (n * width)) ** 2) for n in heat.shape)
    down, across = (kernel / kernel.sum(axis=1, keepdims=True) for kernel in kernels)
    return np.asarray(down @ heat @ across.T)
