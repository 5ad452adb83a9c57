"""JPEGs of indexed photos, whatever their format, and the cache that keeps the small ones."""

import math
import sqlite3
from contextlib import suppress
from pathlib import Path

import diskcache

from fwt_index.records import WHOLE
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.library.library import Library, viewer_of
from fwt_search.web.cards import Card

GRID_HEIGHT = 400
"""A row of the grid on a dense screen."""

_NARROWEST = 0.4
"""A tile shows a part of any narrower photo."""
_LONGEST_THUMBNAIL = 8_000
_LARGE_SIDE, _LARGE_PIXELS = 2560, 6_000_000
_LONGEST_JPEG = 65_500
_RENDERING = b"3"  # Raise it when the same picture is drawn differently.
_CACHE_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout)


def picture(library: Library, card: Card, size: int) -> bytes:
    """At most `size` pixels a side. Raises UnreadablePhotoError."""
    if (jpeg := viewer_of(library).thumbnail_of(card.record, card.fingerprint, size, card.position)) is None:
        raise UnreadablePhotoError("this photo was added without a thumbnail")
    return jpeg


def side_for(card: Card, height: int) -> int:
    """The longer side at which a photo covers a tile of this height."""
    aspect = card.record.width / card.record.height
    covering = height * max(_NARROWEST / aspect, 1)
    return min(math.ceil(covering * max(aspect, 1)), _LONGEST_THUMBNAIL)


def large_side(card: Card, *, is_full: bool) -> int:
    """A long screenshot or a panorama gets as many pixels as other photos do."""
    shorter, longer = sorted((card.record.width, card.record.height))
    fitting = _LARGE_SIDE if longer < 2 * shorter else math.isqrt(_LARGE_PIXELS * longer // shorter)
    return min(longer if is_full else fitting, _LONGEST_JPEG)


class ThumbnailCache:
    """By fingerprint, so that libraries and processes share it. The oldest go first. A full disk only makes it miss."""

    def __init__(self, folder: Path, limit: int) -> None:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._cache = diskcache.Cache(folder, size_limit=limit, timeout=1, disk_min_file_size=0)
            self._cache.cull()
        except _CACHE_FAULTS as error:
            raise InputError(f"cannot keep thumbnails in {folder} ({error}): delete it, or make room there") from error

    def get(self, card: Card) -> bytes | None:
        with suppress(*_CACHE_FAULTS):
            jpeg: bytes | None = self._cache.get(_key(card))
            return jpeg
        return None

    def put(self, card: Card, jpeg: bytes) -> None:
        with suppress(*_CACHE_FAULTS):
            self._cache.set(_key(card), jpeg)

    def close(self) -> None:
        self._cache.close()


def _key(card: Card) -> bytes:
    return card.fingerprint + _RENDERING + (b"" if card.position == WHOLE else repr(card.position).encode())
