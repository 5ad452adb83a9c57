"""The settings of the methods `sml` and `fwt` over mixtures."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from fwt_search.errors import InputError
from fwt_search.features.dct import VIEWS
from fwt_search.features.interface import Features

TopicChoice = Literal["validation", "perplexity"]
TagMode = Literal["anchored", "joint", "none"]


@dataclass(frozen=True)
class MixtureOptions:
    photo_components: int = 32
    """C: Gaussians for each photo."""
    word_components: int | None = None
    """L: Gaussians for each word. By default 64 for patches, and 8 for bags of a few regions."""
    views: str = "all"
    """Subsets of the dimensions, each with its own mixtures, such as `luminance,colour` or `0-11,12-29`."""
    topics: int | None = None
    """K. By default it is chosen."""
    topics_by: TopicChoice = "validation"
    """What chooses K: the annotations of a validation split, or the perplexity of its labels."""
    candidates: int | None = None
    """M: how many words the topics re-rank. By default it is chosen."""
    rarity: float | None = None
    """More weight for rare words, from 0 (the paper) to 1. By default it is chosen."""
    tags: TagMode = "anchored"
    """How the text's words join the topics: `anchored` leaves the topics to the labels; `joint` is the paper's way."""
    tag_photos: int = 20
    """A tag must be in the text of so many photos."""

    def __post_init__(self) -> None:
        least = {"photo_components": 1, "word_components": 1, "topics": 1, "candidates": 2, "tag_photos": 1}
        for name, bound in least.items():
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= bound):
                raise InputError(f"{name.replace('_', '-')} must be a whole number from {bound} up, not {value}")
        if self.rarity is not None and not 0 <= self.rarity <= 1:
            raise InputError(f"rarity must be from 0 to 1, not {self.rarity}")
        for name, kind in {"topics_by": TopicChoice, "tags": TagMode}.items():
            if (value := getattr(self, name)) not in get_args(kind):
                raise InputError(f"{name.replace('_', '-')} must be one of {', '.join(get_args(kind))}, not {value!r}")

    def columns(self, features: Features) -> list[NDArray[np.int64]]:
        """The dimensions of each view."""
        named = {"all": tuple(range(features.dimensions)), **(VIEWS if features.name == "dct" else {})}
        views = []
        for view in map(str.strip, self.views.split(",")):
            span = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", view)
            if span and int(span[1]) <= int(span[2]) < features.dimensions:
                views.append(np.arange(int(span[1]), int(span[2]) + 1, dtype=np.int64))
            elif view in named:
                views.append(np.array(named[view], np.int64))
            else:
                raise InputError(
                    f"{features.name} features have no view {view!r}: choose from {', '.join(named)}, "
                    f"or a range within 0-{features.dimensions - 1}"
                )
        return views
