"""What passes between us and a decoding process."""

from typing import NamedTuple

HEARTBEAT, DONE = "heartbeat", "done"


class Request(NamedTuple):
    """Without a `size` it asks for the header, with a `time` for that picture, and otherwise for samples."""

    path: str
    size: int | None = None
    time: float | None = None


class Header(NamedTuple):
    size: tuple[int, int]
    """In square pixels, before it is turned."""
    orientation: int
    """As EXIF numbers them."""
    duration: float
    format: str
    tags: dict[str, str]
    """By lower-case name."""


class Still(NamedTuple):
    """One picture, not yet turned."""

    time: float
    size: tuple[int, int]
    rgb: bytes
    colour_codes: bytes
    """As `Parts.colour_codes`."""
