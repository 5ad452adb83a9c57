"""JPEG's segments. MPO files, gain maps and motion photos are JPEGs with more after the end marker."""

import struct

from fwt_search.photos.containers.blocks import EXIF_PREFIX, add_exif, iptc_of
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable

START_MARKER = b"\xff\xd8"
END_MARKER = b"\xff\xd9"
START_OF_SCAN = 0xDA
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_WITHOUT_LENGTH = frozenset({0x00, 0x01, 0xFF, *range(0xD0, 0xDA)})
_COMMENT = 0xFE
# Application segments, except Adobe's, which says how the colours are coded.
_METADATA = frozenset(range(0xE0, 0xF0)) - {0xEE}
_MAX_STEPS = 200_000

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_MORE_XMP_HEADER = 40  # A digest, the full length and this segment's offset.
_ICC = b"ICC_PROFILE\0"
_PHOTOSHOP = b"Photoshop 3.0\0"


def split_jpeg(data: Sliceable, start: int = 0) -> Parts:
    parts = Parts("JPEG", picture=[START_MARKER])
    segments: list[bytes] = []
    position = start + 2
    for _ in range(_MAX_STEPS):
        if len(head := data[position : position + 4]) < 4:
            break
        lead, marker, length = struct.unpack(">BBH", head)
        if lead != 0xFF or marker in _WITHOUT_LENGTH:
            position += 1
            continue
        if marker == START_OF_SCAN:
            parts.picture.append(slice(position, None))
            parts.stream = [*parts.picture, END_MARKER]
            _add_metadata(parts, segments)
            return parts
        end = position + 2 + length
        if marker == _COMMENT:
            parts.comments.append(data[position + 4 : end])
        elif marker in _METADATA:
            segments.append(data[position + 4 : end])
        else:
            parts.picture.append(slice(position, end))
        if marker in FRAMES and len(frame := data[position + 5 : position + 9]) == 4:
            parts.size = int.from_bytes(frame[2:]), int.from_bytes(frame[:2])
        position = end
    raise ValueError("it ends before the picture begins")


def _add_metadata(parts: Parts, segments: list[bytes]) -> None:
    def bodies(prefix: bytes) -> list[bytes]:
        return [segment[len(prefix) :] for segment in segments if segment.startswith(prefix)]

    if exif := bodies(EXIF_PREFIX):
        add_exif(parts, b"".join(exif))
    parts.xmp = bodies(_XMP)
    if more := sorted(bodies(_MORE_XMP), key=lambda body: body[:_MORE_XMP_HEADER]):
        parts.xmp.append(b"".join(body[_MORE_XMP_HEADER:] for body in more if body[:32] == more[0][:32]))
    parts.icc = b"".join(body[2:] for body in sorted(bodies(_ICC)))
    parts.iptc = iptc_of(b"".join(bodies(_PHOTOSHOP)))
