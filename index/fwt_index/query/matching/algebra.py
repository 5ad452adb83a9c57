"""How the parts of a query combine: set algebra chooses the photos, and scores order them."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.tree import And, Not, Or, Query
from fwt_index.records import Floats

Mask = NDArray[np.bool_]


def matches(query: Query, of_leaf: Callable[[Query, bool], Mask], among: Mask) -> Mask:
    """`of_leaf` is given each part that has no parts, and whether it counts against a photo."""

    def mask(query: Query, excluded: bool) -> Mask:
        match query:
            case Not(part):
                return ~mask(part, not excluded)
            case And(parts):
                return reduce(np.logical_and, (mask(part, excluded) for part in parts), among)
            case Or(parts):
                return reduce(np.logical_or, (mask(part, excluded) for part in parts), np.zeros_like(among))
        return of_leaf(query, excluded)

    return mask(query, False) & among


def scores(query: Query, of_leaf: Callable[[Query, bool], Floats], count: int) -> Floats:
    """As `matches`, for so many photos."""

    def score(query: Query, excluded: bool) -> Floats:
        match query:
            case Not(part):
                return 1 - score(part, not excluded)
            case And(parts):
                return reduce(np.multiply, (score(part, excluded) for part in parts), np.ones(count, np.float32))
            case Or(parts):
                return reduce(np.maximum, (score(part, excluded) for part in parts), np.zeros(count, np.float32))
        return of_leaf(query, excluded)

    return score(query, False)
