"""What every container format is split into."""

import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, BinaryIO

from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.sliceable import Sliceable

# A span of the file, or bytes that stand in for one.
Piece = slice | bytes
_CHUNK = 4 * 2**20


@dataclass
class Parts:
    """A file taken apart into its picture and its blocks of metadata, none of them parsed yet."""

    format: str
    picture: list[Piece] = field(default_factory=lambda: [slice(None)])  # What an edit of the metadata leaves alone.
    first_page: list[Piece] = field(default_factory=list)  # The part of that which a file of one page would have.
    stream: list[Piece] = field(default_factory=lambda: [slice(None)])  # For the decoder: no metadata to trip over.
    size: tuple[int, int] | None = None  # As the decoder gives it, where it is cheaper to read than to ask.
    exif: list[Directory] = field(default_factory=list)  # The main directory and the Exif one.
    gps: Directory | None = None
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    icc: bytes = b""
    colour_codes: bytes = b""  # The primaries and the transfer curve, as ITU-T H.273 numbers them.
    pages: list[int] = field(default_factory=list)  # Where a TIFF's directories are.
    notes: list[bytes] = field(default_factory=list)
    comments: list[bytes] = field(default_factory=list)  # Mostly written by programs.
    created: bytes = b""  # PNG's time of creation.
    problems: list[str] = field(default_factory=list)


def contents(pieces: Sequence[Piece], data: Sliceable) -> Iterator[bytes | memoryview]:
    """In chunks, where they come from a file."""
    for piece in pieces:
        if not isinstance(piece, slice):
            yield piece
        elif isinstance(data, bytes):
            yield memoryview(data)[piece]
        else:
            start, stop, _ = piece.indices(len(data))
            yield from (data[at : min(at + _CHUNK, stop)] for at in range(start, stop, _CHUNK))


def as_file(pieces: Sequence[Piece], data: Sliceable) -> BinaryIO:
    """The pieces in a row. Those of a file are read only when they are asked for."""
    return io.BytesIO(b"".join(contents(pieces, data))) if isinstance(data, bytes) else _Reader(_Joined(pieces, data))


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Sequence[Piece], data: Sliceable) -> None:
        self._spans = [(data, range(len(data))[x]) if isinstance(x, slice) else (x, range(len(x))) for x in pieces]
        self._starts = [0, *accumulate(len(span) for _, span in self._spans)]
        self._position, self.size = 0, self._starts[-1]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max((0, self._position, self.size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        number = bisect_right(self._starts, self._position) - 1
        data, span = self._spans[number]
        span = span[self._position - self._starts[number] :][: min(len(buffer), _CHUNK)]
        chunk = data[span.start : span.stop]
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)


class _Reader(io.BufferedReader):
    raw: _Joined

    def read(self, size: int | None = -1) -> bytes:
        """Told how much is left, it fills one buffer. Otherwise it joins many, and takes twice the memory."""
        left = max(self.raw.size - self.tell(), 0)
        return super().read(left if size is None or size < 0 else min(size, left))


def patched(patches: dict[int, bytes]) -> list[Piece]:
    """The whole file, with the given bytes laid over it at their offsets."""
    pieces: list[Piece] = []
    position = 0
    for offset, patch in sorted(patches.items()):
        pieces += [slice(position, offset), patch]
        position = offset + len(patch)
    return [*pieces, slice(position, None)]
