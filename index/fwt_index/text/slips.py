"""Slips of the finger."""

from collections.abc import Collection

from fwt_index.text.tokens import tokenize

_SHORTEST = 3
_SHORTEST_WITH_TWO_SLIPS = 7
_MOST_CANDIDATES = 20


def close_words(word: str, words: Collection[str]) -> list[str]:
    """Those that it may be a slip for, the likeliest first."""
    if len(word) < _SHORTEST or not word.isalpha() or len(tokenize(word)) > 1:
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA, JaroWinkler

    slips = 1 + (len(word) >= _SHORTEST_WITH_TWO_SLIPS)
    found = process.extract(word, list(words), scorer=OSA.distance, score_cutoff=slips, limit=_MOST_CANDIDATES)
    return [other for other, *_ in sorted(found, key=lambda x: (x[1], -JaroWinkler.similarity(word, x[0]), x[0]))]
