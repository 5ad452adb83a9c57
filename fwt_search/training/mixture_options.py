"""The settings of the methods `sml` and `fwt` over mixtures."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.errors import InputError
from fwt_search.features.dct import VIEWS
from fwt_search.features.interface import Features
from fwt_search.training.options import TopicOptions, check_settings


@dataclass(frozen=True)
class MixtureOptions:
    """All the settings of `sml`."""

    photo_components: int = 32
    """C: Gaussians for each photo."""
    word_components: int | None = None
    """L: Gaussians for each word. By default 64 for patches, and 8 for bags of a few regions."""
    views: str = "all"
    """Subsets of the dimensions, each with its own mixtures, such as `luminance,colour` or `0-11,12-29`."""

    def __post_init__(self) -> None:
        check_settings(self)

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


@dataclass(frozen=True)
class PaperOptions(TopicOptions, MixtureOptions):
    """Those of `fwt`."""

    topics_by: Literal["validation", "perplexity"] = "validation"
    """What chooses K: the annotations of a validation split, or the perplexity of its labels."""
    tags: Literal["anchored", "joint", "none"] = "anchored"
    """How the text's words join the topics: `anchored` leaves the topics to the labels; `joint` is the paper's way."""
    tag_photos: int = 20
