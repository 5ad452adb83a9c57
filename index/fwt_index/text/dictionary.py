"""Which words are English, and which of those are written with a capital."""

from functools import cache, lru_cache
from pathlib import Path

WORDS_FILE = Path(__file__).parent / "data" / "english.txt.gz"


def is_ordinary(word: str) -> bool:
    """Whether English writes it in lower case: `grazing` and `mark`, but not `anna`."""
    return _has(word.lower())


def is_proper(word: str) -> bool:
    """Whether English writes it with a capital: `anna` and `mark`, but not `grazing`."""
    return _has(word.capitalize())


def is_english(word: str) -> bool:
    return is_ordinary(word) or is_proper(word)


@lru_cache(maxsize=4096)
def _has(word: str) -> bool:
    return f"\n{word}\n".encode(errors="replace") in _lines()


@cache
def _lines() -> bytes:
    """Searched as it is, since making a set of it would take longer than the rest of a search."""
    import gzip

    return gzip.decompress(WORDS_FILE.read_bytes())
