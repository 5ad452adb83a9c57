"""Detectors from a handful of photos. The constants were chosen on ADE20K and on Corel's training photos."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import sigmoid, softmax, unit
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Scanner
from fwt_search.models.region_scorer import SHARPNESS
from fwt_search.models.siglip_parts import SiglipParts, wholes
from fwt_search.teaching.detector import TERMS, Detector, Sample, Whitener

BACKGROUND = 500
"""How many of the library's other photos tell what is usual."""

_MOST_EXAMPLES = 60
_FOLDS = 5
_USUAL_PHOTOS = 50
"""The mean of a small library is drawn towards that of all photos, as if by this many more."""
_SAME_SUBJECT = 0.7
_CANDIDATES = 40
_WORD_BIAS, _WORD_SHARPNESS, _RARITY = 1.0, 1.4, 0.7
_AGREEMENT, _FOCUS = 3.0, 0.6
_WHOLE_RIDGE, _REGION_RIDGE = 0.005, 0.0007
_MIX = np.array([0.72, 0.32, -0.09, 0.2, 0.2], np.float32)
_CUT_BASE, _CUT_SHARE = -0.3, 0.75
"""The cut lies part of the way to the score of examples that were left out, so a distinct subject gets a tight one."""
_LOWEST_CUT = -1.1
"""Examples that share little would otherwise give their word to much of a library."""
_LONE_SHARE = 0.18
"""The same, for the score that a lone example gives itself."""
_CHANCE_SCORE, _CLEAR_LEAD, _LEAST_CLEAR = -2.9, 3.8, -1.3
"""Unrelated examples give each other the first, give or take less the more there are. The lead is for one of them."""
_RANK_EACH, _WORST_RANK = 0.04, 0.2
"""The share of other photos that may outscore an example which was left out: for each example, and at most."""
_DISTINCT = 1.5
"""Examples that share only a kind of place, such as bedrooms, give each other less than this."""
_MARGIN, _LARGEST_SHIFT = 2.0, 5.0
_ANCHORS = 150
_EXAMPLE_NOISE, _ANCHOR_NOISE = 0.4, 4.0


@dataclass(frozen=True)
class Look:
    """What some examples share. One example can show neither that it is clear nor that it is not likely."""

    detector: Detector
    is_clear: bool
    """Whether they find each other as unrelated photos all but never do."""
    is_likely: bool
    """Whether they at least rank each other well above the rest of the library."""
    is_distinct: bool
    """Whether they show one subject, and not just one setting."""


def fit_word(siglip: SiglipParts, examples: Sample, background: Sample) -> Look:
    """A new word, from the built-in words, the whole photos and the regions that its examples share."""
    examples = examples[np.arange(len(examples))[:_MOST_EXAMPLES]]
    fitter, rows = _Fitter(siglip, examples, background), np.arange(len(examples))
    detector = fitter.fit(rows)
    if len(rows) == 1:
        cut = _LONE_SHARE * detector.logits(siglip)(examples.codes, examples.summaries)[0]
        is_clear, is_likely, is_distinct = False, True, False
    else:
        folds = [rows[start::_FOLDS] for start in rows[:_FOLDS]]
        scanners = [fitter.fit(np.setdiff1d(rows, fold)).logits(siglip) for fold in folds]
        left_out = [scan(examples.codes[x], examples.summaries[x]) for scan, x in zip(scanners, folds, strict=True)]
        mean = np.hstack(left_out).mean()
        cut = max(_CUT_BASE + _CUT_SHARE * mean, _LOWEST_CUT)
        chance = _chance_score(scanners, fitter.background)
        is_clear = bool(mean >= max(chance + _CLEAR_LEAD / len(rows) ** 0.5, _LEAST_CLEAR))
        worst = min(_RANK_EACH * len(rows), _WORST_RANK)
        is_likely = is_clear or usual_rank(scanners, left_out, fitter.background) <= worst
        is_distinct = bool(mean >= _DISTINCT)
    mix = np.append(detector.mix[:-1], detector.mix[-1] - cut).astype(np.float32)
    return Look(replace(detector, mix=mix), is_clear, is_likely, is_distinct)


def _chance_score(scanners: list[Scanner], others: Sample) -> float:
    """Unrelated photos score higher in a small library, which says less of what is usual."""
    if not len(others):
        return _CHANCE_SCORE
    return max(float(np.median([scan(others.codes, others.summaries) for scan in scanners])), _CHANCE_SCORE)


def usual_rank(scanners: list[Scanner], left_out: list[Floats], others: Sample) -> float:
    """The geometric mean of the share of other photos that outscore an example."""
    if not len(others):
        return 0
    scores = (scan(others.codes, others.summaries) for scan in scanners)
    shares = np.hstack([(x > own[:, None]).mean(axis=1) for x, own in zip(scores, left_out, strict=True)])
    return float(np.exp(np.log(shares.clip(0.5 / BACKGROUND)).mean()))


