"""Scoring a term from the stored codes, for what the postings do not hold."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.algebra import Mask
from fwt_index.query.tree import Like
from fwt_index.records import Docs, Floats, ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.vectors import Rows, Vectors

Scanner = Callable[[Rows, Rows], Floats]
"""(codes, summaries) → probabilities. Threads share it.

It may have a `note`, which is shown with the results, and an `estimate`: a far cheaper scanner that ranks much alike.
Those two must bear rows that belong to no photo, and may be all zeros. No other scanner is given any.
"""


class _Pace(NamedTuple):
    dense: float
    """The share of wanted rows from which it is faster to score those between them too than to copy them out."""
    in_place: int
    """Rows in a chunk. Few chunks are best, as each has its own mapping."""
    copied: int


_SCORING = _Pace(0.8, 8960, 896)
_ESTIMATING = _Pace(0.35, 35_840, 8960)
"""An estimate compares the photos of a chunk with each other, so its chunks must be wider than an album."""


class Resolver(Protocol):
    """What a search needs to be told about pixels. It is asked while no lock is held."""

    def scanner(self, model: ModelInfo, term: str, *, is_own: bool) -> Scanner | None:
        """None if the model cannot see the term. Unless it `is_own`, whatever has been taught since is ignored."""

    def likeness(self, model: ModelInfo, like: Like) -> Scanner: ...

    def spare_copies(self, docs: Docs) -> Docs:
        """Those of the docs that are copies of a better one among them."""


@dataclass(frozen=True)
class Scan:
    """A scanner that remembers, so that only the docs that it has not yet scored cost anything."""

    scanner: Scanner
    cache: Cache
    key: Hashable
    stays_mapped: bool = False
    """Whether the codes that it reads stay among the process's pages. Mapping them takes a third of an estimate."""
    is_estimate: bool = False

    @property
    def has_estimate(self) -> bool:
        return hasattr(self.scanner, "estimate")

    @property
    def estimate(self) -> "Scan":
        """The exact scores, if the scanner has none."""
        estimate = getattr(self.scanner, "estimate", None)
        return replace(self, scanner=estimate, key=("estimate", self.key), is_estimate=True) if estimate else self

    def over(self, vectors: Vectors, wanted: Mask | bool = True) -> Floats:
        """(docs,): the probabilities from the pixels. A doc that is not wanted may read 0."""
        scores = self._known(vectors)
        if (missing := np.isnan(scores) & (vectors.pictures >= 0) & wanted).any():
            scores = scores.copy()  # Other threads may be reading the cached ones.
            scores[missing] = self._scored(vectors, vectors.pictures[missing])
            self.cache.put(self.key, scores)
        return np.fmax(scores, 0)

    def pending(self, vectors: Vectors, wanted: Mask) -> int:
        """How many of the docs have not been scored."""
        return int(np.count_nonzero(np.isnan(self._known(vectors)) & wanted))

    def _known(self, vectors: Vectors) -> Floats:
        """(docs,): NaN for a doc that has not been scored."""
        scores: Floats | None = self.cache.get(self.key)
        scores = np.empty(0, np.float32) if scores is None else scores[: len(vectors.pictures)]
        lacking = len(vectors.pictures) - len(scores)
        return np.append(scores, np.full(lacking, np.nan, np.float32)) if lacking else scores

    def _scored(self, vectors: Vectors, pictures: NDArray[np.int32]) -> Floats:
        """Reads the files in their own order, which edits and copies set apart from that of the docs."""
        count, summaries = len(vectors.codes), vectors.summaries
        is_wanted, scores = np.zeros(count, bool), np.empty(count, np.float32)
        is_wanted[pictures] = True
        wanted = np.flatnonzero(is_wanted)
        pace = _ESTIMATING if self.is_estimate else _SCORING
        dense = pace.dense if self.has_estimate or self.is_estimate else 1
        size = pace.in_place if len(wanted) >= pace.dense * count else pace.copied

        def score(rows: Docs) -> None:
            start, stop = rows[0], rows[-1] + 1
            codes = vectors.codes if self.stays_mapped else vectors.passing_codes()
            if len(rows) >= dense * (stop - start):
                scores[start:stop] = self.scanner(codes[start:stop], summaries[start:stop])
            else:
                scores[rows] = self.scanner(codes.take(rows, axis=0), summaries.take(rows, axis=0))

        with ThreadPoolExecutor(vectors.cores, "fwt-search") as pool:
            list(pool.map(score, (wanted[first : first + size] for first in range(0, len(wanted), size))))
        return scores.take(pictures)


def scan_from(vectors: Vectors, first: int, scanner: Scanner) -> Floats:
    """The probabilities of the docs from `first` on."""
    return Scan(scanner, Cache(), None).over(vectors, np.arange(len(vectors.pictures)) >= first)[first:]
