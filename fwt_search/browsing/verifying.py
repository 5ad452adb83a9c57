"""Looking at the files of photos that may be copies, and remembering what was seen."""

import math
import os
import sqlite3
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self

import diskcache
from cachetools import LRUCache

from fwt_index.records import StoredPhoto
from fwt_index.storage import Store
from fwt_search.base.cache import private_folder
from fwt_search.base.errors import ModelError, UnreadablePhotoError

if TYPE_CHECKING:
    from fwt_search.browsing.pixels import Comparable

_METHOD = 1
"""Raise it when the comparison changes, so that what was remembered no longer counts."""
_CACHE_BYTES = 256 * 2**20
_CACHE_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout, ModelError)
_KEPT_OPEN = 8


class Source(NamedTuple):
    """Where a photo's pixels are now."""

    fingerprint: bytes
    path: str | None
    """None for a photo of which the library has only a thumbnail."""
    stamp: tuple[int, ...]
    """Changes with the file. For a thumbnail it is the photo's size."""
    file: Hashable
    """The same by every path to one file."""


def source_of(photo: StoredPhoto, fingerprint: bytes) -> Source | None:
    """None if its file is out of reach."""
    if (path := photo.record.path) is None:
        return Source(fingerprint, None, (photo.record.width, photo.record.height), photo.doc)
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Some network disks number no files.
    file = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path).casefold()
    return Source(fingerprint, path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns), file)


class Verifier:
    """Without a cache that it can write it is only slower."""

    def __init__(self, store: Store) -> None:
        self._thumbnails = store.layout.thumbnails
        self._opened: LRUCache[Source, Comparable] = LRUCache(_KEPT_OPEN)
        self._cache: diskcache.Cache | None = None
        with suppress(*_CACHE_FAULTS):
            self._cache = diskcache.Cache(private_folder("copies"), size_limit=_CACHE_BYTES, timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._cache is not None:
            self._cache.close()

    def is_unchanged(self, source: Source) -> bool:
        """Whether it still has the picture that was indexed."""
        return source.path is None or self._remembered([source], lambda: bool(self._open(source))) == 1

    def difference(self, first: Source, second: Source) -> float:
        """At most 1 for copies, and infinite where that cannot be told."""
        return self._remembered([first, second], lambda: self._open(first).difference(self._open(second)))

    def video_digest(self, source: Source) -> float:
        """A video's fingerprint is of samples, and may miss that one copy is damaged. Infinite if unreadable."""
        from fwt_search.photos.containers.sliceable import FileBytes
        from fwt_search.photos.containers.video import coded_digest

        def compute() -> float:
            try:
                with open(source.path or "", "rb") as stream:
                    return coded_digest(FileBytes(stream)) >> 12  # As much as a float holds.
            except OSError as error:
                raise UnreadablePhotoError(str(error)) from error

        return self._remembered([source], compute, "digest")

    def _remembered(self, sources: list[Source], compute: Callable[[], float], *question: str) -> float:
        key = repr((_METHOD, sorted((source.fingerprint.hex(), source.stamp) for source in sources), *question))
        with suppress(*_CACHE_FAULTS):
            if self._cache is not None and (known := self._cache.get(key)) is not None:
                return float(known)
        try:
            value = float(compute())
        except UnreadablePhotoError:
            return math.inf
        with suppress(*_CACHE_FAULTS):
            if self._cache is not None:
                self._cache.set(key, value)
        return value

    def _open(self, source: Source) -> "Comparable":
        from fwt_search.browsing.pixels import Comparable
        from fwt_search.photos.indexed import indexed_photo
        from fwt_search.photos.read import read_image

        if source not in self._opened:
            if source.path is None:
                photo = read_image(self._thumbnails.read(source.fingerprint) or b"")
            else:
                photo = indexed_photo(source.path, source.fingerprint)
            is_reduced = source.path is None and (photo.metadata.width, photo.metadata.height) != source.stamp
            self._opened[source] = Comparable(photo, is_reduced)
        return self._opened[source]
