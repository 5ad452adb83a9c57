"""Fitting word scores to bags and their labels: each word alone, with leave-one-out scores as a by-product."""

import tempfile
from dataclasses import dataclass, replace
from typing import IO, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from fwt_search.arrays import logsumexp
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.models.region_scorer import SHARPNESS, RegionScorer, pool
from fwt_search.models.trained_scorer import Frame, TrainedScorer, attention, likeness, outline
from fwt_search.training.laplace import fit_posterior
from fwt_search.training.logistic import fit_shared_weights, log_frequencies
from fwt_search.training.options import TrainingOptions

_EXAMPLE_VARIANCE = 40.0
_REGION_VARIANCE = 25.0
_TEXT_VARIANCE = 0.02
_BIAS_VARIANCE = 1.0
"""The prior variances of the terms of a word's log-odds."""
_USUAL_BIAS, _BIAS_SPREAD = 2.0, 4.0
"""What turns a text score into a log-odds when the labels say little."""
_HARD_NEGATIVES = (150, 150, 300)
"""A word is fitted to its photos and to those that it most easily mistakes for them, found in these rounds."""
_MOST_POSITIVES = 1_000
_BATCH = 16
_WHITENING = 0.15
_USUAL_PHOTOS = 20
"""The mean of a few photos is drawn towards that of all photos, as if by this many more."""


class Bags(Protocol):
    """An array (photos, 1 + regions, dimensions), a list, or anything else that gives a photo's vectors."""

    def __getitem__(self, photo: int, /) -> Floats: ...


@dataclass(frozen=True)
class FittedWords:
    scorer: TrainedScorer
    held_out: Floats
    """(photos, words): each photo's log-odds as if it had not been among the examples."""


def fit_words(
    bags: Bags,
    labels: NDArray[np.bool_],
    embeddings: Floats,
    frame: Frame | RegionScorer,
    codec: RegionCodec,
    options: TrainingOptions,
    known: NDArray[np.bool_] | None = None,
) -> FittedWords:
    """Learn the words with these text `embeddings` (words, dimensions) from `labels` (photos, words).

    Each bag is read once. `frame` is that of a scorer which the words are to join, or else the default model's scorer,
    from which a new one is fitted. Where `known` (photos, words) is false, a photo is no example for or against a word.
    """
    known = np.ones_like(labels) if known is None else known
    with tempfile.TemporaryFile() as spool:
        background = frame.background if isinstance(frame, Frame) else frame
        photos = _Photos(bags, len(labels), embeddings, background, codec, options, spool)
        if not isinstance(frame, Frame):
            frame = _fit_frame(photos, labels & known, known, frame, codec.mean, options.seed)
        gists = frame.gists(photos.outlines).astype(np.float16).astype(np.float32)  # As the model will hold them.
        pooling = np.array([frame.background.whole_weight, frame.background.best_weight, frame.background.mean_weight])

        def fit(word: int) -> _Word:
            text = (photos.pooled[:, word] @ pooling).astype(np.float32)
            return _fit_word(text, photos.witnesses(word), gists, labels[:, word], known[:, word], options.seed)

        words = list(options.map("Learning words", fit, range(len(embeddings))))
    used = np.unique(np.concatenate([word.examples for word in words]))
    example_weights = np.zeros((len(used), len(words)), np.float32)
    for column, word in zip(example_weights.T, words, strict=True):
        column[np.searchsorted(used, word.examples)] = word.example_weights
    region_weights = np.array([photos.axes @ word.region_weights for word in words], np.float32)
    text_weights, biases = np.array([(word.text_weight, word.bias) for word in words], np.float32).T
    biases = biases - region_weights @ codec.mean
    examples = gists[used].astype(np.float16)
    scorer = TrainedScorer(frame, embeddings, text_weights, region_weights, biases, examples, example_weights)
    return FittedWords(scorer, np.column_stack([word.held_out for word in words]))


