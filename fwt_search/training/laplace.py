"""Logistic regression with a Gaussian-process prior, by Laplace's method (Rasmussen and Williams 2006, 3.4)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky
from scipy.linalg.lapack import strtri
from scipy.special import expit

from fwt_search.features.interface import Floats

_MOST_STEPS = 30
_TOLERANCE = 0.003
_LEAST_CURVATURE = 1e-5


@dataclass(frozen=True)
class Posterior:
    weights: Floats
    """(examples,): a log-odds is its offset plus its row of the kernel times these."""
    logits: Floats
    """(examples,)"""
    curvatures: Floats
    factor: Floats
    """The upper Cholesky factor of I + √curvatures · kernel · √curvatures."""

    def left_out(self) -> Floats:
        """(examples,): each one's log-odds had it been left out of the fit, to first order."""
        inverse = strtri(self.factor)[0]
        certainty = np.einsum("ij,ij->i", inverse, inverse)
        return np.asarray(self.logits - self.weights * (1 / certainty - 1) / self.curvatures)

    def left_out_with(self, groups: NDArray[np.int64]) -> Floats:
        """The same, had each one's whole group been left out."""
        logits, roots = self.left_out(), np.sqrt(self.curvatures)
        names, sizes = np.unique(groups, return_counts=True)
        for name in names[sizes > 1]:
            rows = np.flatnonzero(groups == name)
            block = cho_solve((self.factor, False), np.arange(len(groups))[:, None] == rows)[rows]
            scaled = self.weights[rows] / roots[rows]
            logits[rows] = self.logits[rows] - (np.linalg.solve(block, scaled) - scaled) / roots[rows]
        return logits


def fit_posterior(kernel: Floats, labels: Floats, offsets: Floats, start: Floats) -> Posterior:
    """Newton's method from the weights `start`. Labels are 0 or 1."""

    def loss(weights: Floats) -> float:
        learned = kernel @ weights
        return float(weights @ learned / 2 + np.logaddexp(0, (1 - 2 * labels) * (offsets + learned)).sum())

    weights, before = start, loss(start)
    for number in range(_MOST_STEPS):
        learned = kernel @ weights
        probabilities = expit(offsets + learned)
        curvatures = np.maximum(probabilities * (1 - probabilities), _LEAST_CURVATURE)
        roots = np.sqrt(curvatures)
        system = kernel * roots * roots[:, None]
        system.flat[:: len(system) + 1] += 1
        factor = cholesky(system.T, overwrite_a=True, check_finite=False)
        target = curvatures * learned + labels - probabilities
        step = target - roots * cho_solve((factor, False), roots * (kernel @ target), check_finite=False) - weights
        size = 1.0
        while (after := loss(weights + size * step)) > before and size > 1e-4:
            size /= 2
        weights = weights + size * step
        if number and before - after < _TOLERANCE * before:
            break
        before = after
    return Posterior(weights, offsets + kernel @ weights, curvatures, factor)