def fit_shift(siglip: SiglipParts, photos: Sample, logits: Floats, verdicts: NDArray[np.int8]) -> Detector | None:
    """What to add to a word's log-odds for the photos that look like its mistakes, or None if it makes none.

    A verdict is 1, -1, or 0 for a photo that nobody has judged. Those hold the word still, but only loosely.
    """
    wanted = verdicts * np.clip(_MARGIN - verdicts * logits, 0, _LARGEST_SHIFT)
    if not wanted.any():
        return None
    unjudged = np.flatnonzero(verdicts == 0)
    rows = np.union1d(np.flatnonzero(verdicts), unjudged[np.argsort(-logits[unjudged], kind="stable")[:_ANCHORS]])
    centred = wholes(photos.codes[rows]) - siglip.mean
    duals = Whitener(siglip).divide(centred, _WHOLE_RIDGE)
    kernel = duals @ centred.T
    noise = np.where(verdicts[rows], _EXAMPLE_NOISE, _ANCHOR_NOISE) * kernel.diagonal().mean()
    direction = (np.linalg.solve(kernel + np.diag(noise), wanted[rows]) @ duals).astype(np.float32)
    mix = np.zeros(TERMS + 1, np.float32)
    mix[1], mix[-1] = 1, -siglip.mean @ direction
    return Detector(np.zeros_like(direction), direction, np.zeros_like(direction), mix)


class _Fitter:
    """Fits any subset of the examples, at little more than the cost of one."""

    def __init__(self, siglip: SiglipParts, examples: Sample, background: Sample) -> None:
        self._siglip, self._whitener = siglip, Whitener(siglip)
        self._bags, self._normalisers = siglip.bags(examples.codes), siglip.normalisers(examples.summaries)
        mean = siglip.mean
        # In a library that is half one dog, that dog must not pass for what is usual.
        cosines = siglip.looks(background.codes) @ unit(self._bags[:, 0].mean(axis=0) - mean)
        self.background = background[cosines < _SAME_SUBJECT]
        self._others = siglip.bags(self.background.codes)
        centres = (self._others.sum(axis=0) + _USUAL_PHOTOS * mean) / (len(self._others) + _USUAL_PHOTOS)
        self._whole_centre, self._region_centre = centres[0], centres[1:].mean(axis=0)
        self._wholes = self._whitener.divide(self._bags[:, 0] - self._whole_centre, _WHOLE_RIDGE)
        regions = (self._bags[:, 1:] - self._region_centre).reshape(-1, len(mean))
        duals = self._whitener.divide(regions, _REGION_RIDGE)
        self._regions = duals.reshape(len(examples), -1, len(mean))
        products = duals @ regions.T
        lengths = np.sqrt(products.diagonal())
        self._closest = (products / lengths / lengths[:, None]).reshape(self._regions.shape[:2] * 2).max(axis=3)
        """(examples, regions, examples): each region's cosine with the most similar region of each example."""

    def fit(self, rows: NDArray[np.intp]) -> Detector:
        embeddings, evidence = self._words
        text = unit(softmax(_WORD_SHARPNESS * evidence[rows].sum(axis=0)) @ embeddings).astype(np.float32)
        shares = self._bags[rows, 1:] @ text * SHARPNESS - self._normalisers[rows, 1:]
        agreement = (self._closest[rows][:, :, rows].sum(axis=2) - 1) / max(len(rows) - 1, 1)
        chosen = softmax(_AGREEMENT * agreement + _FOCUS * shares)
        region = self._whitener.standardised(np.einsum("er,erd->d", chosen, self._regions[rows]))
        whole = self._whitener.standardised(self._wholes[rows].mean(axis=0))
        usual = _MIX[1] * self._whole_centre @ whole + _MIX[2:].sum() * self._region_centre @ region
        return Detector(text, whole, region, np.append(_MIX, -usual).astype(np.float32))

    @cached_property
    def _words(self) -> tuple[Floats, Floats]:
        """Likely built-in words (words, dimensions), and how far each marks each example out (examples, words)."""
        embeddings = self._siglip.model.scorer.embeddings
        evidence = np.log(self._presence(self._bags, self._normalisers, embeddings))
        likely = np.argsort(-evidence.sum(axis=0), kind="stable")[:_CANDIDATES]
        others = self._presence(self._others, self._siglip.normalisers(self.background.summaries), embeddings[likely])
        frequencies = others.sum(axis=0) / (len(others) + 1) + 0.003
        return embeddings[likely], evidence[:, likely] - _RARITY * np.log(frequencies)

    def _presence(self, bags: Floats, normalisers: Floats, embeddings: Floats) -> Floats:
        """(photos, words): a strict probability."""
        logits = (bags.reshape(-1, bags.shape[-1]) @ embeddings.T).reshape(*bags.shape[:2], len(embeddings))
        shares = (logits * SHARPNESS - normalisers[:, :, None]).swapaxes(0, 1)
        return np.asarray(sigmoid(self._siglip.model.scorer.combine(shares) + _WORD_BIAS))
