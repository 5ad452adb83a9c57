"""What is known about a photo besides its pixels."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from fwt_index.records import FAVORITE, MARK


@dataclass(frozen=True)
class Metadata:
    width: int = 0  # As displayed.
    height: int = 0
    taken: datetime | None = None  # Local time, without a zone.
    lat: float | None = None
    lon: float | None = None
    keywords: tuple[str, ...] = ()
    hierarchical: tuple[str, ...] = ()  # "Places|France|Paris"; the last parts are among the keywords.
    people: tuple[str, ...] = ()  # Among the keywords only where the file has them there too.
    title: str | None = None
    caption: str | None = None
    headline: str | None = None
    page_text: tuple[str, ...] = ()  # Caption files, pages that show the photo, and other loose text.
    creator: str | None = None
    credit: str | None = None
    copyright: str | None = None
    camera: str | None = None
    rating: int | None = None  # -1 (rejected) to 5.
    places: tuple[str, ...] = ()
    favorite: bool | None = None  # Starred or picked, which is apart from its rating.
    twin_type: str | None = None  # The extension of the RAW file of the same shot.

    @property
    def marks(self) -> tuple[str, ...]:
        """For `Record.names`."""
        return (*([FAVORITE] if self.favorite else ()), *([MARK + self.twin_type] if self.twin_type else ()))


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
