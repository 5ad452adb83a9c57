"""Fitting word scores to bags and their labels: each word alone, with leave-one-out scores as a by-product."""

import tempfile
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import logsumexp
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.models.region_scorer import SHARPNESS, RegionScorer, pool
from fwt_search.models.trained_scorer import Frame, TrainedScorer, attention, likeness, outline
from fwt_search.training.calibration import counting_bias, fit_shared_weights, log_frequencies
from fwt_search.training.examples import Examples
from fwt_search.training.hard_negatives import fit_to_hardest
from fwt_search.training.options import TrainingOptions
from fwt_search.training.splits import Rows

_EXAMPLE_VARIANCE = 40.0
_REGION_VARIANCE = 25.0
_TEXT_VARIANCE = 0.02
_BIAS_VARIANCE = 1.0
"""The prior variances of the terms of a word's log-odds."""
_USUAL_BIAS, _BIAS_SPREAD = 2.0, 4.0
"""What turns a text score into a log-odds when the labels say little."""
_HARD_NEGATIVES = (150, 150, 300)
"""How many join in each round, beyond half as many as the word has photos."""
_MOST_POSITIVES = 1_000
_BATCH = 16
_WHITENING = 0.15
_USUAL_PHOTOS = 20
"""The mean of a few photos is drawn towards that of all photos, as if by this many more."""


@dataclass(frozen=True)
class FittedWords:
    scorer: TrainedScorer
    held_out: Floats
    """(photos, words): each photo's log-odds as if it had not been among the examples."""


def fit_words(
    examples: Examples, embeddings: Floats, frame: Frame | RegionScorer, codec: RegionCodec, options: TrainingOptions
) -> FittedWords:
    """Learn the examples' words, which have these text `embeddings` (words, dimensions). Each bag is read once.

    `frame` is that of a scorer which the words are to join, or else the default model's scorer, to fit a new one from.
    """
    with tempfile.TemporaryFile() as spool:
        background = frame.background if isinstance(frame, Frame) else frame
        photos = _Photos(examples, embeddings, background, codec, options, spool)
        if not isinstance(frame, Frame):
            frame = _fit_frame(photos, examples.labels, frame, codec.mean, options.seed)
        gists = frame.gists(photos.outlines).astype(np.float16).astype(np.float32)  # As the model will hold them.
        pooling = np.array([frame.background.whole_weight, frame.background.best_weight, frame.background.mean_weight])

        def fit(word: int) -> _Word:
            text = (photos.pooled[:, word] @ pooling).astype(np.float32)
            return _fit_word(text, photos.witnesses(word), gists, examples.labels[:, word], options.seed)

        words = list(options.map("Learning words", fit, range(len(embeddings))))
    used = np.unique(np.concatenate([word.examples for word in words]))
    example_weights = np.zeros((len(used), len(words)), np.float32)
    for column, word in zip(example_weights.T, words, strict=True):
        column[np.searchsorted(used, word.examples)] = word.example_weights
    region_weights = np.array([photos.axes @ word.region_weights for word in words], np.float32)
    text_weights, biases = np.array([(word.text_weight, word.bias) for word in words], np.float32).T
    biases = biases - region_weights @ codec.mean
    kept = gists[used].astype(np.float16)
    scorer = TrainedScorer(frame, embeddings, text_weights, region_weights, biases, kept, example_weights)
    return FittedWords(scorer, np.column_stack([word.held_out for word in words]))


