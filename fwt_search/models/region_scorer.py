"""Word scores from SigLIP regions and the words' text embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fwt_exporters.npz import ADDED
from fwt_search.base.arrays import Array, logsumexp
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.products import Products
from fwt_search.models.interface import Table
from fwt_search.models.rivals import Rivals, explained_away

SHARPNESS = 65.0
"""Turns cosines into logits."""
POOLING = 2.5
"""Between the sum of the regions' shares (1) and the best region alone (∞)."""


def pool(shares: Array) -> tuple[Array, Array, Array]:
    """Log shares (1 + regions, ...) → the whole photo's, the best regions' and the mean region's."""
    xp, regions = shares.__array_namespace__(), shares[1:, ...]
    return shares[0, ...], logsumexp(regions * POOLING, axis=0) / POOLING, xp.mean(regions, axis=0)


def log_shares(products: Products, codes: Records, summaries: Records) -> Floats:
    """(1 + regions, photos): of one more word, against the same normalisers as the vocabulary's."""
    return np.asarray(np.subtract(products(codes).T * SHARPNESS, summaries["normalisers"].T, order="C"))


@dataclass(frozen=True)
class RegionScorer:
    """In each region the words compete: a word's share is a softmax over the vocabulary."""

    embeddings: Floats
    """(words, dimensions)"""
    whole_weight: float
    best_weight: float
    mean_weight: float
    """Negative: a word that all regions hint at, and none shows, is only the mood of the scene."""
    rivals: Rivals | None = field(default=None, metadata=ADDED)

    def score(self, vectors: Array) -> Mapping[str, Array]:
        xp = vectors.__array_namespace__()
        logits = vectors @ xp.asarray(self.embeddings.T) * SHARPNESS
        normalisers = logsumexp(logits, axis=1)
        shares = logits - normalisers[:, None]
        if self.rivals is None:
            return {"scores": self.combine(shares), "normalisers": normalisers}
        contenders = xp.take(shares, xp.asarray(self.rivals.contenders), axis=1)
        winner = xp.argmax(self.combine(contenders), axis=0, keepdims=True)
        won, beaten = xp.take(contenders, winner, axis=1), xp.take(xp.asarray(self.rivals.beaten), winner, axis=0)
        scores = self.combine(explained_away(shares, won, self.combine(won), beaten))
        return {"scores": scores, "normalisers": normalisers, "winner": winner[0], "winner_shares": won[:, 0]}

    def without_rivals(self, shares: Floats, word: int, summaries: Records) -> Floats:
        """A word's log shares (1 + regions, photos) as `score` has them, from the winners that the summaries keep."""
        if self.rivals is None or not (beaten := self.rivals.beaten[:, word]).any():
            return shares
        won = summaries["winner_shares"].T.astype(np.float32, order="C")
        return np.asarray(explained_away(shares, won, self.combine(won), beaten[summaries["winner"]]))

    def combine(self, shares: Array) -> Array:
        """Log shares (1 + regions, ...) → scores (...)."""
        whole, best, mean = pool(shares)
        return self.whole_weight * whole + self.best_weight * best + self.mean_weight * mean

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        return np.asarray(vectors @ self.embeddings[word] * SHARPNESS - self.score(vectors)["normalisers"])

    def tables(self) -> Mapping[str, Table]:
        return {}
