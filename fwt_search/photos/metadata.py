"""What is known about a photo besides its pixels."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Metadata:
    width: int = 0
    height: int = 0
    taken: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    keywords: tuple[str, ...] = ()
    hierarchical: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    title: str | None = None
    caption: str | None = None
    headline: str | None = None
    page_text: tuple[str, ...] = ()
    creator: str | None = None
    credit: str | None = None
    copyright: str | None = None
    camera: str | None = None
    rating: int | None = None
    places: tuple[str, ...] = ()
