"""Choosing the topics, the weights and the cut of a trained model, from scores of photos that were left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import Array
from fwt_search.features.interface import Floats
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.models.parts import TextEvidence
from fwt_search.models.topics import word_prior
from fwt_search.models.trained_context import Topics, TrainedContext, with_floors
from fwt_search.training.calibration import best_cut, fit_shared_weights, log_frequencies
from fwt_search.training.metrics import annotation_scores, top_words
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.splits import Rows, validation_rows
from fwt_search.training.tags import Tags, tag_cuts

TOPICS = (8, 32, 96, 256)
"""Never one: even where topics help no word, they carry tags to photos and describe the set."""
CANDIDATES = (20, 60)
RARITIES = (0.0, 0.25, 0.5, 0.75)

_FOLDS = 4
_PHOTOS_A_TOPIC = 5
_USUAL = (1.0, 0.0, 0.0, 0.0, 1.2, 0.7)
"""The weights of the score, a word's log frequency, a constant, the topics, a mention and related text."""
_CUTS = np.linspace(-3, 2, 21)
_SMOOTHINGS = ((1.0, 0.0), (1.0, 0.5), (2.0, 0.5), (2.0, 1.0))
"""A factor for the log-odds about the cut, and the share of a word's frequency that is its floor.

Five words a photo often include wrong ones. Floors spend those on common words, where they cost the least precision.
"""
_HIGHEST_FLOOR = POSTING_FLOOR / 2


@dataclass(frozen=True)
class HeldOut:
    scores: Floats
    labels: NDArray[np.bool_]
    """Both (photos, words)."""
    texts: Sequence[TextEvidence | None]
    tags: Tags

    def topics(self, rows: Rows, count: int, seed: int) -> Topics:
        """Fitted to these photos."""
        labels = self.labels[rows]
        prior = word_prior(labels.sum(axis=0))
        if count == 1 or not labels.any():
            return Topics(prior[None], prior, CANDIDATES[0])
        word_given_topic, tag_given_topic = self.tags.fit_topics(self.labels, rows, count, seed)
        return Topics(word_given_topic, prior, CANDIDATES[0], self.tags.names, tag_given_topic)

    def lifts(self, rows: Rows, topics: Topics) -> Array:
        return topics.lift(np.array([topics.infer(self.scores[row], self.texts[row]) for row in rows]))

    def terms(self, rows: Rows | slice, lifts: Array) -> list[Array]:
        """In the order of `_USUAL`."""
        said = np.zeros((2, *self.scores.shape), np.float32)
        for row, text in enumerate(self.texts):
            if text is not None:
                said[:, row] = text.mentions, text.relatedness
        return [self.scores[rows], log_frequencies(self.labels), 1.0, lifts, *said[:, rows]]


def fit_context(held: HeldOut, options: TopicOptions, common: TrainingOptions) -> TrainedContext:
    """With the best number of topics, number of candidates and weight for rare words, where options leave them open."""
    size, length = _choose_topics(held, options, common)
    photos = np.arange(len(held.labels))
    folds = np.array_split(np.random.default_rng(common.seed).permutation(photos), min(_FOLDS, len(photos)))

    def fit(left_out: Rows) -> Topics:
        return replace(held.topics(np.setdiff1d(photos, left_out), size, common.seed), candidates=length)

    # A photo's own labels must not be in the topics that are judged on it.
    *trials, topics = common.map("Fitting topics", fit, [*folds, photos[:0]])
    lifts = np.vstack([held.lifts(*pair) for pair in zip(folds, trials, strict=True)])
    terms = held.terms(slice(None), lifts[np.argsort(np.concatenate(folds))])
    rarities = RARITIES if options.rarity is None else [options.rarity]
    contexts = common.map("Calibrating", lambda rarity: _calibrate(held, terms, topics, rarity, common.seed), rarities)
    context = max(contexts, key=lambda pair: pair[0])[1]
    if not topics.tags:
        return context
    seen = np.array([topics.infer(scores) for scores in held.scores])
    return replace(context, tag_cuts=tag_cuts(seen, topics.tag_given_topic, held.tags.counts))


def _choose_topics(held: HeldOut, options: TopicOptions, common: TrainingOptions) -> tuple[int, int]:
    """K and M, by the likelihood of the validation photos' labels."""
    most = max(min(len(held.labels) // _PHOTOS_A_TOPIC, held.labels.shape[1]), 1)
    sizes = [options.topics] if options.topics else sorted({min(size, most) for size in TOPICS})
    fitting, validation = validation_rows(held.labels, common.seed)

    def judge(size: int) -> tuple[float, int, int]:
        topics, losses = held.topics(fitting, size, common.seed), []
        for length in [options.candidates] if options.candidates else CANDIDATES:
            terms = held.terms(validation, held.lifts(validation, replace(topics, candidates=length)))
            losses.append((fit_shared_weights(terms, held.labels[validation], _USUAL, common.seed)[1], size, length))
        return min(losses)

    return min(common.map("Choosing topics", judge, sizes))[1:]


def _calibrate(
    held: HeldOut, terms: list[Array], topics: Topics, rarity: float, seed: int
) -> tuple[float, TrainedContext]:
    """The context, after the sum of its F1 at the cut and at five words a photo."""
    labels, frequency = held.labels, log_frequencies(held.labels)
    importance = np.where(labels, np.exp(-rarity * frequency), 1).astype(np.float32)
    weights, _ = fit_shared_weights(terms, labels, _USUAL, seed, importance)
    logits = sum(weight * term for weight, term in zip(weights, terms, strict=True))
    at_cuts = [annotation_scores(logits >= cut, labels)["f1"] for cut in _CUTS]
    cut = best_cut(_CUTS, at_cuts)

    def floors(share: float) -> Floats:
        return np.asarray(np.minimum(share * labels.mean(axis=0), _HIGHEST_FLOOR), np.float32)

    # Neither setting changes the order of a word's photos, only which doubtful words a photo lists first.
    smoothed = (with_floors(steepness * (logits - cut), floors(share)) for steepness, share in _SMOOTHINGS)
    results = [annotation_scores(top_words(x, labels, 5), labels)["f1"] for x in smoothed]
    steepness, share = _SMOOTHINGS[np.argmax(results)]
    slope, by_frequency, constant, *others = (steepness * weights).tolist()
    biases = (by_frequency * frequency + constant - steepness * cut).astype(np.float32)
    context = TrainedContext(topics, np.full_like(biases, slope), biases, floors(share), *others)
    return max(at_cuts) + max(results), context
