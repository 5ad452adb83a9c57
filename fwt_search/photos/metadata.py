"""Uniting what several sources say about one photo."""

from dataclasses import fields
from typing import Any

from fwt_index.records import Metadata as Metadata

_FIELDS = fields(Metadata)


def merge(*sources: Metadata) -> Metadata:
    """Lists are united; for any other field the first source that has a value wins."""
    merged: dict[str, Any] = {}
    for field in _FIELDS:
        values = [value for source in sources if (value := getattr(source, field.name)) != field.default]
        if values:
            is_list = field.default == ()
            merged[field.name] = tuple(dict.fromkeys(item for v in values for item in v)) if is_list else values[0]
    return Metadata(**merged)
