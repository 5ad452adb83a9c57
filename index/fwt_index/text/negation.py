"""What an English sentence says is not there."""

import re

_CUE = r"(?:no(?!\s+(?:\d|doubt|wonder|matter))|not(?!\s+(?:only|just)\b)|without|never|neither|nor|none\s+of"
_CUE += r"|(?:is|are|was|were|do|does|did|has|have)n['’]t)"
# These begin a new phrase, so that "no dogs on the beach" keeps its beach.
_ENDERS = (
    "above across against along although among around at because behind below beside between but by during except "
    "for from however in inside instead into just near next on only outside over since so than that though through "
    "to under until when where which while who with yet"
)
_ENDER = rf"(?:{'|'.join(_ENDERS.split())}|and\s+(?:an?|the|some|lots|many|one|two|three))(?![\w-])"
_WORD = rf"(?:[ \t]+(?!{_ENDER})\w[\w'’/-]*+)"
# A comma ends the span unless it is part of a list: "no cars, bikes or people".
_LIST = rf"(?:(?:,{_WORD}{{1,2}}){{1,8}},?[ \t]+n?or{_WORD}{{1,3}})"
_NEGATED = re.compile(rf"(?<![\w-]){_CUE}{_WORD}{{1,8}}{_LIST}?", re.IGNORECASE)


def negates(text: str) -> bool:
    return _NEGATED.search(text) is not None


def affirmed(text: str) -> list[str]:
    """The pieces of the text that are left between its negated spans."""
    return [piece for part in _NEGATED.split(text) if (piece := part.strip(" \t\n,;."))]
