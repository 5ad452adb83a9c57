"""What a sentence says is not there."""

import re

_CUES = (
    r"(?<!\boh\s)no(?!\s+(?:\d|doubt|wonder|matter))",
    r"not(?!\s+(?:only|just)\b)",
    r"(?:is|are|was|were|do|does|did|has|have|had)n['’]?t",
    r"(?:cannot|(?:ca|could|wo)n['’]?t)(?=\s+(?:be|see|find|spot)\b)",  # But "I can't believe Anna is five".
    r"without|w/o|never|neither|nor|except(?:\s+for)?|(?:none|free|instead)\s+of",
)
# "Didn't get to see the lions": this `to` begins no new phrase.
_CUE = rf"(?:{'|'.join(_CUES)})(?:\s+(?:get|got|manage|able)\s+to\b)?"
# These begin a new phrase, so that "no dogs on the beach" keeps its beach.
_ENDERS = (
    "above across against along although among around at because behind below beside between but by during except "
    "for from however in inside instead into just near next on only outside over since so than that though through "
    "to under until when where which while who with yet"
)
_ENDER = rf"(?:{'|'.join(_ENDERS.split())}|and\s+(?:an?|the|some|lots|many|one|two|three))(?![\w-])"
_WORD = rf"""(?:[ \t]+(?!{_ENDER})["“]?\w[\w'’/-]*+["”]?)"""
# A verb with an object ends the span once that has a word: "a man without a shirt riding a horse" keeps its horse.
_NEW_OBJECT = r"[ \t]+(?:(?:is|are|has|have)|\w+(?:ing|s)[ \t]+(?:an?|the|his|her|their|some|two))(?![\w-])"
# A comma ends the span unless it is part of a list: "no cars, bikes or people".
_LIST = rf"(?:(?:,{_WORD}{{1,2}}){{1,8}},?[ \t]+n?or{_WORD}{{1,3}})"
_SPAN = rf"{_CUE}{_WORD}(?:(?!{_NEW_OBJECT}){_WORD}){{0,7}}{_LIST}?"
# In other languages only the plain `without`, and the next word but an article.
_FOREIGN_CUE = "(?:ohne|sans|sin|sem|senza|zonder|bez|utan|без)"
_FOREIGN = rf"{_FOREIGN_CUE}[ \t]+(?:\w{{1,3}}[ \t]+)?\w{{4,}}+"
_NEGATED = rf"(?i)(?<![\w-])(?:{_SPAN}|{_FOREIGN}|\w++-free(?![\w-]))"
_ANY_CUE = rf"(?i)\b(?:{'|'.join(_CUES)}|{_FOREIGN_CUE})\b|-free"
"""Most text has none, and `_NEGATED` takes a hundredth of a search to compile."""


def negates(text: str) -> bool:
    return len(_around_negations(text)) > 1


def affirmed(text: str) -> list[str]:
    """The pieces of the text that are left between its negated spans."""
    return [piece for part in _around_negations(text) if (piece := part.strip(" \t\n,;."))]


def _around_negations(text: str) -> list[str]:
    return re.split(_NEGATED, text) if re.search(_ANY_CUE, text) else [text]
