"""Scoring a term from the stored codes, for what the postings do not hold."""

from collections.abc import Callable

import numpy as np

from fwt_index.records import Floats, ModelInfo
from fwt_index.storage.snapshot import Cache, Vectors
from fwt_index.storage.vectors import Rows

Scanner = Callable[[Rows, Rows], Floats]
"""(codes, summaries) → probabilities"""

Resolver = Callable[[ModelInfo, str], Scanner | None]
"""Gives a model's scanner for a term, or None if that model cannot see the term."""

_CHUNK = 4096


def scan(vectors: Vectors, term: str, scanner: Scanner, cache: Cache) -> Floats:
    """(docs,): the term's probability from the pixels. Only docs that are new since the last scan cost anything."""
    key = (vectors.generation, term)
    earlier = cache.get(key)
    done = 0 if earlier is None else len(earlier)
    scores = np.zeros(len(vectors.pictures), np.float32)
    if done:
        scores[:done] = earlier[: len(scores)]
    docs = done + np.flatnonzero(vectors.pictures[done:] >= 0)
    for start in range(0, len(docs), _CHUNK):
        chunk = docs[start : start + _CHUNK]
        pictures = vectors.pictures[chunk]
        # A slice is a view of the file, where a list of rows is a copy.
        rows = slice(pictures[0], pictures[-1] + 1) if (np.diff(pictures) == 1).all() else pictures
        scores[chunk] = scanner(vectors.codes[rows], vectors.summaries[rows])
    if len(scores) > done:
        cache.put(key, scores.copy())
    return scores
