"""Filters on a photo's metadata. Each turns its value into a condition on the table `photos`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import TYPE_CHECKING

from fwt_index.errors import QueryError
from fwt_index.query.filters.date_filter import date_condition
from fwt_index.query.filters.file_types import FILE_TYPES, RAW, VIDEO_TYPES
from fwt_index.query.filters.ranges import range_condition
from fwt_index.query.names.places import Addresses, at_addresses
from fwt_index.text.tokens import contains, fold, tokenize

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from fwt_index.records import Docs
    from fwt_index.storage.snapshot import Snapshot
    from fwt_index.storage.sql import Sql


_NEARLY_SQUARE = 1.01


def _rating_condition(value: str) -> str:
    def stars(text: str) -> tuple[str, str]:
        if not re.fullmatch("-1|[0-5]", text):
            raise ValueError(text)
        return text, text

    return range_condition("rating", value, stars, "a rating from -1 to 5 such as 4, 3..5, >=4 or none")


def _check_topic(value: str) -> None:
    if not re.fullmatch("[0-9]{1,6}", value):
        raise QueryError("expected the number of a topic, as `fwt-search topics` lists it")


def _is_condition(value: str) -> str:
    keywords = "list_transform(keywords, lambda keyword: replace(lower(keyword), 'favourite', 'favorite'))"
    conditions = {
        "favorite": f"rating = 5 OR favorite OR list_has_any({keywords}, ['favorite', 'favorites'])",
        "landscape": f"width > height * {_NEARLY_SQUARE}",
        # An upright picture of twice its width is a phone's screen.
        "panorama": "duration IS NULL AND (width >= height * 2 OR height >= width * 3)",
        "photo": "duration IS NULL",
        "portrait": f"height > width * {_NEARLY_SQUARE}",
        "square": f"greatest(width, height) <= least(width, height) * {_NEARLY_SQUARE}",
        "video": "duration IS NOT NULL",
    }
    if condition := conditions.get(value.lower().replace("favourite", "favorite")):
        return condition
    raise QueryError(f"expected one of {', '.join(conditions)}")


def _type_condition(value: str) -> str:
    """A RAW file and its JPEG are one photo, which has both types."""
    extension, types = value.lower().removeprefix("."), FILE_TYPES | VIDEO_TYPES
    if extension in RAW and extension != "raw":
        extensions = [extension]
    elif not (extensions := next((list(same) for same in types.values() if extension in same), [])):
        raise QueryError(f"expected one of {', '.join(types)}, or the extension of a RAW file such as dng")
    return f"lower(regexp_extract(path, '[^.]*$')) IN {extensions} OR twin_type IN {extensions}"


def _has_words(value: str) -> Callable[[str], bool]:
    phrase = tokenize(value)
    if not phrase:
        raise QueryError("expected a word")
    return lambda text: contains(tokenize(text), phrase)


def _is_keyword(value: str) -> Callable[[str], bool]:
    def levels(keyword: str) -> tuple[str, ...]:
        return tuple(" ".join(level.split()) for level in fold(keyword).split("|"))

    wanted = (levels(value), levels(value.replace("/", "|")))
    return lambda keyword: any(contains(levels(keyword), path) for path in wanted)


def _is_folder(value: str) -> Callable[[str], bool]:
    """The test is given a photo's root and its folder, joined by `_ROOT_END`."""
    try:
        path = os.path.expanduser(value)
        spellings = (os.path.abspath(path), os.path.realpath(path)) if os.path.isabs(path) else ()
    except ValueError:  # NUL, or a lone surrogate.
        raise QueryError("no folder can have this name") from None
    if spellings:
        return lambda text: any(map(PurePath(_split_root(text)[1]).is_relative_to, spellings))

    def names(text: str) -> tuple[str, ...]:
        root, folder = _split_root(text)
        return PurePath(folder).parts[len(PurePath(root).parts) - 1 :]

    if "/" in value or os.sep in value:
        wanted = PurePath(fold(value)).parts
        return lambda text: contains(tuple(map(fold, names(text))), wanted)
    has_words = _has_words(value)
    return lambda text: any(map(has_words, names(text)))


def _split_root(text: str) -> tuple[str, str]:
    root, _, folder = text.partition(_ROOT_END)
    return root, folder


_ROOT_END = "///"  # No tidy path holds this.
_CONDITIONS = {
    "date": date_condition,
    "is": _is_condition,
    "rating": _rating_condition,
    "type": _type_condition,
}
_TEXTS: dict[str, tuple[str, Callable[[str], Callable[[str], bool]]]] = {
    "camera": ("camera", _has_words),
    "creator": ("creator", _has_words),
    "folder": (f"root || '{_ROOT_END}' || parse_dirpath(path, 'system')", _is_folder),
    "keyword": ("unnest(keywords || hierarchical || people)", _is_keyword),
    "person": ("unnest(people)", _has_words),
}
_COLUMNS = {"camera": "camera", "creator": "creator", "keyword": "keywords", "person": "people", "place": "places"}
"""What is empty in the photos that the value `none` finds."""
_CHECKS: dict[str, Callable[[str], object]] = {
    **_CONDITIONS,
    **{name: make_test for name, (_, make_test) in _TEXTS.items()},
    "place": _has_words,
    "topic": _check_topic,
}
FILTERS = sorted(_CHECKS)


def check_filter(name: str, value: str) -> None:
    if name not in FILTERS:
        raise QueryError(f"there is no filter {name!r}: choose from {', '.join(FILTERS)}")
    if not isinstance(value, str):
        raise QueryError(f"{name}: needs its value as a string, not {type(value).__name__}")
    if not value.strip():
        raise QueryError(f"{name}: needs a value")
    _CHECKS[name](value)


def filter_mask(snapshot: Snapshot, name: str, value: str) -> NDArray[np.bool_]:
    """(docs,): for any filter but `topic`, which is no matter of metadata."""
    return snapshot.cached(("filter", name, value), lambda: snapshot.mask(_filtered_docs(snapshot, name, value)))


def _filtered_docs(snapshot: Snapshot, name: str, value: str) -> Docs:
    sql = snapshot.sql
    if name in _COLUMNS and value.lower() == "none":
        condition = f"coalesce(len({_COLUMNS[name]}), 0) = 0"
    elif name in _TEXTS:
        return _docs_with_text(sql, name, value)
    elif name == "place":
        condition = at_addresses(Addresses.of(snapshot).named(tokenize(value)))
    else:
        condition = _CONDITIONS[name](value)
    return sql.arrays(f"SELECT doc FROM photos WHERE {condition}")[0]


def _docs_with_text(sql: Sql, name: str, value: str) -> Docs:
    from fwt_index.storage.sql import STRINGS

    expression, make_test = _TEXTS[name]
    values = f"(SELECT doc, {expression} AS value FROM photos)"
    # There are few distinct values, so Python can test them with the folding that all other text gets.
    test = make_test(value)
    passing = [text for (text,) in sql.rows(f"SELECT DISTINCT value FROM {values} WHERE value <> ''") if test(text)]
    return sql.arrays(f"SELECT doc FROM {values} WHERE value IN {STRINGS}", passing)[0]
