"""How many words to give a photo, which section 7.4 of the Feature-Word-Topic paper leaves open."""

import numpy as np
from numpy.typing import NDArray

from fwt_search.arrays import largest
from fwt_search.features.interface import Floats
from fwt_search.models.interface import POSTING_FLOOR


def chosen_words(probabilities: Floats) -> NDArray[np.intp]:
    """The likeliest words, best first: as many as give the best F1, were the probabilities right. At least one."""
    # Thousands of words that are each all but ruled out would add up to several expected ones.
    order = largest(probabilities, max(int((probabilities >= POSTING_FLOOR).sum()), 1))
    right = probabilities[order].cumsum()
    return np.asarray(order[: np.argmax(right / (np.arange(1, len(order) + 1) + right[-1])) + 1])
