"""Turning scores into probabilities: a logistic regression with few weights, then a shift that makes 0.5 a good cut."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit

from fwt_search.base.arrays import Array

Doubles = NDArray[np.float64]

_MOST_NEGATIVES = 100_000
_PRIOR_STRENGTH = 4.0
_FLAT = 0.005


def fit_logistic(
    x: Array, y: Array, counts: Array, usual: Sequence[float], strength: float = _PRIOR_STRENGTH
) -> tuple[Doubles, float]:
    """The weights and the loss, for rows `x` (n, terms) with labels `y`, each counted so many times.

    Where the labels say little, weights stay near the `usual` ones.
    """

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        logits, shift = x @ weights, weights - usual
        value = counts @ (np.logaddexp(0, logits) - y * logits) + strength * shift @ shift / 2
        return float(value), (counts * (expit(logits) - y)) @ x + strength * shift

    def curvature(weights: Doubles) -> Doubles:
        p = expit(x @ weights)
        return np.asarray((x.T * (counts * p * (1 - p))) @ x + strength * np.eye(len(usual)))

    result = minimize(loss, np.array(usual), jac=True, hess=curvature, method="trust-exact", options={"gtol": 0.01})
    return result.x, float(result.fun)


def fit_shared_weights(
    terms: Sequence[Array], labels: NDArray[np.bool_], usual: Sequence[float], seed: int, importance: Array = 1.0
) -> tuple[Doubles, float]:
    """`fit_logistic` for all words at once. Each term, and `importance`, broadcasts to the labels' (photos, words)."""
    share = min(1.0, _MOST_NEGATIVES / labels.size)
    kept = labels | (np.random.default_rng(seed).random(labels.shape, np.float32) < share)
    x = np.column_stack([np.broadcast_to(term, labels.shape)[kept] for term in terms]).astype(np.float64)
    y = labels[kept]
    return fit_logistic(x, y, np.broadcast_to(importance, labels.shape)[kept] * np.where(y, 1, 1 / share), usual)


def best_cut(cuts: Doubles, f1s: Sequence[float]) -> float:
    """From the F1 at each cut. The top of that curve is flat and noisy, so its middle is safest."""
    return float(np.median(cuts[np.array(f1s) >= max(f1s) - _FLAT]))


def counting_bias(scores: Array, count: int, usual: float = 0.0, spread: float = np.inf) -> float:
    """The shift with which these log-odds expect `count` photos. It has a Gaussian prior around the `usual` one."""
    return float(brentq(lambda x: expit(scores + x).sum() - count + (x - usual) / spread**2, -99, 99))


def log_frequencies(labels: NDArray[np.bool_]) -> Doubles:
    """(words,): zero for a word of the mean frequency."""
    counts = np.maximum(labels.sum(axis=0), 1)
    return np.asarray(np.log(counts / counts.mean()))
