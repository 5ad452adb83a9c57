"""A filter's value that may be a range: `3`, `3..5`, `>=4` or `none`."""

import re
from collections.abc import Callable

from fwt_index.errors import QueryError


def range_condition(column: str, value: str, bounds: Callable[[str], tuple[str, str]], expected: str) -> str:
    """`bounds` gives the first and the last value that a text such as `2023` covers, in a form that sorts."""
    if value.lower() == "none":
        return f"{column} IS NULL"
    try:
        if comparison := re.fullmatch("([<>]=?)(.+)", value):
            first, last = bounds(comparison[2])
            return f"{column} {comparison[1]} {first if comparison[1] in ('<', '>=') else last}"
        start, stop = value.split("..") if ".." in value else (value, value)
        limits = {">=": start and bounds(start)[0], "<=": stop and bounds(stop)[1]}
        if not (start or stop):
            raise ValueError(value)
    except (ValueError, OverflowError):
        raise QueryError(f"expected {expected}") from None
    if start and stop and limits[">="] > limits["<="]:
        raise QueryError("this range ends before it starts")
    return " AND ".join(f"{column} {operator} {limit}" for operator, limit in limits.items() if limit)
