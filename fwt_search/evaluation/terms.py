"""From the words of labels to a model's, through its synonyms and plurals."""

from collections.abc import Sequence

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
