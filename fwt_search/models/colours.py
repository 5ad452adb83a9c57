"""Whether a thing has the colour that a description gives it. Any bus resembles `red bus`, so colours must compete."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwt_search.base.arrays import softmax
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.products import Products
from fwt_search.models.region_scorer import SHARPNESS, log_shares

_REGION_SHARPNESS = 1.5
_TIE = 0.4
"""The lead that another colour may have for free, in logits. Things have several colours, and light changes them."""
_SLOPE = 5.0
_MOST_PENALTY = 4.0


@dataclass(frozen=True)
class ColourTest:
    all_colours: Sequence[Products]
    wanted: list[int]
    thing: Products

    def penalty(self, codes: Records, summaries: Records) -> Floats:
        """(photos,): what to take from the logit."""
        shares = softmax(log_shares(self.thing, codes, summaries)[1:].T * _REGION_SHARPNESS)
        products = np.array([colour(codes) for colour in self.all_colours])
        # The regions know which thing it is, and the whole photo's vector, which is stored more finely, its colour.
        logits = (np.vecdot(products[..., 1:], shares) + products[..., 0]) * (SHARPNESS / 2)
        lead = logits.max(axis=0) - logits[self.wanted].max(axis=0)
        return np.asarray(((lead - _TIE) * _SLOPE).clip(0, _MOST_PENALTY))
