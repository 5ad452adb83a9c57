"""The sizes that the graphs and the codes agree on."""

import numpy as np

IMAGE_SIZE = 224
GRID = 14
"""Patches along each side."""
PATCHES = GRID * GRID
WIDTH = 768
TEXT_LENGTH = 64
REGIONS_ACROSS = 5
REGIONS = REGIONS_ACROSS**2

MERGE_LAYERS = (2, 3, 4, 5, 7)
"""The layers in which similar tokens are merged."""

_bands = np.arange(GRID) * REGIONS_ACROSS // GRID
STARTING_REGIONS = (_bands[:, None] * REGIONS_ACROSS + _bands).ravel() == np.arange(REGIONS)[:, None]
"""(REGIONS, PATCHES): the tiles that clustering starts from. A region that loses all its patches is its tile."""
