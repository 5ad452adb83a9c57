"""The numbers in a run of words, and whatever else in it can be part of a date in any language."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from fwt_index.query.dates.periods import HOLIDAYS
from fwt_index.text.tokens import fold

_LONGEST_PHRASE = 6
_SIGNS = {"-": ("dash", "to"), "–": ("dash", "to"), "..": ("to",), "/": ("dash",), ".": ("dash",)}

# Every date has a name, a number, or a unit and a step. Other queries do not pay for the grammar.
_NAMES = {"last-night", "month", "recent", "season", "this-day", *HOLIDAYS}
_NUMBERS = {"decade", "decades", "digits", "long-number", "tens"}
_UNITS = {"unit", "weekday", "weekend"}
_STEPS = {"ago", "ago-before", "ago-today", "last", "last-after", "past", "this"}


class DateWord(NamedTuple):
    """A number, a sign or a phrase of `words.txt`. One token may have several."""

    kind: str
    value: int | str
    start: int
    stop: int
    """In tokens."""
    language: str = ""
    marks: str = ""
    is_english: bool = False
    """Whether English has a date word of this spelling."""


class DateWords:
    def __init__(self, words: Sequence[str]) -> None:
        # `fold` drops a possessive, but the 1990's are a decade.
        texts = [fold(word.replace("’", "'").replace("0's", "0s")).rstrip(",;!?.") for word in words]
        token = r"\d+[-/.]\d+[-/.]\d+|\d+|[a-z\u0430-\u044f]+|\.\.|[^']"
        tokens = [(position, match) for position, text in enumerate(texts) for match in re.finditer(token, text)]
        found = []
        for start, (position, first) in enumerate(tokens):
            found += [DateWord(kind, value, start, start + 1) for kind, value in _numbers_and_signs(first[0])]
            for stop, (last_position, last) in enumerate(tokens[start : start + _LONGEST_PHRASE], start + 1):
                text = " ".join([*texts[position:last_position], texts[last_position][: last.end()]])[first.start() :]
                found += _looked_up(text.replace("-", " ").replace("'", " "), start, stop)
        other = {position for word in found if word.kind == "other" for position in range(word.start, word.stop)}
        self.words = words
        self.positions = [position for position, _ in tokens]
        """For each token, the position of its word."""
        self.found = [word for word in found if word.start not in other]
        kinds = {word.kind for word in self.found}
        self.may_hold_date = bool(kinds & _NAMES or kinds & _NUMBERS or (kinds & _UNITS and kinds & _STEPS))


def _numbers_and_signs(token: str) -> list[tuple[str, int | str]]:
    if not token[0].isdecimal():
        return [(kind, token) for kind in _SIGNS.get(token, ())]
    if not token.isdecimal() or len(token) == 8:
        return [("digits", token)]
    return [("number", int(token))] if len(token) < 4 else [("long-number", int(token))] if len(token) == 4 else []


def _looked_up(phrase: str, start: int, stop: int) -> Iterator[DateWord]:
    """Every query comes here, and to search the file is much quicker than to build a table of it."""
    text, with_commas = _word_file()
    is_english = False
    at = with_commas.find(f", {phrase},") if phrase.strip() and "," not in phrase else -1
    while at >= 0:
        line = text[text.rfind("\n", 0, at) + 1 : at + 1]
        language = text[(section := text.rfind("[", 0, at)) + 1 : section + 3]
        marks = "".join(takewhile("?.!".__contains__, text[at + len(phrase) + 2 : at + len(phrase) + 5]))
        is_english |= language == "en"  # English comes first in the file.
        yield DateWord(line.partition(":")[0], line.count("|") + 1, start, stop, language, marks, is_english)
        at = with_commas.find(f", {phrase},", at + 1)


@cache
def _word_file() -> tuple[str, str]:
    """As it is written, and as long but with a comma for whatever starts or ends a phrase."""
    text = with_commas = "[en]" + Path(__file__).with_suffix(".txt").read_text("utf-8").partition("[en]")[2]
    for sign in (" |", *":?.!\n"):
        with_commas = with_commas.replace(sign, "," * len(sign))
    return text, with_commas
