"""Eight-bit quantisation of weights."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def quantize_rows(rows: Floats, limits: Floats | float = 0.0) -> tuple[NDArray[np.int8], Floats]:
    """(..., n) → int8 (..., n) and one scale a row (...), at which its largest value and its limit both fit."""
    scales = (np.maximum(np.abs(rows).max(axis=-1, initial=1e-12), limits) / 127).astype(np.float32)
    return np.rint(rows / scales[..., None]).astype(np.int8), scales


def quantize_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """As `quantize_rows`, for a weight (outputs, inputs) whose products with uint8 overflow on no CPU.

    Without VNNI, x86 adds the products of inputs 2k and 2k + 1 in 16 bits, so their weights may sum to 128 at most.
    Holding each weight within ±64 would do too, but triples the error.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    return quantize_rows(weight, np.abs(pairs).max(axis=1))


def smoothing_scales(activation_range: Floats, weight: Floats, strength: float = 0.5) -> Floats:
    """SmoothQuant (Xiao et al. 2023): (inputs,) factors to move from a layer's input into its weight (outputs, inputs).

    A few input channels are hundreds of times larger than the rest, and would use up all 256 levels.
    """
    weight_range = np.maximum(np.abs(weight).max(axis=0), 1e-5)
    scales: Floats = np.maximum(activation_range, 1e-5) ** strength / weight_range ** (1 - strength)
    return scales.astype(np.float32)
