"""Small array functions that run on NumPy arrays and trace to ONNX alike."""

from typing import Any

Array = Any
"""An array of any library that follows the array API standard."""


def logsumexp(x: Array, axis: int) -> Array:
    xp = x.__array_namespace__()
    peak = xp.max(x, axis=axis, keepdims=True)
    return xp.log(xp.sum(xp.exp(x - peak), axis=axis)) + xp.squeeze(peak, axis=axis)


def softmax(x: Array, axis: int = -1) -> Array:
    xp = x.__array_namespace__()
    return normalized(xp.exp(x - xp.max(x, axis=axis, keepdims=True)), axis)


def sigmoid(x: Array) -> Array:
    xp = x.__array_namespace__()
    return 1 / (1 + xp.exp(-xp.clip(x, -60.0, 60.0)))


def normalized(x: Array, axis: int = -1) -> Array:
    """Scaled to a sum of one."""
    xp = x.__array_namespace__()
    return x / xp.clip(xp.sum(x, axis=axis, keepdims=True), 1e-30, None)


def unit(x: Array) -> Array:
    """Scaled to length one along the last axis."""
    xp = x.__array_namespace__()
    return x / xp.sqrt(xp.clip(xp.sum(x * x, axis=-1, keepdims=True), 1e-30, None))


def largest(x: Array, count: int) -> Array:
    """The indices of the largest values of a vector, largest first; of equals, the earlier."""
    return x.__array_namespace__().argsort(-x, stable=True)[:count]
