"""The SigLIP parts of a library's model, for work that reads stored codes directly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fwt_search.base.arrays import unit
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.models.interface import Annotator, Scanner
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import log_shares
from fwt_search.models.trained_model import TrainedModel


@dataclass(frozen=True)
class SiglipParts:
    model: OpenModel
    part: str | None = None
    """The field of a summary that this model wrote, if it is inside a trained one."""

    @classmethod
    def of(cls, model: Annotator) -> Self | None:
        if isinstance(model, TrainedModel):
            return cls(model.default, "default")
        return cls(model) if isinstance(model, OpenModel) else None

    @property
    def mean(self) -> Floats:
        """(dimensions,): of regions in photos at large."""
        return self.model.features.codec.mean

    def looks(self, codes: Records) -> Floats:
        """(photos, dimensions): unit vectors, whose products tell how far whole photos look alike."""
        return np.asarray(unit(wholes(codes) - self.mean))

    def shares(self, text: Floats) -> Callable[[Records, Records], Floats]:
        """(codes, summaries) → (1 + regions, photos): the log shares that a word with this embedding would have."""
        products = self.model.features.products(text)
        return lambda codes, summaries: log_shares(products, codes, self._own(summaries))

    def normalisers(self, summaries: Records) -> Floats:
        return np.asarray(self._own(summaries)["normalisers"])

    def scanner(self, word: str) -> Scanner:
        """The built-in words' scanner, whichever model wraps them."""
        scan = self.model.scanner(word)
        return lambda codes, summaries: scan(codes, self._own(summaries))

    def bags(self, codes: Records) -> Floats:
        """(photos, 1 + regions, dimensions)"""
        regions = self.model.features.codec.decode(codes["regions"].reshape(-1, codes["regions"].shape[-1]))
        return np.concatenate([wholes(codes)[:, None], regions.reshape(len(codes), REGIONS, regions.shape[-1])], axis=1)

    def _own(self, summaries: Records) -> Records:
        return summaries[self.part] if self.part else summaries


def wholes(codes: Records) -> Floats:
    """(photos, dimensions)"""
    return np.asarray(codes["whole"] * codes["whole_scale"][:, None])
