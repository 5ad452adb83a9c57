"""Scoring a term from the stored codes, for what the postings do not hold."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from fwt_index.query.tree import Like
from fwt_index.records import Docs, Floats, ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.snapshot import Vectors
from fwt_index.storage.vectors import Rows

Scanner = Callable[[Rows, Rows], Floats]
"""(codes, summaries) → probabilities. Threads share it. If it has a `note`, that is shown with the results."""

_CHUNK = 4096


class Resolver(Protocol):
    """What a search needs to be told about pixels. It is asked while no lock is held."""

    def scanner(self, model: ModelInfo, term: str) -> Scanner | None:
        """None if the model cannot see the term."""

    def likeness(self, model: ModelInfo, like: Like) -> Scanner: ...

    def spare_copies(self, docs: Docs) -> Docs:
        """Those of the docs that are copies of a better one among them."""


def scan(vectors: Vectors, term: Hashable, scanner: Scanner, cache: Cache) -> Floats:
    """(docs,): the term's probability from the pixels. Only docs that are new since the last scan cost anything."""
    key = (vectors.generation, term)
    earlier = cache.get(key)
    done = 0 if earlier is None else len(earlier)
    scores = np.zeros(len(vectors.pictures), np.float32)
    if done:
        scores[:done] = earlier[: len(scores)]
    scores[done:] = scan_from(vectors, done, scanner)
    if len(scores) > done:
        cache.put(key, scores.copy())
    return scores


def scan_from(vectors: Vectors, first: int, scanner: Scanner) -> Floats:
    """The probabilities of the docs from `first` on."""
    scores = np.zeros(len(vectors.pictures), np.float32)
    docs = first + np.flatnonzero(vectors.pictures[first:] >= 0)

    def score(chunk: Docs) -> None:
        pictures = vectors.pictures[chunk]
        # A slice is a view of the file, where a list of rows is a copy.
        rows = slice(pictures[0], pictures[-1] + 1) if (np.diff(pictures) == 1).all() else pictures
        scores[chunk] = scanner(vectors.passing_codes()[rows], vectors.summaries[rows])

    with ThreadPoolExecutor(vectors.cores, "fwt-search") as pool:
        list(pool.map(score, (docs[start : start + _CHUNK] for start in range(0, len(docs), _CHUNK))))
    return scores[first:]