class _Photos:
    """What fitting needs of each photo. The regions go to a file, so memory does not grow with them."""

    def __init__(
        self,
        bags: Bags,
        count: int,
        embeddings: Floats,
        background: RegionScorer,
        codec: RegionCodec,
        options: TrainingOptions,
        spool: IO[bytes],
    ) -> None:
        self.axes: Floats = np.linalg.qr(codec.synthesis.T)[0]
        """(dimensions, axes): stored regions differ from the codec's mean only along these."""
        self._embeddings = embeddings

        def read(start: int) -> tuple[Floats, ...]:
            batch = np.array([bags[photo] for photo in range(start, min(start + _BATCH, count))], np.float32)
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


def _fit_frame(
    photos: _Photos, labels: NDArray[np.bool_], known: NDArray[np.bool_], default: RegionScorer, mean: Floats, seed: int
) -> Frame:
    """Labels of scenes ask for more of the whole photo's score, and labels of things for more of the best region's."""
    usual = (default.whole_weight, default.best_weight, default.mean_weight, 1.0, _USUAL_BIAS)
    terms = [*np.moveaxis(photos.pooled, -1, 0), log_frequencies(labels), 1.0]
    whole, best, mood = fit_shared_weights(terms, labels, known, usual, seed)[0][:3].tolist()
    usual_outline = outline(np.stack([mean, mean]))
    centre = (photos.outlines.sum(axis=0) + _USUAL_PHOTOS * usual_outline) / (len(labels) + _USUAL_PHOTOS)
    centred = photos.outlines - centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    projection = axes * (variances / variances.mean() + 0.3) ** -_WHITENING
    return Frame(replace(default, whole_weight=whole, best_weight=best, mean_weight=mood), centre, projection)


@dataclass(frozen=True)
class _Word:
    examples: NDArray[np.intp]
    example_weights: Floats
    region_weights: Floats
    text_weight: float
    bias: float
    held_out: Floats


def _fit_word(
    text: Floats, witnesses: Floats, gists: Floats, labels: NDArray[np.bool_], known: NDArray[np.bool_], seed: int
) -> _Word:
    """Kernel logistic regression on what the text score gets wrong."""
    bias = _bias(text[known], labels[known])
    offsets = text + np.float32(bias)
    scales = np.sqrt(np.array([_TEXT_VARIANCE, _BIAS_VARIANCE, _REGION_VARIANCE], np.float32))
    linear = np.column_stack([offsets * scales[0], np.full_like(text, scales[1]), witnesses * scales[2]])

    examples = np.random.default_rng(seed).permutation(np.flatnonzero(labels & known))[:_MOST_POSITIVES]
    positives, waiting, logits = len(examples), known & ~labels, offsets
    like, weights = np.empty((0, len(text)), np.float32), np.empty(0, np.float32)
    for count in _HARD_NEGATIVES:
        candidates = np.flatnonzero(waiting)
        hardest = candidates[np.argsort(-logits[candidates], kind="stable")[: count + positives // 2]]
        waiting[hardest] = False
        examples = np.concatenate([examples, hardest])
        like = np.vstack([like, _EXAMPLE_VARIANCE * likeness(gists[examples[len(like) :]] @ gists.T)])
        kernel = like[:, examples] + linear[examples] @ linear[examples].T
        start = np.pad(weights, (0, len(examples) - len(weights)))
        posterior = fit_posterior(kernel, labels[examples].astype(np.float32), offsets[examples], start)
        weights, slopes = posterior.weights, posterior.weights @ linear[examples]
        logits = offsets + weights @ like + linear @ slopes
        if not waiting.any():
            break
    logits[examples] = posterior.left_out()
    text_weight = 1 + slopes[0] * scales[0]
    bias = bias * text_weight + slopes[1] * scales[1]
    return _Word(examples, weights * _EXAMPLE_VARIANCE, slopes[2:] * scales[2], text_weight, bias, logits)


def _bias(scores: Floats, labels: NDArray[np.bool_]) -> float:
    """The shift with which the scores expect as many photos as have the word."""
    return float(
        brentq(lambda x: expit(scores + x).sum() - labels.sum() + (x - _USUAL_BIAS) / _BIAS_SPREAD**2, -99, 99)
    )
