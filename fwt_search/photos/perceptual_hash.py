"""A few bytes that stay nearly the same when a photo is resized or compressed again, whatever the model."""

import numpy as np
from PIL import Image

from fwt_index.records import PERCEPTUAL_HASH_BYTES

LEAST_SIZE = 96
"""A photo that is decoded any smaller gives another hash."""

_SIDE = 32
_FREQUENCIES = 11
_FLAT = 2.0
"""In grey levels. Below this contrast a pattern is mostly noise, and counts for little."""

_steps = np.arange(_FREQUENCIES)
_COSINES = np.cos(np.pi * _steps[:, None] * (np.arange(_SIDE) + 0.5) / _SIDE) / _SIDE
_WEIGHTS = np.hypot(_steps[:, None], _steps)
"""Detail is fainter than the broad layout, but is what tells two photos of one scene apart."""


def perceptual_hash(image: Image.Image) -> bytes:
    """Signed bytes, compared by Euclidean distance: the low frequencies of the brightness, and the mean colour."""
    reduced = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=2.0)
    small = np.asarray(reduced.convert("YCbCr"), np.float64)
    pattern = (_COSINES @ small[..., 0] @ _COSINES.T * _WEIGHTS).ravel()[1:]
    pattern *= 127 / np.hypot(np.linalg.norm(pattern), _FLAT)
    marker = 1  # A row of zeros stands for a picture without a hash.
    values = np.hstack([pattern, small.mean(axis=(0, 1)) - 128, marker])
    return values.round().clip(-127, 127).astype(np.int8).tobytes().ljust(PERCEPTUAL_HASH_BYTES, b"\0")


def layout_cosine(one: bytes, other: bytes) -> float:
    """Between the brightness patterns of two hashes, with one turned or mirrored as fits best. 0 if one is blank."""
    a, b = (np.r_[0.0, np.frombuffer(x, np.int8)[: _FREQUENCIES**2 - 1]].reshape(_WEIGHTS.shape) for x in (one, other))
    signs = (np.ones(_FREQUENCIES), (-1.0) ** _steps)  # A mirror negates the odd frequencies.
    best = max(rows @ (a * turned) @ columns for turned in (b, b.T) for rows in signs for columns in signs)
    return float(best / max(float(np.linalg.norm(a) * np.linalg.norm(b)), 1))
