"""Annotation at one word a region: section 3.2.1 of the blob-token paper."""

import numpy as np
from numpy.typing import NDArray

from fwt_search.evaluation.terms import truth_by_column, word_ids
from fwt_search.models.blobs import BlobScorer
from fwt_search.models.model import Model
from fwt_search.training.examples import Examples
from fwt_search.training.metrics import Truth, annotation_scores
from fwt_search.training.options import TrainingOptions

FREQUENT = 20


def frequent20(model: Model, examples: Examples, options: TrainingOptions) -> dict[str, float]:
    """`frequent20_precision`, `_recall` and `_e` for a blob model; nothing for any other."""
    if not isinstance(scorer := model.scorer, BlobScorer) or model.frequencies is None:
        return {}
    truth = truth_by_column(examples.labels, word_ids(model, examples.words), len(model.vocabulary.words))
    given = np.zeros_like(truth)
    found = options.map("Labelling regions", lambda x: scorer.region_words(examples.bag(x).vectors), range(len(given)))
    for photo, words in enumerate(found):
        given[photo, words] = True
    return frequent_word_scores(given, truth, model.frequencies)


def frequent_word_scores(given: Truth, truth: Truth, frequencies: NDArray[np.integer]) -> dict[str, float]:
    """Over the words most frequent in training; nothing if no photo has any of them. E = 1 − 2 / (1/p + 1/r)."""
    words = np.argsort(-frequencies, kind="stable")[:FREQUENT]
    if not truth[:, words].any():
        return {}
    scores = annotation_scores(given[:, words], truth[:, words])
    precision, recall, f1 = scores["precision"], scores["recall"], scores["f1"]
    return {"frequent20_precision": precision, "frequent20_recall": recall, "frequent20_e": 1 - f1}
