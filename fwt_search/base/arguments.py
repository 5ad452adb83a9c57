"""Checking what a calling program passes, before anything is changed."""

import os
from collections.abc import Iterable
from datetime import date, datetime
from numbers import Integral
from typing import Any

from fwt_index.ids import PhotoId
from fwt_search.base.errors import ArgumentTypeError, InputError
from fwt_search.base.paths import AnyPath, is_possible


def require(value: object, kind: Any, rule: str) -> None:
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"{rule}, not {type(value).__name__}")


def as_list(items: object) -> list[Any]:
    """A lone item is a list of one. So is a string or bytes, whose letters would be taken for items."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes) else [items]


def checked_paths(groups: Iterable[AnyPath | Iterable[AnyPath]], name: str) -> list[AnyPath]:
    return [checked_path(path, name) for group in groups for path in as_list(group)]


def checked_path(value: AnyPath, name: str) -> AnyPath:
    require(value, str | os.PathLike, f"{name} is a path")
    if not is_possible(value):
        raise InputError(f"{os.fspath(value)!a} cannot be a path")
    return value


def checked_count(value: int, name: str) -> int:
    require(value, Integral, f"{name} is a whole number")
    if value < 1:
        raise InputError(f"{name} must be 1 or more, not {value}")
    return int(value)


def checked_id(value: PhotoId) -> PhotoId:
    if isinstance(value, bool):  # True would be the id 1.
        raise ArgumentTypeError("an id is a string or an integer, not bool")
    require(value, str | Integral, "an id is a string or an integer")
    return value if isinstance(value, str) else int(value)


def checked_strings(items: str | Iterable[str], name: str) -> tuple[str, ...]:
    require(items, Iterable, f"{name} is a string or a list of strings")
    strings = tuple(as_list(items))
    for item in strings:
        require(item, str, f"each item of {name} is a string")
    return strings


def checked_time(value: date | str, name: str) -> datetime:
    """The time as the clock on the spot read it, without a zone."""
    require(value, date | str, f"{name} is a datetime, a date or an ISO 8601 string")
    try:
        return datetime.fromisoformat(value if isinstance(value, str) else value.isoformat()).replace(tzinfo=None)
    except ValueError:
        raise InputError(f"{name} must be a time such as 2023-06-21T14:30, not {value!r}") from None
