"""The quality `refined`: a photo and its four enlarged corners, condensed into as many regions as one pass has."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.optimize import linear_sum_assignment

from fwt_index.records import Box
from fwt_search.base.arrays import unit
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.features.siglip.qualities import CROP_SIDE

Pass = tuple[Floats, NDArray[np.int64]]
"""The vectors (1 + REGIONS, width), and each patch's region (patches,)."""

WHOLE: Box = (0, 0, 1, 1)
_OWN_SHARE = 0.4
"""Of the photo's own vector in the new one. The rest is the mean of the crops'."""


def corners(side: float) -> list[Box]:
    return [(x, y, x + side, y + side) for y in (0, 1 - side) for x in (0, 1 - side)]


VIEWS = [WHOLE, *corners(CROP_SIDE)]


def condensed(passes: list[Pass], coordinates: Callable[[Floats], Floats]) -> Pass:
    """Ward's clustering joins the regions that look alike, so a small thing that looks like nothing else keeps one.

    It compares the codec's `coordinates`, in which the directions that tell words apart count as much as the scenery.
    """
    vectors = np.array([vectors for vectors, _ in passes])
    regions, grid = vectors[:, 1:].reshape(-1, vectors.shape[-1]), round(len(passes[0][1]) ** 0.5)
    members = np.arange(REGIONS)[:, None] == cut_tree(ward(unit(coordinates(regions))), REGIONS).T
    whole = _OWN_SHARE * vectors[0, 0] + (1 - _OWN_SHARE) * vectors[1:, 0].mean(axis=0)
    layouts = [layout.reshape(grid, grid) for _, layout in passes]
    cover = np.einsum("kr,ijr->ijk", members.astype(np.float32), painted(layouts, VIEWS, 2 * grid))
    cover = cover.reshape(grid, 2, grid, 2, REGIONS).sum(axis=(1, 3)).reshape(-1, REGIONS)
    layout = cover.argmax(axis=1)
    patches, owners = linear_sum_assignment(cover, maximize=True)  # Even the smallest region keeps a place.
    layout[patches] = owners
    return unit(np.array([whole, *(regions[x].sum(axis=0) for x in members)])), layout


def painted(layouts: list[NDArray[np.int64]], boxes: list[Box], cells: int) -> Floats:
    """(cells, cells, passes × REGIONS): the weight of each pass's regions in each cell of the photo."""
    middles, layers = (np.arange(cells) + 0.5) / cells, []
    for layout, (left, top, right, bottom) in zip(layouts, boxes, strict=True):
        grid = len(layout)
        rows, columns = (
            np.floor((middles - start) / (stop - start) * grid).astype(int)
            for start, stop in ((top, bottom), (left, right))
        )
        inside = np.outer(*((x >= 0) & (x < grid) for x in (rows, columns)))
        layers.append(
            (layout[np.ix_(rows % grid, columns % grid)][..., None] == np.arange(REGIONS)) & inside[..., None]
        )
    canvas = np.concatenate(layers, axis=-1).astype(np.float32)
    return np.asarray(canvas / canvas.sum(axis=-1, keepdims=True))
