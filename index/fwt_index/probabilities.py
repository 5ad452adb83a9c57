"""A word's probability in a photo: pooled over its frames, stored in steps, and made a score."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import MATCH_PROBABILITY, Docs, Floats
from fwt_index.sources import SOURCE_OF_CODE, SOURCE_WEIGHTS

PROBABILITY_STEPS = 4_000
"""Postings count in these steps, which fit 12 bits and hit every round threshold exactly."""
MATCH_STEPS = round(MATCH_PROBABILITY * PROBABILITY_STEPS)

_POOLING_POWER = 3.0
_MOST_DISCOUNT = 6.0
"""A frame with these odds makes a match, however many frames lack the word."""


def over_frames(probabilities: Floats, counts: NDArray[np.integer]) -> Floats:
    """From a row for each frame to a row for each photo, whose frames are the next `counts` rows.

    Each frame is another chance to err, so a photo's odds are a power mean of its frames' odds, and not the highest.
    Frames that agree keep their probability, and one that stands alone loses more the more there are.
    """
    pooled: Floats = probabilities[counts.cumsum() - counts]
    if (several := counts > 1).any():
        own, counts = probabilities[np.repeat(several, counts)].astype(np.float64).clip(0, 1), counts[several]
        with np.errstate(divide="ignore"):
            odds, starts = own / (1 - own), counts.cumsum() - counts
            mean = (np.add.reduceat(odds**_POOLING_POWER, starts).T / counts).T ** (1 / _POOLING_POWER)
            pooled[several] = 1 / (1 + 1 / np.maximum(mean, np.maximum.reduceat(odds, starts) / _MOST_DISCOUNT))
    return pooled


def probability_steps(probabilities: Floats) -> NDArray[np.uint16]:
    """Rounded down, so that no word crosses a threshold that it did not reach."""
    return (probabilities.clip(0, 1).astype(np.float64) * PROBABILITY_STEPS).astype(np.uint16)


def step_probabilities(steps: NDArray[np.uint16]) -> Floats:
    return np.divide(steps, PROBABILITY_STEPS, dtype=np.float32)


def least_steps(threshold: float) -> int:
    """The fewest steps whose probability reaches the threshold, as a score that was made from them does."""
    return int(_STEP_PROBABILITIES.searchsorted(np.float32(threshold)))


_STEP_PROBABILITIES = step_probabilities(np.arange(PROBABILITY_STEPS + 1, dtype=np.uint16))


def backed_scores(probability: Floats, source: NDArray[np.uint8]) -> Floats:
    """The score of each probability, with the `Source` that backs it."""
    doubt_left, base, slope = SOURCE_WEIGHTS.take(source, axis=1)
    confirmed = 1 - (1 - probability) * doubt_left
    return np.asarray(np.where(probability >= MATCH_PROBABILITY, confirmed, base + slope * probability))


def backed_steps(steps: NDArray[np.uint16], codes: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The same for postings, in steps and their fractions."""
    scores = backed_scores(step_probabilities(steps), SOURCE_OF_CODE[codes])
    return np.interp(scores, _STEP_PROBABILITIES, np.arange(PROBABILITY_STEPS + 1))


class Postings(NamedTuple):
    """One row for each word of each doc."""

    word: NDArray[np.int32]
    """Its id in the catalog."""
    doc: NDArray[np.int32]
    seen: NDArray[np.uint16]
    fused: NDArray[np.uint16]
    written: NDArray[np.uint8]
    """The `Source.code` of the text that has the word, or 0."""

    def sorted_by(self, keys: NDArray[np.integer]) -> Postings:
        """Rows with the same key keep their order. NumPy sorts keys of up to 16 bits in linear time."""
        order = keys.astype(np.min_scalar_type(keys.max(initial=0))).argsort(kind="stable")
        return Postings._make(column.take(order) for column in self)


class WordMatches(NamedTuple):
    """Where some words are. A doc is listed once for each of them."""

    docs: Docs
    steps: NDArray[np.uint16]
    """The probability in each of `docs`, which are those in which it reaches the floor."""
    in_text: Docs
    written: NDArray[np.unsignedinteger]
    """A `Source.code` for each of `in_text`."""
