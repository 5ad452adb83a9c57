"""A detector from photos that are labelled for and against a word, with scores from cross-validation."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve
from scipy.optimize import brentq

from fwt_search.arrays import sigmoid
from fwt_search.features.interface import Floats
from fwt_search.models.region_scorer import SHARPNESS
from fwt_search.models.trained_scorer import attention
from fwt_search.personal.detector import Detector, Eyes, Whitener
from fwt_search.personal.few_shot import Sample
from fwt_search.training.laplace import Posterior, fit_posterior

_WHOLE_VARIANCE, _REGION_VARIANCE, _TEXT_VARIANCE, _BIAS_VARIANCE = 9.0, 60.0, 0.05, 2.0
"""The prior variances of the terms of a word's log-odds."""
_RIDGE = 0.006
_MOST_POSITIVES = 400
_HARD_NEGATIVES = (250, 250)
"""A word is fitted to its photos and to those that it most easily mistakes for them, found in these rounds."""
_LENIENCE = 1.2
"""Added to a calibrated log-odds, since a result set is best when cut below even odds."""
_LOWEST_BIAS = -2.0
"""People leave most skies untagged, so keywords may make a built-in word only so much rarer."""
_BATCH = 200


class Labelled:
    """Photos whose bags are decoded once for all words."""

    def __init__(self, eyes: Eyes, photos: Sample, occasions: NDArray[np.int64]) -> None:
        self._eyes, self._photos, self._occasions = eyes, photos, occasions
        self._whitener = Whitener(eyes)
        self._mean = eyes.model.features.codec.mean
        self._normalisers = eyes.normalisers(photos.summaries)
        batches = (photos.codes[start : start + _BATCH] for start in range(0, len(photos), _BATCH))
        self._bags = np.concatenate([(eyes.bags(codes) - self._mean).astype(np.float16) for codes in batches])

    def fit(self, labels: NDArray[np.bool_], text: Floats, known: Floats | None) -> tuple[Detector, Floats]:
        """The detector, and each photo's log-odds had its occasion been left out.

        `known` holds the log-odds of a word that the model has. The detector is then what to add to them.
        """
        shares = (self._eyes.model.features.products(text)(self._photos.codes) * SHARPNESS - self._normalisers).T
        by_text = self._eyes.model.scorer.combine(shares)
        start = by_text if known is None else known
        bias = brentq(lambda x: sigmoid(start + x).sum() - labels.sum(), -200, 200)
        offsets, centre = (start + bias).astype(np.float32), by_text[labels].mean()
        lenience = _LENIENCE + (0 if known is None else max(_LOWEST_BIAS - bias, 0))
        variances = (_TEXT_VARIANCE, _BIAS_VARIANCE, _WHOLE_VARIANCE, _REGION_VARIANCE)
        variance = np.repeat(np.array(variances, np.float32), (1, 1, len(text), len(text)))

        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels))[:_MOST_POSITIVES]
        waiting, logits, weights = ~labels, offsets, np.empty(0, np.float32)
        for count in _HARD_NEGATIVES:
            candidates = np.flatnonzero(waiting)
            hardest = candidates[np.argsort(-logits[candidates], kind="stable")[:count]]
            waiting[hardest] = False
            rows = np.concatenate([rows, hardest])
            bags = self._bags[rows].astype(np.float32)
            witnesses = np.vecmat(attention(shares[:, rows]).T, bags[:, 1:])
            plain, vectors = (by_text[rows] - centre, np.ones_like(offsets[rows])), (bags[:, 0], witnesses)
            terms = np.column_stack([*plain, *vectors])
            duals = np.column_stack([*plain, *(self._whitener.divide(x, _RIDGE) for x in vectors)]) * variance
            earlier = np.pad(weights, (0, len(rows) - len(weights)))
            posterior = fit_posterior(duals @ terms.T, labels[rows].astype(np.float32), offsets[rows], earlier)
            weights = posterior.weights
            slopes = weights @ duals
            whole, region = slopes[2:].reshape(2, -1)
            constant = bias + slopes[1] - slopes[0] * centre - self._mean @ (whole + region) + lenience
            mix = np.array([slopes[0] + (known is None), 1, 1, 0, 0, constant], np.float32)
            detector = Detector(text, whole, region, mix)
            logits = detector.logits(self._eyes)(self._photos.codes, self._photos.summaries)
            logits += 0 if known is None else known
            if not waiting.any():
                break
        logits[rows] = left_out(posterior, self._occasions[rows]) + lenience
        return detector, logits


def left_out(posterior: Posterior, groups: NDArray[np.int64]) -> Floats:
    """Each example's log-odds had its whole group been left out of the fit, to first order."""
    logits, roots = posterior.left_out(), np.sqrt(posterior.curvatures)
    names, sizes = np.unique(groups, return_counts=True)
    for name in names[sizes > 1]:
        rows = np.flatnonzero(groups == name)
        block = cho_solve((posterior.factor, False), np.arange(len(groups))[:, None] == rows)[rows]
        scaled = posterior.weights[rows] / roots[rows]
        logits[rows] = posterior.logits[rows] - (np.linalg.solve(block, scaled) - scaled) / roots[rows]
    return logits
