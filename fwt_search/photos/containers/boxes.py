"""ISO base media boxes, and the formats that need little more than them: Canon's CR3, JPEG XL and JPEG 2000."""

from collections.abc import Iterator

from fwt_search.photos.containers.blocks import add_exif
from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.problems import reported

_CANON = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_EXIF = b"JpgTiffExif->JP2"


def split_cr3(data: Sliceable) -> Parts:
    parts = Parts("RAW")
    for kind, body in boxes(data, slice(0, len(data))):
        if kind == b"mdat":
            parts.picture = [body]
        elif kind == b"uuid" and data[body.start : body.start + 16] == XMP_UUID:
            parts.xmp.append(data[after(body, 16)])
        elif kind == b"moov" and (canon := find(data, body, b"uuid")) and data[canon].startswith(_CANON):
            for name, block in boxes(data, after(canon, 16)):
                with reported("EXIF", parts.problems):
                    if name in (b"CMT1", b"CMT2"):
                        parts.exif.append(Directory(data[block]))
                    elif name == b"CMT4":
                        parts.gps = Directory(data[block])
    return parts


def split_jxl(data: Sliceable) -> Parts:
    parts = Parts("JXL")
    found = list(boxes(data, slice(0, len(data)))) if data[4:8] == b"JXL " else []
    parts.picture = [body for kind, body in found if kind in (b"jxlc", b"jxlp")] or parts.picture
    parts.xmp = [data[body] for kind, body in found if kind == b"xml "]
    for kind, body in found:
        if kind == b"Exif":
            add_exif_box(parts, data[body])
    return parts


def split_jp2(data: Sliceable) -> Parts:
    parts = Parts("JPEG2000")
    for kind, body in boxes(data, slice(0, len(data))) if data[4:8] == b"jP  " else ():
        name = data[body.start : body.start + 16]
        if kind == b"jp2c":
            parts.picture = [body]
        elif kind == b"jp2h" and (colour := find(data, body, b"colr")) and data[colour][:1] in (b"\2", b"\3"):
            parts.icc = data[after(colour, 3)]
        elif kind == b"uuid" and name == XMP_UUID:
            parts.xmp.append(data[after(body, 16)])
        elif kind == b"uuid" and name == _EXIF:
            add_exif_box(parts, data[after(body, 16)])
    return parts


def boxes(data: Sliceable, within: slice) -> Iterator[tuple[bytes, slice]]:
    """The kind and the body of each box."""
    position, stop = within.start, within.stop
    while position + 8 <= stop and len(head := data[position : position + 16]) >= 8:
        length, start = int.from_bytes(head[:4]) or stop - position, position + 8
        if length == 1:
            length, start = int.from_bytes(head[8:]), position + 16
        if length < 8:
            return
        position += length
        yield head[4:8], slice(start, min(position, stop))


def find(data: Sliceable, within: slice, wanted: bytes) -> slice | None:
    return next((body for kind, body in boxes(data, within) if kind == wanted), None)


def after(body: slice, length: int) -> slice:
    return slice(body.start + length, body.stop)


def add_exif_box(parts: Parts, item: bytes) -> None:
    # The item should start with the offset of its TIFF header, which some phones get wrong or leave out.
    starts = [start for header in (b"II*\0", b"MM\0*") if (start := item.find(header, 0, 64)) >= 0]
    add_exif(parts, item[min(starts, default=0) :])
