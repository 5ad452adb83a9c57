"""A detector from photos that are labelled for and against a word, with scores from cross-validation."""

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.models.trained_scorer import attention
from fwt_search.teaching.detector import Detector, Sample, Whitener
from fwt_search.training.calibration import counting_bias
from fwt_search.training.hard_negatives import fit_to_hardest
from fwt_search.training.splits import Rows

_WHOLE_VARIANCE, _REGION_VARIANCE, _TEXT_VARIANCE, _BIAS_VARIANCE = 9.0, 60.0, 0.05, 2.0
"""The prior variances of the terms of a word's log-odds."""
_RIDGE = 0.006
_MOST_POSITIVES = 400
_HARD_NEGATIVES = (250, 250)
"""How many join in each round."""
_LENIENCE = 1.2
"""Added to a calibrated log-odds, since a result set is best when cut below even odds."""
_LOWEST_BIAS = -2.0
"""People leave most skies untagged, so keywords may make a built-in word only so much rarer."""
_BATCH = 200


class Decoded:
    """Photos whose bags are decoded once for all words."""

    def __init__(self, siglip: SiglipParts, sample: Sample, occasions: NDArray[np.int64]) -> None:
        self.siglip, self.sample, self.occasions, self.whitener = siglip, sample, occasions, Whitener(siglip)
        batches = (sample.codes[start : start + _BATCH] for start in range(0, len(sample), _BATCH))
        self.centred = np.concatenate([(siglip.bags(codes) - siglip.mean).astype(np.float16) for codes in batches])


def fit_keyword(
    photos: Decoded, labels: NDArray[np.bool_], text: Floats, known: Floats | None
) -> tuple[Detector, Floats]:
    """The detector, and each photo's log-odds had its occasion been left out.

    `known` holds the log-odds of a word that the model has. The detector is then what to add to them.
    """
    learner = _Learner(photos, labels, text, known)
    examples, posterior, logits = fit_to_hardest(learner, labels, _MOST_POSITIVES, _HARD_NEGATIVES, seed=0)
    logits[examples] = posterior.left_out_with(photos.occasions[examples]) + learner.lenience
    return learner.detector(posterior.weights), logits


class _Learner:
    """A linear kernel, since a detector has to scan stored codes."""

    def __init__(self, photos: Decoded, labels: NDArray[np.bool_], text: Floats, known: Floats | None) -> None:
        self._photos, self._text, self._known = photos, text, known
        self._shares = photos.siglip.shares(text)(photos.sample.codes, photos.sample.summaries)
        self._by_text = photos.siglip.model.scorer.combine(self._shares)
        self._centre = self._by_text[labels].mean()
        start = self._by_text if known is None else known
        self._bias = counting_bias(start, int(labels.sum()))
        self.offsets: Floats = (start + self._bias).astype(np.float32)
        self.lenience = _LENIENCE + (0 if known is None else max(_LOWEST_BIAS - self._bias, 0))

    def kernel(self, examples: Rows) -> Floats:
        bags = self._photos.centred[examples].astype(np.float32)
        vectors = bags[:, 0], np.vecmat(attention(self._shares[:, examples]).T, bags[:, 1:])
        plain = self._by_text[examples] - self._centre, np.ones(len(examples), np.float32)
        variances = np.array([_TEXT_VARIANCE, _BIAS_VARIANCE, _WHOLE_VARIANCE, _REGION_VARIANCE], np.float32)
        whitened = np.column_stack([*plain, *(self._photos.whitener.divide(x, _RIDGE) for x in vectors)])
        self._duals = whitened * variances.repeat((1, 1, len(self._text), len(self._text)))
        return np.asarray(self._duals @ np.column_stack([*plain, *vectors]).T)

    def detector(self, weights: Floats) -> Detector:
        slopes = weights @ self._duals
        whole, region = slopes[2:].reshape(2, -1)
        constant = self._bias + slopes[1] - slopes[0] * self._centre - self._photos.siglip.mean @ (whole + region)
        mix = np.array([slopes[0] + (self._known is None), 1, 1, 0, 0, constant + self.lenience], np.float32)
        return Detector(self._text, whole, region, mix)

    def logits(self, weights: Floats) -> Floats:
        sample = self._photos.sample
        logits = self.detector(weights).logits(self._photos.siglip)(sample.codes, sample.summaries)
        return logits if self._known is None else logits + self._known
