"""`topic:N`: the photos that have word N, among the words that usually go with it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.matching.evidence import gather
from fwt_index.query.matching.facets import word_totals, words_of
from fwt_index.query.tree import Term
from fwt_index.records import MATCH_PROBABILITY, Docs, Floats
from fwt_index.storage.snapshot import Snapshot

_LEAST_SCORE = 0.7
"""A photo is left out if it scores under this share of the upper quartile of the word's photos."""


@dataclass(frozen=True)
class Theme:
    docs: Docs
    scores: Floats
    """From 0 to 1, the highest for photos that surely have the word and are typical of the others."""

    @property
    def nbytes(self) -> int:
        return self.docs.nbytes + self.scores.nbytes


def theme_of(snapshot: Snapshot, number: int) -> Theme:
    """`number` is the id of its word, which never changes."""
    return snapshot.cached(("theme", number), lambda: _theme(snapshot, number))


def rarities(snapshot: Snapshot) -> NDArray[np.float64]:
    """(word ids,): the inverse document frequency."""

    def load() -> NDArray[np.float64]:
        docs = np.flatnonzero(snapshot.present)
        return np.asarray(np.log((len(docs) + 2) / (word_totals(snapshot, docs, MATCH_PROBABILITY) + 1)))

    return snapshot.cached("rarities", load)


def _theme(snapshot: Snapshot, number: int) -> Theme:
    word = snapshot.words.spellings.get(number)
    evidence = gather(snapshot, Term(word)) if word else None
    if evidence is None or not len(docs := np.flatnonzero(evidence.matches(MATCH_PROBABILITY) & snapshot.present)):
        return Theme(np.empty(0, np.int64), np.empty(0, np.float32))
    scores = evidence.scores(docs) * _typicality(snapshot, docs)
    kept = scores >= _LEAST_SCORE * np.quantile(scores, 0.75)
    return Theme(docs[kept], scores[kept].astype(np.float32))


def _typicality(snapshot: Snapshot, docs: Docs) -> NDArray[np.float64]:
    """(docs,): the cosine of each one's words, weighted by rarity, to the mean of all. The largest is 1."""
    rows, words = words_of(snapshot, docs, MATCH_PROBABILITY)
    weights = rarities(snapshot)[words]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    cosines = np.bincount(rows, weights * np.bincount(words, weights)[words], len(docs))
    return np.asarray(cosines / cosines.max()) if cosines.any() else np.ones(len(docs))
