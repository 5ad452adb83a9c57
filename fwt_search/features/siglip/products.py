"""Stored codes times a vector, in 8-bit arithmetic and without decoding them.

A product is linear in a code's levels. So masks part the levels that share a byte, their weights are spelled in a few
small digits, and one integer matrix product does the rest.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.runtime import Session, open_session
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.codec import BANDS, DIRECTIONS, REGION_BYTES, Bytes, RegionCodec
from fwt_search.features.siglip.geometry import REGIONS

_LARGEST_DIGIT = 64
"""With larger ones, the products would overflow 16 bits on CPUs without VNNI."""
_DIGITS = 4
"""Of seven bits each, which is more than a float holds."""
_SIGN = np.uint8(128)
"""Flipping this bit turns a signed byte into an unsigned one that is so much larger, and back."""
_PHOTOS_IN_CACHE = 448
_WHOLES_IN_CACHE = 1280


class Products:
    """Each bag's vectors times one vector."""

    def __init__(self, codec: RegionCodec, vector: Floats) -> None:
        per_level, offset = codec.level_weights(vector)
        per_row = _row_weights(per_level)
        self._whole = _Digits.of(vector)
        self._regions = _Digits.of(per_row)
        self._offset = np.float32(offset + _SIGN * per_row[:REGION_BYTES].sum())

    def __call__(self, codes: Records) -> Floats:
        """(photos, 1 + REGIONS)"""
        products = np.empty((1 + REGIONS, len(codes)), np.float32)
        products[0] = self._of_wholes(codes)
        digits = self._regions.digits.view(np.uint8) + np.uint8(_LARGEST_DIGIT)
        for block in _blocks(len(codes), _PHOTOS_IN_CACHE):
            sums = _multiply(digits, _LARGEST_DIGIT, _level_rows(codes["regions"][block]))
            products[1:, block] = self._regions.joined(sums)
        products[1:] += self._offset
        return products.T

    def _of_wholes(self, codes: Records) -> Floats:
        products = np.empty(len(codes), np.float32)
        digits = np.ascontiguousarray(self._whole.digits.T)[None]
        for block in _blocks(len(codes), _WHOLES_IN_CACHE):
            (sums,) = _multiply(codes["whole"][block].view(np.uint8) ^ _SIGN, _SIGN, digits)
            products[block] = self._whole.joined(sums.T.copy()) * codes["whole_scale"][block]
        return products


@dataclass(frozen=True)
class _Digits:
    """Real weights as `units @ digits`."""

    units: Floats
    """(_DIGITS,)"""
    digits: NDArray[np.int8]
    """(_DIGITS, weights)"""

    @classmethod
    def of(cls, weights: NDArray[np.floating]) -> Self:
        base = 2.0 * _LARGEST_DIGIT
        units = max(float(np.abs(weights).max()), 1e-20) / _LARGEST_DIGIT / base ** np.arange(_DIGITS)
        digits = np.rint(weights / units[:, None])
        digits[1:] -= base * digits[:-1]
        return cls(units.astype(np.float32), digits.astype(np.int8))

    def joined(self, sums: NDArray[np.int32]) -> Floats:
        """Products with each digit (..., _DIGITS, photos) → products with the weights (..., photos)"""
        return np.asarray(np.einsum("d,...dp->...p", self.units, sums.astype(np.float32)))


def _level_rows(regions: Bytes) -> NDArray[np.int8]:
    """(photos, REGIONS, REGION_BYTES) → (REGIONS, DIRECTIONS, photos), so that every step runs along the photos.

    A byte's first level would not fit a signed byte once masked, so the whole bytes less 128 come first in their stead.
    Then come each band's later levels, masked but not shifted.
    """
    photos = len(regions)
    turned = _run("transpose", rows=np.ascontiguousarray(regions).reshape(photos, -1)).reshape(REGIONS, -1, photos)
    rows = np.empty((REGIONS, DIRECTIONS, photos), np.uint8)
    np.bitwise_xor(turned, _SIGN, out=rows[:, :REGION_BYTES])
    start = REGION_BYTES
    for band in BANDS:
        masks, packed = band.masks[1:, None, None], turned[:, None, band.bytes]
        stop = start + len(masks) * packed.shape[2]
        np.bitwise_and(packed, masks, out=rows[:, start:stop].reshape(REGIONS, len(masks), -1, photos))
        start = stop
    return rows.view(np.int8)


def _row_weights(per_level: Floats) -> NDArray[np.float64]:
    """(DIRECTIONS,): the weights of `_level_rows`."""
    bands = [(per_level[band.directions].reshape(-1, len(band.shifts)) / 2.0**band.shifts).T for band in BANDS]
    # A whole byte holds its later levels too, so their own rows add only what is lacking.
    return np.concatenate([*(x[0] for x in bands), *((x[1:] - x[0]).ravel() for x in bands)])


def _blocks(photos: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, photos, size)]


def _multiply(left: Bytes, zero: int | np.uint8, right: NDArray[np.int8]) -> NDArray[np.int32]:
    """(left − zero) @ right: (rows, terms) and (batch, terms, columns) → (batch, rows, columns)"""
    return _run("multiply", left=left, zero=np.array(zero, np.uint8), right=right)


def _run(graph: str, **inputs: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(_session(graph).run(None, inputs)[0])


@cache
def _session(graph: str) -> Session:
    """Each graph is one operator that NumPy is slow at. `scripts/package_data/build_default_model.py` writes them."""
    return open_session((Path(__file__).parents[2] / "data" / f"{graph}.onnx").read_bytes())
