"""Region vectors in 72 bytes each, by transform coding.

The bits go to the directions in which regions vary and words differ, so that word scores lose the least. A decoded
vector is linear in the bits, and so is any word's score: a scan never needs the vectors themselves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats

Bytes = NDArray[np.uint8]


class Band:
    """Directions that get the same number of bits."""

    def __init__(self, bits: int, step: float, directions: slice, byte_range: slice) -> None:
        self.bits = bits
        self.step = step
        self.directions = directions
        self.bytes = byte_range
        self.shifts = np.arange(8 - bits, -1, -bits).astype(np.uint8)
        """Where each of a byte's levels lies in it."""
        self.masks = np.uint8(2**bits - 1) << self.shifts


BANDS = (
    Band(4, 0.335, slice(0, 64), slice(0, 32)),
    Band(2, 0.996, slice(64, 160), slice(32, 56)),
    Band(1, 1.596, slice(160, 288), slice(56, 72)),
)
"""The most important directions first. The steps are those of the best uniform quantisers of a Gaussian (Max 1960)."""
DIRECTIONS: int = BANDS[-1].directions.stop
REGION_BYTES: int = BANDS[-1].bytes.stop

_BAND_OF_DIRECTION = [band for band in BANDS for _ in range(DIRECTIONS)[band.directions]]
_BITS = np.array([band.bits for band in _BAND_OF_DIRECTION])
_STEPS = np.array([band.step for band in _BAND_OF_DIRECTION], np.float32)
_MIDDLES = ((2.0**_BITS - 1) / 2).astype(np.float32)
_DIRECTION_OF_BIT = np.repeat(np.arange(DIRECTIONS), _BITS)
_SHIFT_OF_BIT = np.concatenate([np.arange(bits)[::-1] for bits in _BITS]).astype(np.uint8)
_FIRST_BITS = np.cumsum(_BITS) - _BITS


@dataclass(frozen=True)
class RegionCodec:
    mean: Floats
    """(width,)"""
    analysis: Floats
    """(DIRECTIONS, width): a centred vector → coordinates of unit variance."""
    synthesis: Floats
    """(DIRECTIONS, width): coordinates → a centred vector."""

    @classmethod
    def fit(cls, regions: Floats, words: Floats) -> "RegionCodec":
        """The principal directions of `regions`, in the metric that scores against `words` induce."""
        spread = np.cov(words.T)
        # The ridge stands for the phrases that are not among the words.
        values, axes = np.linalg.eigh(spread + 0.2 * spread.diagonal().mean() * np.eye(len(spread)))
        metric = (axes * np.sqrt(values)) @ axes.T
        variances, directions = np.linalg.eigh(metric @ np.cov(regions.T) @ metric)
        variances = np.maximum(variances, 1e-9 * variances.max())  # Few photos may not span every direction.
        analysis = (metric @ directions / np.sqrt(variances))[:, ::-1]
        synthesis = np.linalg.inv(analysis)
        unused = ((0, max(DIRECTIONS - len(analysis), 0)), (0, 0))
        bases = (np.pad(x[:DIRECTIONS], unused).astype(np.float32) for x in (analysis.T, synthesis))
        return cls(regions.mean(axis=0), *bases)

    def coordinates(self, vectors: Floats) -> Floats:
        """(regions, width) → (regions, DIRECTIONS)"""
        # `matvec` stays on the calling thread, where `@` would wake a BLAS pool that fights the other photos.
        return np.asarray(np.matvec(self.analysis, vectors - self.mean))

    def encode(self, vectors: Floats) -> Bytes:
        """(regions, width) → (regions, REGION_BYTES)"""
        levels = np.clip(np.rint(self.coordinates(vectors) / _STEPS + _MIDDLES), 0, 2 * _MIDDLES).astype(np.uint8)
        return np.packbits((levels[:, _DIRECTION_OF_BIT] >> _SHIFT_OF_BIT) & 1, axis=1)

    def decode(self, codes: Bytes) -> Floats:
        """(regions, REGION_BYTES) → (regions, width)"""
        levels = np.add.reduceat(np.unpackbits(codes, axis=1) << _SHIFT_OF_BIT, _FIRST_BITS, axis=1, dtype=np.uint8)
        return np.asarray(np.vecmat((levels - _MIDDLES) * _STEPS, self.synthesis) + self.mean)

    def level_weights(self, vector: Floats) -> tuple[Floats, float]:
        """A decoded region times the vector is its levels times these weights (DIRECTIONS,), plus this offset."""
        per_level = np.vecdot(self.synthesis, vector) * _STEPS
        return per_level, float(self.mean @ vector - per_level @ _MIDDLES)
