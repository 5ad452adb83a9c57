"""Fitting a word to its photos and to those that it most easily mistakes for them, which keeps the kernel small."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats
from fwt_search.training.laplace import Posterior, fit_posterior
from fwt_search.training.splits import Rows


class Learner(Protocol):
    """One word's kernel over some photos."""

    offsets: Floats
    """(photos,): the log-odds before anything is learned."""

    def kernel(self, examples: Rows) -> Floats:
        """(examples, examples). Each call's examples start with those of the call before."""

    def logits(self, weights: Floats) -> Floats:
        """(photos,): the log-odds that these weights of the latest examples give."""


def fit_to_hardest(
    learner: Learner, labels: NDArray[np.bool_], most_positives: int, rounds: Sequence[int], seed: int
) -> tuple[Rows, Posterior, Floats]:
    """The examples, their posterior, and every photo's log-odds. `rounds` says how many negatives join in each."""
    examples = np.random.default_rng(seed).permutation(np.flatnonzero(labels))[:most_positives]
    waiting, logits, weights = ~labels, learner.offsets, np.empty(0, np.float32)
    for count in rounds:
        candidates = np.flatnonzero(waiting)
        hardest = candidates[np.argsort(-logits[candidates], kind="stable")[:count]]
        waiting[hardest] = False
        examples = np.concatenate([examples, hardest])
        start = np.pad(weights, (0, len(examples) - len(weights)))
        truth, offsets = labels[examples].astype(np.float32), learner.offsets[examples]
        posterior = fit_posterior(learner.kernel(examples), truth, offsets, start)
        weights, logits = posterior.weights, learner.logits(posterior.weights)
        if not waiting.any():
            break
    return examples, posterior, logits
