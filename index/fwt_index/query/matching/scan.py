"""Scoring a term from the stored codes, for what the postings do not hold."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fwt_index.probabilities import over_frames
from fwt_index.query.matching.algebra import Mask
from fwt_index.query.tree import Like
from fwt_index.records import Docs, Floats, ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.vectors import Rows, Vectors

_ROWS_IN_PLACE = 8960
"""Few chunks are best, as each has its own mapping."""
_ROWS_COPIED = 896


@dataclass(frozen=True)
class Scanner:
    score: Callable[[Rows, Rows], Floats]
    """(codes, summaries) → probabilities. Threads share it."""
    note: str = ""
    """Shown with the results."""
    things: tuple[str, ...] = ()
    """Words of the vocabulary that must be plausible in a photo that shows the phrase."""
    word: str | None = None
    """A word of the vocabulary that means the same."""
    fewest: int = 0
    """For a likeness: so many photos match at least, however unlike they are."""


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
    """Whether the codes that it reads stay among the process's pages, which saves mapping them again."""

    def over(self, vectors: Vectors, wanted: Mask | bool = True) -> Floats:
        """(docs,): the probabilities from the pixels, over each one's frames. One that is not wanted may read 0."""
        scores = self._known(vectors)
        if (missing := np.isnan(scores) & (vectors.counts > 0) & wanted).any():
            scores = scores.copy()  # Other threads may be reading the cached ones.
            docs, counts = np.flatnonzero(missing), vectors.counts[missing]
            scores[docs] = over_frames(self.of_rows(vectors, vectors.rows_of(docs)), counts)
            self.cache.put(self.key, scores)
        return np.fmax(scores, 0)

    def _known(self, vectors: Vectors) -> Floats:
        """(docs,): NaN for a doc that has not been scored."""
        scores: Floats | None = self.cache.get(self.key)
        scores = np.empty(0, np.float32) if scores is None else scores[: len(vectors.counts)]
        lacking = len(vectors.counts) - len(scores)
        return np.append(scores, np.full(lacking, np.nan, np.float32)) if lacking else scores

    def of_rows(self, vectors: Vectors, frames: Docs) -> Floats:
        """Reads the files in their own order, which edits and copies set apart from that of the docs."""
        count, summaries = len(vectors.codes), vectors.summaries
        is_wanted, scores = np.zeros(count, bool), np.empty(count, np.float32)
        is_wanted[frames] = True

        def score(rows: Docs) -> None:
            start, stop = rows[0], rows[-1] + 1
            codes = vectors.codes if self.stays_mapped else vectors.temporary_codes()
            if len(rows) == stop - start:
                scores[start:stop] = self.scanner.score(codes[start:stop], summaries[start:stop])
                return
            for part in _chunks(rows, _ROWS_COPIED):
                scores[part] = self.scanner.score(codes.take(part, axis=0), summaries.take(part, axis=0))

        with ThreadPoolExecutor(vectors.cores, "fwt-search") as pool:
            list(pool.map(score, _chunks(np.flatnonzero(is_wanted), _ROWS_IN_PLACE)))
        return scores.take(frames)


def _chunks(rows: Docs, size: int) -> list[Docs]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def scan_from(vectors: Vectors, first: int, scanner: Scanner) -> Floats:
    """The probabilities of the docs from `first` on."""
    return Scan(scanner, Cache(), None).over(vectors, np.arange(len(vectors.counts)) >= first)[first:]
