"""A photo's bytes between reading and decoding: in memory while there is room, and otherwise left in the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Self

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.containers.sliceable import FileBytes, Sliceable
from fwt_search.photos.limits import KEPT_FILES, OPEN_FILES

_LARGEST_KEPT = 64 * 2**20


class PhotoBytes:
    def __init__(self, data: bytes | None, path: str = "", stamp: tuple[int, int] = (0, 0)) -> None:
        self._data, self._path, self._stamp = data, path, stamp

    @classmethod
    def of_file(cls, path: str, stream: BinaryIO) -> Self:
        size, _ = stamp = _stamp_of(stream)
        source = cls(None, path, stamp)
        if size <= _LARGEST_KEPT and KEPT_FILES.hold(2 * size, source):  # The decoder gets a copy.
            stream.seek(0)
            source._data = stream.read()
        return source

    @contextmanager
    def opened(self) -> Iterator[Sliceable]:
        if self._data is not None:
            yield self._data
            return
        # Some decoders read a file whole.
        with OPEN_FILES.room(self._stamp[0]), open(self._path, "rb") as stream:
            try:
                yield FileBytes(stream)
            finally:
                if _stamp_of(stream) != self._stamp:
                    raise UnreadablePhotoError("the file changed while it was read", retry=True)


def _stamp_of(stream: BinaryIO) -> tuple[int, int]:
    status = os.fstat(stream.fileno())
    return status.st_size, status.st_mtime_ns
