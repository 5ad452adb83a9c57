"""Scoring a term from the stored codes, for what the postings do not hold."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fwt_index.query.algebra import Mask
from fwt_index.query.tree import Like
from fwt_index.records import Docs, Floats, ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.snapshot import Vectors
from fwt_index.storage.vectors import Rows

Scanner = Callable[[Rows, Rows], Floats]
"""(codes, summaries) → probabilities. Threads share it.

It may have a `note`, which is shown with the results, and an `estimate`: a far cheaper scanner that ranks much alike.
"""

_CHUNK = 8192
_DENSE = 0.8
"""The share of wanted rows from which it is faster to score those between them too than to copy them out."""


class Resolver(Protocol):
    """What a search needs to be told about pixels. It is asked while no lock is held."""

    def scanner(self, model: ModelInfo, term: str) -> Scanner | None:
        """None if the model cannot see the term."""

    def likeness(self, model: ModelInfo, like: Like) -> Scanner: ...

    def spare_copies(self, docs: Docs) -> Docs:
        """Those of the docs that are copies of a better one among them."""


@dataclass(frozen=True)
class Scan:
    """A scanner that remembers, so that only the docs that it has not yet scored cost anything."""

    scanner: Scanner
    cache: Cache
    key: Hashable

    @property
    def estimate(self) -> "Scan":
        """Itself, if the scanner has none."""
        estimate = getattr(self.scanner, "estimate", None)
        return Scan(estimate, self.cache, ("estimate", self.key)) if estimate else self

    def over(self, vectors: Vectors, wanted: Mask | bool = True) -> Floats:
        """(docs,): the probabilities from the pixels. A doc that is not wanted may read 0."""
        scores = self._known(vectors)
        if len(docs := np.flatnonzero(np.isnan(scores) & (vectors.pictures >= 0) & wanted)):
            scores[docs] = _scored(vectors, docs, self.scanner)
            self.cache.put(self.key, scores)
        return np.fmax(scores, 0)

    def pending(self, vectors: Vectors, wanted: Mask) -> int:
        """How many of the docs have not been scored."""
        return int(np.count_nonzero(np.isnan(self._known(vectors)) & wanted))

    def _known(self, vectors: Vectors) -> Floats:
        scores = np.full(len(vectors.pictures), np.nan, np.float32)
        if (earlier := self.cache.get(self.key)) is not None:
            scores[: len(earlier)] = earlier[: len(scores)]
        return scores


def scan_from(vectors: Vectors, first: int, scanner: Scanner) -> Floats:
    """The probabilities of the docs from `first` on."""
    scores = np.zeros(len(vectors.pictures), np.float32)
    docs = first + np.flatnonzero(vectors.pictures[first:] >= 0)
    scores[docs] = _scored(vectors, docs, scanner)
    return scores[first:]


def _scored(vectors: Vectors, docs: Docs, scanner: Scanner) -> Floats:
    """Reads the files in their own order, which edits and copies set apart from that of the docs."""
    pictures = vectors.pictures[docs]
    is_wanted, scores = np.zeros(len(vectors.codes), bool), np.empty(len(vectors.codes), np.float32)
    is_wanted[pictures] = True
    wanted = np.flatnonzero(is_wanted)

    def score(chunk: Docs) -> None:
        start, stop = chunk[0], chunk[-1] + 1
        rows = slice(start, stop) if len(chunk) >= _DENSE * (stop - start) else chunk
        scores[rows] = scanner(vectors.passing_codes()[rows], vectors.summaries[rows])

    with ThreadPoolExecutor(vectors.cores, "fwt-search") as pool:
        list(pool.map(score, (wanted[start : start + _CHUNK] for start in range(0, len(wanted), _CHUNK))))
    return scores[pictures]
