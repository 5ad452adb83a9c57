"""The `siglip` features: the whole photo and its regions, as stored codes."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from fwt_exporters.quantize import quantize_rows
from fwt_search.errors import InputError
from fwt_search.features.interface import Bag, Floats, Records
from fwt_search.features.siglip.codec import REGION_BYTES, RegionCodec
from fwt_search.features.siglip.encoder import VERSION, Encoder
from fwt_search.features.siglip.geometry import GRID, IMAGE_SIZE, PATCHES, REGIONS, STARTING_REGIONS, WIDTH

CODEC_FILE = Path(__file__).parents[2] / "data" / "codec.npz"

QUALITIES = {"fast": (64, 40, 24, 14, 10), "balanced": (32, 28, 0, 20, 16), "best": (0, 0, 0, 0, 0)}
"""Tokens merged in each of MERGE_LAYERS. Fewer tokens are faster, and blur small things."""
DEFAULT_QUALITY = "balanced"

_PHOTOS_IN_CACHE = 128


class SiglipFeatures:
    """A bag's first vector is the whole photo's. Codes of every quality are alike, and may share a library."""

    name = "siglip"
    identity = VERSION
    dimensions = WIDTH
    decode_size = IMAGE_SIZE
    code_dtype = np.dtype(
        [
            ("whole", np.int8, WIDTH),
            ("whole_scale", "<f4"),
            ("regions", np.uint8, (REGIONS, REGION_BYTES)),
            ("layout", np.uint8, PATCHES),
        ]
    )

    def __init__(self, encoder: Encoder | None = None, quality: str = DEFAULT_QUALITY) -> None:
        if quality not in QUALITIES:
            raise InputError(f"there is no quality {quality!r}: choose from {', '.join(QUALITIES)}")
        self.encoder = encoder or Encoder()
        self.merges = np.array(QUALITIES[quality], np.int64)

    @cached_property
    def codec(self) -> RegionCodec:
        return RegionCodec(**{name: array.astype(np.float32) for name, array in np.load(CODEC_FILE).items()})

    def prepare(self) -> None:
        self.encoder.prepare()

    def encode(self, image: Image) -> Records:
        return self.pack(*self.encoder.regions(image, self.merges))

    def pack(self, vectors: Floats, layout: NDArray[np.int64]) -> Records:
        return np.array([(*quantize_rows(vectors[0]), self.codec.encode(vectors[1:]), layout)], self.code_dtype)

    def bag(self, code: np.void) -> Bag:
        vectors = np.vstack([code["whole"] * code["whole_scale"], self.codec.decode(code["regions"])])
        return Bag(vectors, self.masks(code))

    def masks(self, code: np.void) -> NDArray[np.bool_]:
        members = code["layout"] == np.arange(REGIONS)[:, None]
        masks = np.vstack([np.ones(PATCHES, bool), np.where(members.any(axis=1)[:, None], members, STARTING_REGIONS)])
        return masks.reshape(-1, GRID, GRID)

    def products(self, vector: Floats) -> Callable[[Records], Floats]:
        """codes → (photos, 1 + REGIONS): each bag's vectors times this one, without building the bags."""
        multiply_regions = self.codec.products(vector)

        def multiply(codes: Records) -> Floats:
            products = np.empty((len(codes), 1 + REGIONS), np.float32)
            for start in range(0, len(codes), _PHOTOS_IN_CACHE):
                some, rows = (x[start : start + _PHOTOS_IN_CACHE] for x in (codes, products))
                rows[:, 0] = np.einsum("pw,w->p", some["whole"], vector) * some["whole_scale"]
                rows[:, 1:] = multiply_regions(some["regions"])
            return products

        return multiply
