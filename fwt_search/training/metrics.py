"""The measures of section 7.2 of the Feature-Word-Topic paper. No tie is ever broken in a model's favour.

`scores` and `truth` are (photos, words) throughout. A word that no photo has is left out of every mean.
"""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating]
Truth = NDArray[np.bool_]


def average_precision(scores: Scores, truth: Truth) -> NDArray[np.float64]:
    """Of each row. Among equal scores the wrong items come first, and an item scored -∞ is never retrieved."""
    order = np.lexsort((truth, -scores), axis=-1)
    hits = np.take_along_axis(truth & (scores > -np.inf), order, axis=-1)
    precisions = hits.cumsum(axis=-1) / np.arange(1, hits.shape[-1] + 1)
    return np.asarray((precisions * hits).sum(axis=-1) / np.maximum(truth.sum(axis=-1), 1))


def top_words(scores: Scores, truth: Truth, count: int) -> Truth:
    """Each photo's `count` likeliest words; among equals, the wrong ones. A word of probability 0 is never given."""
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, np.lexsort((truth, -scores), axis=1)[:, :count], True, axis=1)
    return np.asarray(chosen & (scores != 0))


def label_map(scores: Scores, truth: Truth, indexed: int | None = None) -> float:
    """The mean over words of the average precision of a search, when each photo is found by its top words only."""
    if indexed is not None:
        scores = np.where(top_words(scores, truth, indexed), scores, -np.inf)
    return float(average_precision(scores.T, truth.T)[truth.any(axis=0)].mean())


def image_map(scores: Scores, truth: Truth) -> float:
    """The mean over labelled photos of the average precision of their ranked words."""
    return float(average_precision(scores, truth)[truth.any(axis=1)].mean())


def annotation_scores(chosen: Truth, truth: Truth) -> dict[str, float]:
    """Precision and recall averaged over words, the F1 of those means, and N+: the words recalled at all."""
    present = truth.any(axis=0)
    right, given, wanted = (x[:, present].sum(axis=0) for x in (chosen & truth, chosen, truth))
    precision, recall = float((right / np.maximum(given, 1)).mean()), float((right / wanted).mean())
    f1 = 2 * precision * recall / (precision + recall) if recall else 0.0
    return {"precision": precision, "recall": recall, "f1": f1, "n_plus": int((right > 0).sum())}


def summary(scores: Scores, truth: Truth) -> dict[str, float]:
    return {
        "label_map": label_map(scores, truth),
        "label_map_5": label_map(scores, truth, 5),
        "label_map_20": label_map(scores, truth, 20),
        "image_map": image_map(scores, truth),
        **annotation_scores(top_words(scores, truth, 5), truth),
    }
