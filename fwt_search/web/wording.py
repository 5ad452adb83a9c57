"""Filters in plain words."""

import os
import re
from collections.abc import Callable
from datetime import date

from fwt_index.query import MONTHS, SEASONS
from fwt_search.base.text import counted

_FORMS = {
    "camera": "taken with {}",
    "creator": "by {}",
    "keyword": "tagged {}",
    "person": "with {}",
    "place": "in {}",
}
_SHAPES = {"portrait": "upright", "landscape": "wide"}
"""As words of a search, these two mean what a photo shows."""


def filter_words(name: str, value: str) -> str:
    if value.lower() == "none":
        return {"date": "undated", "rating": "unrated"}.get(name, f"without a {name}")
    match name:
        case "date":
            return _range(value.lower(), _period, ("before {}", "until {}", "after {}", "since {}"))
        case "rating":
            return _range(value, _stars, ("under {}", "{} or fewer", "over {}", "{} or more"))
        case "folder":
            return f"in folder {os.path.basename(value.rstrip(os.sep)) or value}"
        case "type":
            return value.upper()
        case "is":
            return _SHAPES.get(value.lower(), value.lower())
    return _FORMS.get(name, f"{name} {{}}").format(value)


def _range(value: str, say: Callable[[str], str], forms: tuple[str, str, str, str]) -> str:
    """`forms` are for <, <=, > and >=."""
    if compared := re.fullmatch("(<=?|>=?)(.+)", value):
        return forms[("<", "<=", ">", ">=").index(compared[1])].format(say(compared[2]))
    first, dots, last = value.removeprefix("=").partition("..")
    if first and last:
        return f"{say(first)} to {say(last)}"
    return (forms[3].format(say(first)) if first else forms[1].format(say(last))) if dots else say(first)


def _stars(value: str) -> str:
    return "rejected" if value == "-1" else counted(int(value), "star")


def _period(value: str) -> str:
    """`2014-10-31`, `december-25`, `2014-summer` or `easter-before-2020-01-01`."""
    period, _, limit = value.partition("-before-")
    if limit:
        return (
            f"last {_period(period)}"
            if limit == date.today().isoformat()
            else f"{_period(period)} before {_period(limit)}"
        )
    parts = re.fullmatch(r"(?:(\d{4})(?:-|$))?(.*?)(?:-(\d\d?))?", period)
    assert parts is not None
    year, name, day = parts.groups()
    name = MONTHS[int(name) - 1] if name.isdigit() else name
    said = name if name in SEASONS else name.replace("-", " ").title()
    return " ".join(filter(None, (day and day.lstrip("0"), said, year)))
