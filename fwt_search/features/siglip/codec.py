"""Region vectors in 72 bytes each, by transform coding.

The bits go to the directions in which regions vary and words differ, so that word scores lose the least. A decoded
vector is linear in the bits, and so is any word's score: a scan never needs the vectors themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats

BANDS = ((4, 64), (2, 96), (1, 128))
"""(bits, number of directions that get so many), the most important directions first."""
DIRECTIONS = sum(count for _, count in BANDS)
REGION_BYTES = sum(bits * count for bits, count in BANDS) // 8

_BEST_STEPS = {4: 0.335, 2: 0.996, 1: 1.596}  # The best uniform quantisers of a unit Gaussian (Max 1960).
_BITS = np.array([bits for bits, count in BANDS for _ in range(count)])
_STEPS = np.array([_BEST_STEPS[bits] for bits in _BITS], np.float32)
_MIDDLES = ((2.0**_BITS - 1) / 2).astype(np.float32)
_DIRECTION_OF_BIT = np.repeat(np.arange(DIRECTIONS), _BITS)
_SHIFT_OF_BIT = np.concatenate([np.arange(bits)[::-1] for bits in _BITS]).astype(np.uint8)
_FIRST_BITS = np.cumsum(_BITS) - _BITS

Bytes = NDArray[np.uint8]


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

    def encode(self, vectors: Floats) -> Bytes:
        """(regions, width) → (regions, REGION_BYTES)"""
        # `matvec` stays on the calling thread, where `@` would wake a BLAS pool that fights the other photos.
        coordinates = np.matvec(self.analysis, vectors - self.mean)
        levels = np.clip(np.rint(coordinates / _STEPS + _MIDDLES), 0, 2 * _MIDDLES).astype(np.uint8)
        return np.packbits((levels[:, _DIRECTION_OF_BIT] >> _SHIFT_OF_BIT) & 1, axis=1)

    def decode(self, codes: Bytes) -> Floats:
        """(regions, REGION_BYTES) → (regions, width)"""
        levels = np.add.reduceat(np.unpackbits(codes, axis=1) << _SHIFT_OF_BIT, _FIRST_BITS, axis=1, dtype=np.uint8)
        return np.asarray(np.vecmat((levels - _MIDDLES) * _STEPS, self.synthesis) + self.mean)

    def products(self, vector: Floats) -> Callable[[Bytes], Floats]:
        """(photos, regions, REGION_BYTES) → (photos, regions): each decoded region times the vector."""
        import cv2

        per_level = self.synthesis @ vector * _STEPS
        per_bit = (per_level[_DIRECTION_OF_BIT] * 2.0**_SHIFT_OF_BIT).reshape(REGION_BYTES, 8)
        # One table for each byte's place. OpenCV looks up a table a channel, six times as fast as NumPy unpacks bits.
        tables = (np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) @ per_bit.T).astype(np.float32)[None]
        offset = self.mean @ vector - per_level @ _MIDDLES
        return lambda codes: np.einsum("prb->pr", cv2.LUT(codes, tables)) + offset
