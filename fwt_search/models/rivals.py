"""A clear winner among the animals explains away the others in its regions. A zebra looks a little like a giraffe."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.arrays import Array
from fwt_search.models.interface import Vocabulary
from fwt_search.models.vocabulary import Hierarchy

_FAMILY = "animal"
"""Vehicles and furniture gain nothing from the same rule: their kinds stand side by side too often."""
_GROUPS = frozenset(
    {_FAMILY, "mammal", "pet", "livestock", "big cat", "primate", "rodent"}
    | {"bird", "bird of prey", "fish", "reptile", "amphibian", "insect"}
)
"""Their kinds are rivals. Those of any other word are not: a `puppy` can be a `beagle`."""
_OF_ANY_KIND = frozenset({"herd", "flock"})
_FREE_LEAD, _LARGEST_LEAD = 0.3, 1.5
"""In log shares."""
_WEIGHT = 2.0
_FAINT, _CLEAR = -3.1, -1.1
"""The winner's scores at which it begins to count, and counts in full."""


@dataclass(frozen=True)
class Rivals:
    contenders: NDArray[np.int64]
    """(contenders,): the words that can win."""
    beaten: NDArray[np.bool_]
    """(contenders, words): the words that each explains away."""


def rivals_in(vocabulary: Vocabulary) -> Rivals | None:
    """Kinds of person are beaten too, since a pug has a `face` and a horse looks like a `jockey`."""
    words, hierarchy = vocabulary.words, Hierarchy(vocabulary)
    ids = {word: number for number, word in enumerate(words)}
    family = {words[x] for x in hierarchy.kinds[ids[_FAMILY]]} - _OF_ANY_KIND if _FAMILY in ids else set()
    if not (contenders := sorted(family - _GROUPS, key=ids.__getitem__)):
        return None

    def numbers(names: Collection[str]) -> list[int]:
        return [ids[name] for name in names]

    beaten = np.tile(hierarchy.is_role, (len(contenders), 1))
    beaten[:, numbers(family)] = True
    for row, word in zip(beaten, contenders, strict=True):
        lineage = {word, *vocabulary.broader.get(word, ())}
        row[numbers(lineage)] = False
        for species in numbers((lineage & family) - _GROUPS):
            row[hierarchy.kinds[species]] = False
    return Rivals(np.array(numbers(contenders), np.int64), beaten)


def explained_away(shares: Array, winner_shares: Array, winner_score: Array, is_beaten: Array) -> Array:
    """Log shares (1 + regions, ...), less in each region what the winner's lead explains."""
    xp = shares.__array_namespace__()
    clearness = xp.clip((winner_score - _FAINT) / (_CLEAR - _FAINT), 0.0, 1.0)
    weight = _WEIGHT * clearness * xp.astype(is_beaten, shares.dtype)
    return shares - weight * xp.clip(winner_shares - shares - _FREE_LEAD, 0.0, _LARGEST_LEAD)
