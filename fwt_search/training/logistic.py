"""Logistic regression with a few weights that all words share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from fwt_search.arrays import Array

_MOST_NEGATIVES = 100_000
_PRIOR_STRENGTH = 4.0


def fit_shared_weights(
    terms: Sequence[Array], labels: NDArray[np.bool_], importance: Array, usual: Sequence[float], seed: int
) -> tuple[NDArray[np.float64], float]:
    """A weight for each term, and the loss. Where the labels say little, weights stay near the `usual` ones.

    Each term, and the `importance` of each label, broadcasts to the labels' (photos, words).
    """
    share = min(1.0, _MOST_NEGATIVES / labels.size)
    kept = labels | (np.random.default_rng(seed).random(labels.shape, np.float32) < share)
    x = np.column_stack([np.broadcast_to(term, labels.shape)[kept] for term in terms]).astype(np.float64)
    y = labels[kept]
    counts = np.broadcast_to(importance, labels.shape)[kept] * np.where(y, 1, 1 / share)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        (value, gradient), shift = logistic_loss(weights, x, y, counts), weights - usual
        return float(value + _PRIOR_STRENGTH * shift @ shift / 2), gradient + _PRIOR_STRENGTH * shift

    def curvature(weights: NDArray[np.float64]) -> NDArray[np.float64]:
        p = expit(x @ weights)
        return np.asarray((x.T * (counts * p * (1 - p))) @ x + _PRIOR_STRENGTH * np.eye(len(usual)))

    result = minimize(loss, np.array(usual), jac=True, hess=curvature, method="trust-exact", options={"gtol": 0.01})
    return result.x, float(result.fun)


def logistic_loss(weights: Array, x: Array, y: Array, counts: Array) -> tuple[float, NDArray[np.float64]]:
    """The loss and its gradient, for rows `x` (n, terms) with labels `y`, each counted so many times."""
    logits = x @ weights
    return counts @ (np.logaddexp(0, logits) - y * logits), (counts * (expit(logits) - y)) @ x


def log_frequencies(labels: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(words,): zero for a word of the mean frequency."""
    counts = np.maximum(labels.sum(axis=0), 1)
    return np.asarray(np.log(counts / counts.mean()))
