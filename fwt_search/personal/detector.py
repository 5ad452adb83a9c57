"""The arithmetic of a word that was fitted to a user's photos: a log-odds straight from stored SigLIP codes."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from fwt_search.arrays import logsumexp
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.geometry import REGIONS
from fwt_search.models.interface import Annotator, Location, Scanner
from fwt_search.models.open_model import OpenModel
from fwt_search.models.places import location_of
from fwt_search.models.region_scorer import SHARPNESS
from fwt_search.models.trained_scorer import attention

TERMS = 5
"""The text's score, the whole photo's, and the regions': weighted by the text, the best ones and their mean."""


@dataclass(frozen=True)
class Eyes:
    """The SigLIP parts of a library's model."""

    model: OpenModel
    part: str | None = None
    """The field of a summary that this model wrote, if it is inside a trained one."""

    @classmethod
    def of(cls, model: Annotator) -> Self | None:
        from fwt_search.models.builtin import builtin_model
        from fwt_search.models.trained_model import TrainedModel

        if isinstance(model, TrainedModel):
            return cls(builtin_model(model.features), "default")
        return cls(model) if isinstance(model, OpenModel) else None

    def normalisers(self, summaries: Records) -> Floats:
        return np.asarray(self._own(summaries)["normalisers"])

    def scanner(self, word: str) -> Scanner:
        """The built-in words' scanner, whichever model wraps them."""
        scan = self.model.scanner(word)
        return lambda codes, summaries: scan(codes, self._own(summaries))

    def _own(self, summaries: Records) -> Records:
        return summaries[self.part] if self.part else summaries

    def bags(self, codes: Records) -> Floats:
        """(photos, 1 + regions, dimensions)"""
        regions = self.model.features.codec.decode(codes["regions"].reshape(-1, codes["regions"].shape[-1]))
        return np.concatenate([wholes(codes)[:, None], regions.reshape(len(codes), REGIONS, regions.shape[-1])], axis=1)


class Whitener:
    """The covariance of regions in photos at large, which the codec holds."""

    def __init__(self, eyes: Eyes) -> None:
        self._synthesis = eyes.model.features.codec.synthesis
        self._gram = self._synthesis @ self._synthesis.T

    def divide(self, vectors: Floats, ridge: float) -> Floats:
        """Times the inverse of the covariance plus a ridge, up to scale, by Woodbury's identity."""
        system = self._gram + np.float32(ridge) * np.eye(len(self._gram), dtype=np.float32)
        return np.asarray(vectors - np.linalg.solve(system, self._synthesis @ vectors.T).T @ self._synthesis)

    def standardised(self, direction: Floats) -> Floats:
        """Scaled so that its products with regions have unit variance."""
        variance = np.square(self._synthesis @ direction).sum() + 1e-4 * direction @ direction
        return np.asarray(direction / np.sqrt(variance + 1e-30), np.float32)


def wholes(codes: Records) -> Floats:
    """(photos, dimensions)"""
    return np.asarray(codes["whole"] * codes["whole_scale"][:, None])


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

    def fits(self, eyes: Eyes) -> bool:
        return len(self.text) == eyes.model.features.dimensions

    def terms(self, eyes: Eyes) -> Callable[[Records, Floats], Floats]:
        """(codes, normalisers) → (photos, TERMS)"""
        by_text, by_region = map(eyes.model.features.products, (self.text, self.region))
        needs_regions = self.mix[0] or self.mix[2:TERMS].any()

        def compute(codes: Records, normalisers: Floats) -> Floats:
            whole = np.einsum("pw,w->p", codes["whole"], self.whole) * codes["whole_scale"]
            if not needs_regions:
                return np.pad(whole[:, None], ((0, 0), (1, TERMS - 2)))
            shares = np.ascontiguousarray((by_text(codes) * SHARPNESS - normalisers).T)
            return stack_terms(eyes, shares, whole, np.ascontiguousarray(by_region(codes).T[1:]))

        return compute

    def logits(self, eyes: Eyes) -> Callable[[Records, Records], Floats]:
        """(codes, summaries) → (photos,)"""
        terms = self.terms(eyes)
        return lambda codes, summaries: terms(codes, eyes.normalisers(summaries)) @ self.mix[:-1] + self.mix[-1]

    def locate(self, eyes: Eyes, codes: Records, summaries: Records) -> list[Location]:
        features = eyes.model.features
        shares = features.products(self.text)(codes) * SHARPNESS - eyes.normalisers(summaries)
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


def stack_terms(eyes: Eyes, shares: Floats, whole: Floats, regions: Floats) -> Floats:
    """The text's log shares (1 + regions, photos), and products (photos,) and (regions, photos) → (photos, TERMS)."""
    attended = (attention(shares) * regions).sum(axis=0)
    return np.column_stack([eyes.model.scorer.combine(shares), whole, attended, logsumexp(regions, 0), regions.mean(0)])
