"""The `siglip` features: the whole photo and its regions, as stored codes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.npz import digest
from fwt_exporters.quantize import quantize_rows
from fwt_index.records import REFINED
from fwt_search.base.errors import InputError
from fwt_search.features.interface import Bag, Floats, Records
from fwt_search.features.siglip.checkpoint import Checkpoint
from fwt_search.features.siglip.codec import REGION_BYTES, RegionCodec
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.features.siglip.products import Products
from fwt_search.features.siglip.qualities import CROP_SIDE, DEFAULT_QUALITY, QUALITIES

if TYPE_CHECKING:
    from PIL.Image import Image

CODEC_FILE = Path(__file__).parents[2] / "data" / "codec.npz"


@dataclass(frozen=True)
class Conversion:
    """What was measured on another checkpoint. For the default one, the package's data holds the same."""

    checkpoint: Checkpoint
    ranges: Mapping[str, Floats]
    codec: RegionCodec
    gain: float
    """The length of a photo's vectors, at which their products with words spread like the default checkpoint's."""


class SiglipFeatures:
    """A bag's first vector is the whole photo's. Codes of every quality are alike, so any model reads them."""

    name = "siglip"

    def __init__(
        self, encoder: Encoder | None = None, quality: str = DEFAULT_QUALITY, conversion: Conversion | None = None
    ) -> None:
        if quality not in QUALITIES:
            raise InputError(f"there is no quality {quality!r}: choose from {', '.join(QUALITIES)}")
        self.encoder = encoder or Encoder()
        self.quality = quality
        self.conversion = conversion
        self._geometry = geometry = self.encoder.checkpoint.geometry
        self._gain = conversion.gain if conversion else 1.0
        self.identity = self.encoder.identity
        if conversion:
            self.identity += f"-{digest((conversion.codec, conversion.gain))}"
        self.dimensions = geometry.vision.width
        self.decode_size = round(geometry.image_size / (CROP_SIDE if quality == REFINED else 1))
        self.code_dtype = np.dtype(
            [
                ("whole", np.int8, self.dimensions),
                ("whole_scale", "<f4"),
                ("regions", np.uint8, (REGIONS, REGION_BYTES)),
                ("layout", np.uint8, geometry.patches),
            ]
        )

    def __reduce__(self) -> tuple[type, tuple[Encoder, str, Conversion | None]]:
        return SiglipFeatures, (self.encoder, self.quality, self.conversion)

    def at_quality(self, quality: str) -> SiglipFeatures:
        return SiglipFeatures(self.encoder, quality, self.conversion)

    @cached_property
    def codec(self) -> RegionCodec:
        if self.conversion:
            return self.conversion.codec
        with np.load(CODEC_FILE) as arrays:
            return RegionCodec(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def prepare(self) -> None:
        self.encoder.prepare(self.quality)

    def encode(self, image: Image) -> Records:
        if self.quality != REFINED:
            return self.pack(*self.encoder.regions(image, self.quality))
        from fwt_search.base.boxes import cropped
        from fwt_search.features.siglip.closer_look import VIEWS, condensed

        passes = [self.encoder.regions(cropped(image, box), REFINED) for box in VIEWS]
        return self.pack(*condensed(passes, lambda regions: self.codec.coordinates(regions * self._gain)))

    def pack(self, vectors: Floats, layout: NDArray[np.int64]) -> Records:
        vectors = vectors * self._gain
        return np.array([(*quantize_rows(vectors[0]), self.codec.encode(vectors[1:]), layout)], self.code_dtype)

    def bag(self, code: np.void) -> Bag:
        vectors = np.vstack([code["whole"] * code["whole_scale"], self.codec.decode(code["regions"])])
        return Bag(vectors, self.masks(code))

    def masks(self, code: np.void) -> NDArray[np.bool_]:
        members = code["layout"] == np.arange(REGIONS)[:, None]
        geometry = self._geometry
        regions = np.where(members.any(axis=1)[:, None], members, geometry.starting_regions)
        return np.vstack([np.ones(geometry.patches, bool), regions]).reshape(-1, geometry.grid, geometry.grid)

    def products(self, vector: Floats) -> Products:
        return Products(self.codec, vector)
