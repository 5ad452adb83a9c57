"""Text as tokens, alike for photos, queries and the vocabulary. There is no stop list."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

import Stemmer

from fwt_index.forks import thread_lock

Tokens = tuple[str, ...]

# Scripts that are written without spaces, and emoji: each character is a token, and a word is a phrase.
UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u2600-\u27bf\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    "\U0001f300-\U0001faff\U00020000-\U000323af"
)
# Python does not count the vowel signs of Indic scripts as letters.
_INDIC = "\u0900-\u0963\u0971-\u0dff"
TOKEN = re.compile(rf"[{UNSPACED}]|\d+|(?:[^\W\d_{UNSPACED}]|[{_INDIC}])+")

_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_NOT_PLURALS = frozenset(
    {"athens", "brussels", "christmas", "mars", "naples", "ours", "ramen", "texas", "vegas", "wales"}
)
_MISREAD_PLURALS = {"lens": "lens", "lenses": "lens", "quiches": "quiche"}

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = thread_lock()


def fold(text: str) -> str:
    """Without case, accents and possessives."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text).casefold()
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed)).translate(_UNDECOMPOSED)
    return _POSSESSIVE.sub("", text.lower())


def tokenize(text: str) -> Tokens:
    """`Průhonice_2019b` becomes `pruhonice`, `2019`, `b`."""
    return tuple(TOKEN.findall(fold(text)))


def term_tokens(text: str) -> Tokens:
    """As `tokenize`, but a keyword or a term that is all punctuation, such as `???`, is one token."""
    # Whoosh and the stemmer take only what UTF-8 can hold.
    return tokenize(text) or tuple("".join(text.split()).encode(errors="replace").decode().split())


@lru_cache(maxsize=50_000)
def singular(token: str) -> str:
    # The rules would turn `us` into `me`, and take quadratic time over a run of letters that is no word.
    if not 2 < len(token) < 40 or token.isdigit() or token in _NOT_PLURALS:
        return token
    return _MISREAD_PLURALS.get(token) or str(_inflector().singular(token))


def plural(token: str) -> str:
    return str(_inflector().plural(token)) if len(token) > 1 else token


@cache
def _inflector() -> Any:
    """A search for words as the vocabulary spells them does without it."""
    from pluralizer import Pluralizer

    return Pluralizer()  # type: ignore[no-untyped-call]


def stem(token: str) -> str:
    """The same for `child` and `children`, and for `hike` and `hiking`."""
    return token if token.isdigit() else _word_stem(token)


@lru_cache(maxsize=50_000)
def _word_stem(token: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(singular(token)))


def has_controls(text: str) -> bool:
    """Unlike `isprintable`, this lets through the joiners that Persian words and emoji need."""
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


def contains(tokens: Tokens, phrase: Tokens) -> bool:
    return any(tokens[start : start + len(phrase)] == phrase for start in range(len(tokens)))
