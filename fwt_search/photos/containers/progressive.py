"""A progressive JPEG without the scans that decoding at an eighth of its size would read and throw away."""

import re
from collections.abc import Iterator

from fwt_search.photos.containers.jpeg import END_MARKER, FRAMES, START_MARKER, START_OF_SCAN

_PROGRESSIVE_FRAME = 0xC2
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # Not stuffed bytes or restart markers, which lie within a scan.
# No restarts, and a Huffman table whose one code says "16,384 blocks without detail".
_BLANK_TABLES = b"\xff\xdd\0\4\0\0" + b"\xff\xc4\0\x14\x10\1" + bytes(15) + b"\xe0"
_BLANK_DATA = bytes(1024)  # That code often enough for 500 megapixels.


def without_detail(jpeg: bytes) -> bytes:
    """A JPEG that gives the same pixels at an eighth of its size, where a block is its DC coefficient alone."""
    kept: list[bytes | memoryview] = [START_MARKER]
    plain = b""
    for marker, segment in _segments(jpeg):
        if marker == _PROGRESSIVE_FRAME:
            plain = _full_size_components(segment)
        elif marker in FRAMES:
            return jpeg
        if not (marker == START_OF_SCAN and _is_detail(segment, plain)):
            kept.append(segment)
    # Unless it is told that the detail is zero, libjpeg takes the picture for unfinished and blurs it.
    blanks = (b"\xff\xda\0\x08\1%c\0\1\x3f\0" % component + _BLANK_DATA for component in plain)
    return b"".join([*kept, _BLANK_TABLES, *blanks, END_MARKER])


def _segments(jpeg: bytes) -> Iterator[tuple[int, memoryview]]:
    """Each whole segment up to the end marker. That of a scan includes its data."""
    found = _MARKER.search(jpeg)
    while found and found[0] != END_MARKER:
        start, length = found.start(), int.from_bytes(jpeg[found.end() : found.end() + 2])
        if found := _MARKER.search(jpeg, start + 2 + length):
            yield jpeg[start + 1], memoryview(jpeg)[start : found.start()]


def _full_size_components(frame: memoryview) -> bytes:
    """Their ids. Colour that is halved both ways is decoded at 2×2 pixels a block, and so needs its detail."""
    components = frame[10 : 10 + 3 * frame[9]]
    samplings = {id: divmod(both, 16) for id, both in zip(components[::3], components[1::3], strict=True)}
    widest, tallest = map(max, zip(*samplings.values(), strict=True))
    return bytes(id for id, (across, down) in samplings.items() if across == widest or down == tallest)


def _is_detail(scan: memoryview, components: bytes) -> bool:
    count, component, _, first_coefficient = scan[4:8]
    return count == 1 and component in components and first_coefficient > 0
