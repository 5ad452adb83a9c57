"""What every container format is split into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fwt_search.photos.containers.ifd import Directory

# A span of the file, or bytes that stand in for one.
Piece = slice | bytes


@dataclass
class Parts:
    """A file taken apart into its picture and its blocks of metadata, none of them parsed yet."""

    format: str
    picture: list[Piece] = field(default_factory=lambda: [slice(None)])  # What an edit of the metadata leaves alone.
    stream: list[Piece] = field(default_factory=lambda: [slice(None)])  # For the decoder: no metadata to trip over.
    size: tuple[int, int] | None = None  # As the decoder gives it, where it is cheaper to read than to ask.
    exif: list[Directory] = field(default_factory=list)  # The main directory and the Exif one.
    gps: Directory | None = None
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    icc: bytes = b""
    notes: list[bytes] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def contents(pieces: Sequence[Piece], data: bytes) -> Iterator[bytes | memoryview]:
    view = memoryview(data)
    return (view[piece] if isinstance(piece, slice) else piece for piece in pieces)


def patched(patches: dict[int, bytes]) -> list[Piece]:
    """The whole file, with the given bytes laid over it at their offsets."""
    pieces: list[Piece] = []
    position = 0
    for offset, patch in sorted(patches.items()):
        pieces += [slice(position, offset), patch]
        position = offset + len(patch)
    return [*pieces, slice(position, None)]
