"""WebP's RIFF chunks."""

import struct

from fwt_search.photos.containers.blocks import add_exif
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable

_PICTURE = (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")


def split_webp(data: Sliceable) -> Parts:
    parts = Parts("WEBP", picture=[])
    position = 12
    while len(head := data[position : position + 8]) == 8 and head[:3].isalnum():
        kind, length = struct.unpack("<4sI", head)
        body = slice(position + 8, position + 8 + length)
        if kind in _PICTURE:
            parts.picture.append(body)
        elif kind == b"EXIF":
            add_exif(parts, data[body])
        elif kind == b"XMP ":
            parts.xmp.append(data[body])
        elif kind == b"ICCP":
            parts.icc = data[body]
        position = body.stop + length % 2
    return parts
