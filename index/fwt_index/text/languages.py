"""Which language a few words are in, and what part its small words play."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import cache
from itertools import pairwise

from fwt_index.text.dictionary import is_english, is_ordinary
from fwt_index.text.language_words import COLOURS, ENGLISH, ENGLISH_NOUNS_IN_ING, LANGUAGES, Language

LONGEST_PHRASE = 4
"""Of small words."""

# What a word counts for (English, another language). Many English words are also borrowed, or mean something else.
_ENGLISH_VOTE = (1.0, 0.5)
_SLIP_VOTE = (0.75, 1.0)
_PROPER_VOTE = (0.75, 0.75)
_UNKNOWN_VOTE = (0.25, 1.0)
_SMALL_WORD_VOTE = 1.25
_DENIAL_VOTE = 0.5
"""For an English word after an English denial."""


class Role(StrEnum):
    """A letter each, so that a pattern can be written over the words of a sentence."""

    DENIAL = "d"
    AND = "&"
    OR = "o"
    STRICT_OR = "O"
    FILLER = "a"
    LINK = "l"
    PICTURE = "p"
    CHATTER = "x"
    MODIFIER = "m"
    COLOUR = "c"
    THING = "t"
    VERB = "v"
    OTHER = "w"
    OCCASION = "g"
    NAME = "n"
    NUMBER = "#"
    """Or a date."""
    EXPLICIT = "q"
    """A filter, or a term in quotes."""
    MINUS = "-"
    COMMA = ","


@cache
def small_words(code: str) -> dict[str, Role]:
    language = next(one for one in LANGUAGES if one.code == code)
    lists = {
        Role.OCCASION: language.occasions,
        Role.MODIFIER: language.modifiers,
        Role.CHATTER: language.chatter,
        Role.PICTURE: language.pictures,
        Role.LINK: language.links,
        Role.FILLER: language.fillers,
        Role.AND: language.ands,
        Role.OR: language.ors,
        Role.DENIAL: language.denials,
    }
    return {word.replace("_", " "): role for role, words in lists.items() for word in words.split()}


def is_verb(word: str) -> bool:
    """Whether an English word or phrase names a doing: `skiing` and `holding hands`, but not `ceiling`."""
    words = word.lower().split()
    doing = words[0] if words[0] in ("holding", "lying") else words[-1]
    return doing.endswith("ing") and doing not in ENGLISH_NOUNS_IN_ING


def colours_in(text: str, language: Language) -> list[tuple[str, re.Match[str]]]:
    """Each colour that the text names, by its English name."""
    if not language.colours:
        return []
    edge = "" if language.code in ("ja", "zh") else r"\b"
    pattern = f"{edge}(?:({')|('.join(language.colours.split())})){edge}"
    return [(COLOURS[(found.lastindex or 0) - 1], found) for found in re.finditer(pattern, text.lower())]


def english_for(word: str, language: Language) -> str | None:
    return next((thing for thing, words in language.things.items() if word.lower() in words.split()), None)


def is_translated(word: str) -> bool:
    return any(english_for(word, language) for language in LANGUAGES)


def likeliest_languages(
    words: Sequence[str], is_known: Callable[[str], bool], is_slip: Callable[[str], bool] = lambda _: False
) -> list[Language]:
    """The languages that suit the words best, and equally well. The words are in lower case, and hold no names.

    `is_known` says that a word is English without the dictionary, and `is_slip` that it is nearly an English one.
    """
    english = small_words(ENGLISH.code)

    def is_plain_english(word: str) -> bool:
        return (is_known(word) and word.isascii()) or (len(word) > 1 and _is_in(is_ordinary, word))

    if all(word in english or is_plain_english(word) for word in words):
        return [ENGLISH]

    def vote(before: str, word: str) -> tuple[float, float]:
        is_denied = english.get(before) is Role.DENIAL
        if is_plain_english(word):
            return _ENGLISH_VOTE[0] + _DENIAL_VOTE * is_denied, _ENGLISH_VOTE[1]
        if _is_in(is_english, word) and not is_small_word(word):
            return _PROPER_VOTE
        return _SLIP_VOTE if is_denied and is_slip(word) else _UNKNOWN_VOTE

    def score(language: Language) -> float:
        own, text = {*small_words(language.code), *language.shared.split()}, " ".join(words)
        total = sum(
            _SMALL_WORD_VOTE if word in own or english_for(word, language) else its_votes[language is not ENGLISH]
            for word, its_votes in zip(words, votes, strict=True)
        )
        # Only a language's own script or endings match its patterns.
        patterns = (*language.rewrites, language.unclear) if language is not ENGLISH else ()
        return total + any(re.search(x, text) for x in patterns if x) + bool(colours_in(text, language))

    votes = [vote(*pair) for pair in pairwise(["", *words])]
    scores = list(map(score, LANGUAGES))
    return [language for language, its in zip(LANGUAGES, scores, strict=True) if its == max(scores)]


def _is_in(dictionary: Callable[[str], bool], word: str) -> bool:
    return all(map(dictionary, re.split("-", re.sub("['’]s?$", "", word))))


def is_small_word(word: str) -> bool:
    """In any language."""
    return any(word in small_words(language.code) for language in LANGUAGES)
