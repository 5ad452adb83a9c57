"""JPEGs of indexed photos, whatever their format, and the cache that keeps the small ones."""

import math
import sqlite3
from contextlib import suppress
from pathlib import Path

import diskcache

from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.library.library import Library, viewer_of
from fwt_search.web.cards import Card

LARGE_SIDE = 2560
GRID_HEIGHT = 400
"""A row of the grid on a dense screen."""

_WIDEST_ASPECT = 4
_RENDERING = b"2"  # Raise it when the same picture is drawn differently.
_CACHE_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout)


def picture(library: Library, card: Card, size: int) -> bytes:
    """At most `size` pixels a side. Raises UnreadablePhotoError."""
    if (jpeg := viewer_of(library).thumbnail_of(card.record, card.fingerprint, size)) is None:
        raise UnreadablePhotoError("this photo was added without a thumbnail")
    return jpeg


def side_for(card: Card, height: int) -> int:
    """The longer side at which a photo is this high."""
    return math.ceil(height * min(max(card.record.width / card.record.height, 1), _WIDEST_ASPECT))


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
            jpeg: bytes | None = self._cache.get(card.fingerprint + _RENDERING)
            return jpeg
        return None

    def put(self, card: Card, jpeg: bytes) -> None:
        with suppress(*_CACHE_FAULTS):
            self._cache.set(card.fingerprint + _RENDERING, jpeg)

    def close(self) -> None:
        self._cache.close()
