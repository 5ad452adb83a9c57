"""PNG's chunks. Metadata may follow the pixels, where Pillow finds it only by decoding them."""

import struct
import zlib

from fwt_search.photos.containers.blocks import add_exif, iptc_of
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.limits import MAX_TEXT_BYTES
from fwt_search.photos.problems import reported

_STILL = (b"IDAT", b"IHDR", b"PLTE", b"tRNS", b"IEND")
_ANIMATION = (b"acTL", b"fcTL", b"fdAT")
_METADATA = (b"eXIf", b"iCCP", b"tEXt", b"zTXt", b"iTXt")
_RAW_PROFILE = b"raw profile type "
_WANTED = (b"xml:com.adobe.xmp", b"title", b"description", b"comment", b"creation time", _RAW_PROFILE)


def split_png(data: Sliceable) -> Parts:
    width, height = struct.unpack(">II", data[16:24])
    parts = Parts("PNG", size=(width, height))
    still, spans = [slice(0, 8)], [slice(0, 8)]
    position, kind, allowance = 8, b"", MAX_TEXT_BYTES
    while kind != b"IEND" and len(head := data[position : position + 8]) == 8 and head[4:].isalpha():
        length, kind = struct.unpack(">I4s", head)
        end = position + 12 + length
        if kind in _STILL + _ANIMATION:
            for chosen in (spans, still) if kind in _STILL else (spans,):
                chosen.append(slice(chosen.pop().start if chosen[-1].stop == position else position, end))
        elif kind == b"cICP" and length == 4:
            parts.colour_codes = data[position + 8 : position + 10]
        elif kind in _METADATA:
            with reported(f"PNG {kind.decode()}", parts.problems):
                name, value = _read_chunk(kind, data[position + 8 : end - 4], allowance)
                allowance -= len(value)
                if allowance < 0:
                    raise ValueError(f"more than {MAX_TEXT_BYTES >> 20} MB of metadata")
                _add_metadata(parts, name, value)
        position = end
    parts.picture = parts.stream = [*spans]
    parts.first_page = [*still] if still != spans else []
    return parts


def _read_chunk(kind: bytes, body: bytes, allowance: int) -> tuple[bytes, bytes]:
    """The name and value of a chunk, inflated to at most a byte over `allowance`."""
    if kind == b"eXIf":
        return b"exif", body
    name, _, value = body.partition(b"\0")
    name = b"icc" if kind == b"iCCP" else name.lower()
    if kind != b"iCCP" and not name.startswith(_WANTED):
        return b"", b""
    if kind == b"iTXt":
        deflated, value = value[0] == 1, value[2:].split(b"\0", 2)[-1]
    elif deflated := kind != b"tEXt":
        value = value[1:]
    return name, zlib.decompressobj().decompress(value, max(allowance, 0) + 1) if deflated else value


def _add_metadata(parts: Parts, name: bytes, value: bytes) -> None:
    if name.startswith(_RAW_PROFILE):
        # ImageMagick's convention: a name, a length, then hexadecimal digits.
        name, value = name.removeprefix(_RAW_PROFILE), bytes.fromhex(value.split(None, 2)[2].decode())
    match name:
        case b"exif" | b"app1":
            add_exif(parts, value)
        case b"xml:com.adobe.xmp" | b"xmp":
            parts.xmp.append(value)
        case b"iptc" | b"8bim":
            parts.iptc = parts.iptc or iptc_of(value)
        case b"icc":
            parts.icc = value
        case b"title" | b"description":
            parts.notes.append(value)
        case b"comment":
            parts.comments.append(value)
        case b"creation time":
            parts.created = value
