"""From the words of labels to a model's, through its synonyms and plurals."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fwt_search.models.model import Model

NO_WORD = -1


def term_of(model: Model, name: str) -> str:
    return name if model.word_id(name) is not None else model.lexicon.key(name)


def word_ids(model: Model, names: Sequence[str]) -> NDArray[np.intp]:
    """(names,): the model's word for each, or NO_WORD."""
    ids = (model.word_id(term_of(model, name)) if name else None for name in names)
    return np.array([NO_WORD if word is None else word for word in ids], np.intp)


def truth_by_column(labels: NDArray[np.bool_], columns: Iterable[int], width: int) -> NDArray[np.bool_]:
    """(photos, width): each word of the labels in its column, or nowhere for NO_WORD. Synonyms share one."""
    truth = np.zeros((len(labels), width), bool)
    for column, photos in zip(columns, labels.T, strict=True):
        if column != NO_WORD:
            truth[:, column] |= photos
    return truth
