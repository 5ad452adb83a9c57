"""The arithmetic of a word that was fitted to a user's photos: a log-odds straight from stored SigLIP codes."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fwt_index.storage import Vectors
from fwt_search.base.arrays import logsumexp
from fwt_search.features.interface import Floats, Records
from fwt_search.models.interface import Annotator, Location
from fwt_search.models.locations import location_of
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.models.stored import as_records
from fwt_search.models.trained_scorer import attention

TERMS = 5
"""The text's score, the whole photo's, and the regions': weighted by the text, the best ones and their mean."""


@dataclass(frozen=True)
class Sample:
    """Some photos, as a library stores them."""

    codes: Records
    summaries: Records

    @classmethod
    def read(cls, vectors: Vectors, rows: NDArray[np.integer], model: Annotator) -> Self:
        codes, summaries = vectors.codes[rows], vectors.summaries[rows]
        return cls(as_records(codes, model.code_dtype), as_records(summaries, model.summary_dtype))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Sample":
        return Sample(self.codes[rows], self.summaries[rows])


class Whitener:
    """The covariance of regions in photos at large, which the codec holds."""

    def __init__(self, siglip: SiglipParts) -> None:
        self._synthesis = siglip.model.features.codec.synthesis
        self._gram = self._synthesis @ self._synthesis.T

    def divide(self, vectors: Floats, ridge: float) -> Floats:
        """Times the inverse of the covariance plus a ridge, up to scale, by Woodbury's identity."""
        system = self._gram + np.float32(ridge) * np.eye(len(self._gram), dtype=np.float32)
        return np.asarray(vectors - np.linalg.solve(system, self._synthesis @ vectors.T).T @ self._synthesis)

    def standardised(self, direction: Floats) -> Floats:
        """Scaled so that its products with regions have unit variance."""
        variance = np.square(self._synthesis @ direction).sum() + 1e-4 * direction @ direction
        return np.asarray(direction / np.sqrt(variance + 1e-30), np.float32)


@dataclass(frozen=True)
class Detector:
    text: Floats
    """(dimensions,): like a word's embedding, so that it competes with the vocabulary for each region."""
    whole: Floats
    """(dimensions,)"""
    region: Floats
    """(dimensions,)"""
    mix: Floats
    """(TERMS + 1,): the weight of each term, then the bias."""

    def fits(self, siglip: SiglipParts) -> bool:
        return len(self.text) == siglip.model.features.dimensions

    def logits(self, siglip: SiglipParts) -> Callable[[Records, Records], Floats]:
        """(codes, summaries) → (photos,)"""
        by_text, by_region = siglip.shares(self.text), siglip.model.features.products(self.region)
        needs_regions = self.mix[0] or self.mix[2:TERMS].any()

        def compute(codes: Records, summaries: Records) -> Floats:
            whole = np.einsum("pw,w->p", codes["whole"], self.whole) * codes["whole_scale"]
            if not needs_regions:
                return np.asarray(whole * self.mix[1] + self.mix[-1])
            shares, regions = by_text(codes, summaries), by_region(codes).T[1:].copy()
            attended = (attention(shares) * regions).sum(axis=0)
            terms = siglip.model.scorer.combine(shares), whole, attended, logsumexp(regions, 0), regions.mean(0)
            return np.asarray(np.column_stack(terms) @ self.mix[:-1] + self.mix[-1])

        return compute

    def locate(self, siglip: SiglipParts, codes: Records, summaries: Records) -> list[Location]:
        features, shares = siglip.model.features, siglip.shares(self.text)(codes, summaries).T
        evidence = self.mix[0] * shares + self.mix[2:TERMS].sum() * features.products(self.region)(codes)
        return [location_of(x, features.masks(code)) for x, code in zip(evidence, codes, strict=True)]

    def as_json(self) -> dict[str, str]:
        return {name: base64.b64encode(array.astype("<f4").tobytes()).decode() for name, array in vars(self).items()}

    @classmethod
    def from_json(cls, plain: Mapping[str, str]) -> Self:
        """Raises ValueError, KeyError or TypeError for anything that `as_json` did not write."""
        arrays = [np.frombuffer(base64.b64decode(plain[field.name]), "<f4") for field in fields(cls)]
        if list(map(len, arrays)) != [len(arrays[0])] * 3 + [TERMS + 1] or not np.isfinite(np.hstack(arrays)).all():
            raise ValueError("the weights are damaged")
        return cls(*arrays)