class _Photos:
    """What fitting needs of each photo. The regions go to a file, so memory does not grow with them."""

    def __init__(
        self,
        examples: Examples,
        embeddings: Floats,
        background: RegionScorer,
        codec: RegionCodec,
        options: TrainingOptions,
        spool: IO[bytes],
    ) -> None:
        self.axes: Floats = np.linalg.qr(codec.synthesis.T)[0]
        """(dimensions, axes): stored regions differ from the codec's mean only along these."""
        self._embeddings, count = embeddings, len(examples)

        def read(start: int) -> tuple[Floats, ...]:
            batch = np.array([examples.bag(x).vectors for x in range(start, min(start + _BATCH, count))], np.float32)
            rows, shape = batch.reshape(-1, batch.shape[-1]), (*batch.shape[:2], -1)
            normalisers = logsumexp((rows * SHARPNESS) @ background.embeddings.T, axis=1)[:, None]
            shares = (rows @ embeddings.T * SHARPNESS - normalisers).reshape(shape).swapaxes(0, 1)
            regions = ((rows - codec.mean) @ self.axes).reshape(shape)[:, 1:]
            return regions, outline(batch), normalisers.reshape(batch.shape[:2]), np.stack(pool(shares), axis=-1)

        kept = []
        for regions, *rest in options.map("Comparing photos with words", read, range(0, count, _BATCH)):
            spool.write(regions.astype(np.float32).tobytes())
            kept.append(rest)
        spool.flush()
        self.outlines, self._normalisers, self.pooled = map(np.concatenate, zip(*kept, strict=True))
        self._regions = np.memmap(spool, np.float32, "r", shape=(count, *regions.shape[1:]))

    def witnesses(self, word: int) -> Floats:
        """(photos, axes): the mean of each photo's regions, weighted by how far each may be the word."""
        direction = self._embeddings[word] @ self.axes * SHARPNESS
        found = []
        for start in range(0, len(self._regions), 2 * _BATCH):  # Small enough to stay in the processor's cache.
            rows = slice(start, start + 2 * _BATCH)
            regions, shares = np.asarray(self._regions[rows]), -self._normalisers[rows]
            shares[:, 1:] += regions @ direction
            found.append(np.vecmat(attention(shares.T).T, regions))
        return np.concatenate(found)


def _fit_frame(photos: _Photos, labels: NDArray[np.bool_], default: RegionScorer, mean: Floats, seed: int) -> Frame:
    """Labels of scenes ask for more of the whole photo's score, and labels of things for more of the best region's."""
    usual = (default.whole_weight, default.best_weight, default.mean_weight, 1.0, _USUAL_BIAS)
    terms = [*np.moveaxis(photos.pooled, -1, 0), log_frequencies(labels), 1.0]
    whole, best, mood = fit_shared_weights(terms, labels, usual, seed)[0][:3].tolist()
    usual_outline = outline(np.stack([mean, mean]))
    centre = (photos.outlines.sum(axis=0) + _USUAL_PHOTOS * usual_outline) / (len(labels) + _USUAL_PHOTOS)
    centred = photos.outlines - centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    projection = axes * (variances / variances.mean() + 0.3) ** -_WHITENING
    return Frame(replace(default, whole_weight=whole, best_weight=best, mean_weight=mood), centre, projection)


@dataclass(frozen=True)
class _Word:
    examples: Rows
    example_weights: Floats
    region_weights: Floats
    text_weight: float
    bias: float
    held_out: Floats


def _fit_word(text: Floats, witnesses: Floats, gists: Floats, labels: NDArray[np.bool_], seed: int) -> _Word:
    """Kernel logistic regression on what the text score gets wrong."""
    count = int(labels.sum())
    bias = counting_bias(text, count, _USUAL_BIAS, _BIAS_SPREAD)
    offsets = text + np.float32(bias)
    scales = np.sqrt(np.array([_TEXT_VARIANCE, _BIAS_VARIANCE, _REGION_VARIANCE], np.float32))
    linear = np.column_stack([offsets * scales[0], np.full_like(text, scales[1]), witnesses * scales[2]])
    rounds = [negatives + min(count, _MOST_POSITIVES) // 2 for negatives in _HARD_NEGATIVES]
    learner = _Learner(offsets, linear, gists)
    examples, posterior, logits = fit_to_hardest(learner, labels, _MOST_POSITIVES, rounds, seed)
    logits[examples] = posterior.left_out()
    weights, slopes = posterior.weights, posterior.weights @ linear[examples]
    text_weight = 1 + slopes[0] * scales[0]
    bias = bias * text_weight + slopes[1] * scales[1]
    return _Word(examples, weights * _EXAMPLE_VARIANCE, slopes[2:] * scales[2], text_weight, bias, logits)


class _Learner:
    """The likeness of two photos' gists, plus the product of their `linear` terms (photos, terms)."""

    def __init__(self, offsets: Floats, linear: Floats, gists: Floats) -> None:
        self.offsets, self._linear, self._gists = offsets, linear, gists
        self._like = np.empty((0, len(gists)), np.float32)
        """(examples, photos)"""

    def kernel(self, examples: Rows) -> Floats:
        new = self._gists[examples[len(self._like) :]]
        self._like = np.vstack([self._like, _EXAMPLE_VARIANCE * likeness(new @ self._gists.T)])
        self._terms = self._linear[examples]
        return np.asarray(self._like[:, examples] + self._terms @ self._terms.T)

    def logits(self, weights: Floats) -> Floats:
        return np.asarray(self.offsets + weights @ self._like + self._linear @ (weights @ self._terms))
