"""Holding photos out, so that settings are chosen on labels that were not fitted."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_SHARE = 0.25


def split_rows(labels: NDArray[np.bool_], count: int, seed: int) -> tuple[Rows, Rows]:
    """The rows to fit on, and up to `count` others. Every word keeps a photo to fit on."""
    left, held = labels.sum(axis=0), np.zeros(len(labels), bool)
    for row in np.random.default_rng(seed).permutation(len(labels)):
        if count and (left[labels[row]] > 1).all():
            left, held[row], count = left - labels[row], True, count - 1
    return np.flatnonzero(~held), np.flatnonzero(held)


def validation_rows(labels: NDArray[np.bool_], seed: int, most: float = np.inf) -> tuple[Rows, Rows]:
    """The rows to fit on and to validate on. With no labelled photo to spare, they are the same."""
    fitting, held = split_rows(labels, round(min(_SHARE * len(labels), most)), seed)
    return (fitting, held) if labels[held].any() else (np.arange(len(labels)),) * 2
