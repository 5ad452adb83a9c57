"""Eight-bit quantisation of weights."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def quantize_rows(rows: Floats) -> tuple[NDArray[np.int8], Floats]:
    """(..., n) → int8 (..., n) and one scale a row (...), whose product is close to the rows."""
    scales = (np.maximum(np.abs(rows).max(axis=-1), 1e-12) / 127).astype(np.float32)
    return np.rint(rows / scales[..., None]).astype(np.int8), scales


def smoothing_scales(activation_range: Floats, weight: Floats, strength: float = 0.5) -> Floats:
    """SmoothQuant (Xiao et al. 2023): (inputs,) factors to move from a layer's input into its weight (outputs, inputs).

    A few input channels are hundreds of times larger than the rest, and would use up all 256 levels.
    """
    weight_range = np.maximum(np.abs(weight).max(axis=0), 1e-5)
    scales: Floats = np.maximum(activation_range, 1e-5) ** strength / weight_range ** (1 - strength)
    return scales.astype(np.float32)
