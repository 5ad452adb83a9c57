"""Bytes that need not be in memory."""

import os
from typing import BinaryIO, Protocol


class Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...


class FileBytes:
    """An open file that is read only where it is sliced. Unlike mmap, it survives a drive being unplugged."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = stream.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice, /) -> bytes:
        start, stop, _ = span.indices(self._size)
        self._stream.seek(start)
        return self._stream.read(max(stop - start, 0))
