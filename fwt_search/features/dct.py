"""DCT coefficients of overlapping 8×8 YCbCr patches: section 7.1 of the Feature-Word-Topic paper."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from fwt_search.features.interface import Bag, Floats, Records

LONG_SIDE, SHORT_SIDE = 192, 128
"""Every photo is stretched to this size, lying or standing, so that a patch covers the same share of each."""
PATCH = 8
STRIDE = 4
KEPT = (22, 21, 21)
"""How many of the lowest frequencies are kept of Y, Cb and Cr."""
VIEWS = {
    "luminance": tuple(range(22)),
    "colour": tuple(range(22, 64)),
    "coarse": (*range(10), *range(22, 28), *range(43, 49)),
}
"""Named subsets of a vector's dimensions."""


class DctFeatures:
    """The code is a thumbnail, with colour at half resolution as in a JPEG. The bag has 1,457 vectors."""

    name = "dct"
    identity = "dct-1"
    dimensions = sum(KEPT)
    decode_size = SHORT_SIDE
    code_dtype: np.dtype[np.void] = np.dtype(
        [
            ("standing", np.bool_),
            ("luminance", np.uint8, (LONG_SIDE * SHORT_SIDE,)),
            ("colour", np.uint8, (2, LONG_SIDE * SHORT_SIDE // 4)),
        ]
    )

    def prepare(self) -> None:
        pass

    def encode(self, image: Image.Image) -> Records:
        standing = image.height > image.width
        luminance, *colour = image.resize(_size(standing), Image.Resampling.BICUBIC).convert("YCbCr").split()
        halved = [np.asarray(plane.reduce(2)).ravel() for plane in colour]
        return np.array([(standing, np.asarray(luminance).ravel(), halved)], self.code_dtype)

    def bag(self, code: np.void) -> Bag:
        width, height = size = _size(bool(code["standing"]))
        halved = (Image.fromarray(plane.reshape(height // 2, width // 2)) for plane in code["colour"])
        colour = (np.asarray(plane.resize(size, Image.Resampling.BILINEAR)) for plane in halved)
        planes = np.stack([code["luminance"].reshape(height, width), *colour]).astype(np.float32) - 128
        patches = sliding_window_view(planes, (PATCH, PATCH), axis=(1, 2))[:, ::STRIDE, ::STRIDE]
        vectors = [plane.reshape(-1, PATCH**2) @ _basis()[:, :kept] for plane, kept in zip(patches, KEPT, strict=True)]
        return Bag(np.hstack(vectors), _masks(width, height))


def _size(standing: bool) -> tuple[int, int]:
    return (SHORT_SIDE, LONG_SIDE) if standing else (LONG_SIDE, SHORT_SIDE)


@cache
def _basis() -> Floats:
    """(pixels, frequencies): the orthonormal two-dimensional DCT, lowest frequencies first."""
    from scipy.fft import dct

    waves = dct(np.eye(PATCH), norm="ortho", axis=0)
    frequencies = sorted(np.ndindex(PATCH, PATCH), key=lambda pair: (sum(pair), max(pair)))
    return np.column_stack([np.outer(waves[u], waves[v]).ravel() for u, v in frequencies]).astype(np.float32)


@cache
def _masks(width: int, height: int) -> NDArray[np.bool_]:
    """The cell, of one patch's size, under each patch's centre. All bags share the array."""
    down, across = (
        np.eye(side // PATCH, dtype=bool)[np.arange(PATCH // 2, side - PATCH // 2 + 1, STRIDE) // PATCH]
        for side in (height, width)
    )
    masks = (down[:, None, :, None] & across[None, :, None, :]).reshape(-1, height // PATCH, width // PATCH)
    masks.flags.writeable = False
    return np.asarray(masks)
