"""The one JSON shape of each result and report, for Python, the command line and table files alike."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from fwt_index.query import Hit, Page, Query, Reason
from fwt_index.records import Metadata, Skipped, taken_iso
from fwt_search.base.reports import Copies, Topic, WordCount


def to_json(value: object, *, indent: int | None = None) -> str:
    """Any result or report, or a list or dictionary of them, as the JSON that `--json` prints. It is ASCII."""
    return json.dumps(to_builtins(value), indent=indent)


def to_builtins(value: object) -> Any:
    """As `to_json`, but as dictionaries, lists, strings and numbers."""
    match value:
        case None | str() | int():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date():
            return value.isoformat()
        case Mapping():
            return {str(name): to_builtins(item) for name, item in value.items()}
        case Copies():
            return {"photos": to_builtins(list(value))}
        case WordCount():
            return to_builtins(value._asdict())
        case list() | tuple():
            return list(map(to_builtins, value))
        case np.ndarray() | np.generic():
            return to_builtins(value.tolist())
    return to_builtins(_members(value)) if is_dataclass(value) and not isinstance(value, Query) else str(value)


def _members(value: Any) -> dict[str, Any]:
    """Its fields, so that a new one needs no code here."""
    members = {name: getattr(value, name) for name in _field_names(value.__class__)}
    if isinstance(value, Hit | Metadata):
        members["taken"] = taken_iso(value.taken, value.taken_precision)
    match value:
        case Hit():
            members["score"] = round(value.score, 6)
            members = {name: member for name, member in members.items() if member != ()}
        case Reason():
            members["probability"] = round(value.probability, 4)
        case Page():
            members["hits"] = members.pop("hits")  # Last, where they hide nothing.
        case Skipped():
            del members["signature"]
        case Topic():
            return {"topic": members.pop("number")} | members
    return members


@cache
def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]
