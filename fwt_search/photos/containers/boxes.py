"""The formats made of ISO base media boxes: HEIF, AVIF, Canon's CR3 and JPEG XL."""

import io
from collections.abc import Iterator

from fwt_search.photos.containers.blocks import add_exif
from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.parts import Parts, patched
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.problems import reported

_CANON = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_MAX_EXTENTS = 100_000


def split_heif(data: Sliceable, format: str) -> Parts:
    parts = Parts(format)
    with reported(format, parts.problems):
        if meta := _find(data, slice(0, len(data)), b"meta"):
            _add_items(parts, data, _after(meta, 4))
    return parts


def split_cr3(data: Sliceable) -> Parts:
    parts = Parts("RAW")
    for kind, body in _boxes(data, slice(0, len(data))):
        if kind == b"mdat":
            parts.picture = [body]
        elif kind == b"uuid" and data[body.start : body.start + 16] == _XMP:
            parts.xmp.append(data[_after(body, 16)])
        elif kind == b"moov" and (canon := _find(data, body, b"uuid")) and data[canon].startswith(_CANON):
            for name, block in _boxes(data, _after(canon, 16)):
                with reported("EXIF", parts.problems):
                    if name in (b"CMT1", b"CMT2"):
                        parts.exif.append(Directory(data[block]))
                    elif name == b"CMT4":
                        parts.gps = Directory(data[block])
    return parts


def split_jxl(data: Sliceable) -> Parts:
    parts = Parts("JXL")
    boxes = list(_boxes(data, slice(0, len(data)))) if data[4:8] == b"JXL " else []
    parts.picture = [body for kind, body in boxes if kind in (b"jxlc", b"jxlp")] or parts.picture
    parts.xmp = [data[body] for kind, body in boxes if kind == b"xml "]
    for kind, body in boxes:
        if kind == b"Exif":
            _add_exif_item(parts, data[body])
    return parts


def _boxes(data: Sliceable, within: slice) -> Iterator[tuple[bytes, slice]]:
    """The kind and the body of each box."""
    position = within.start
    while position + 8 <= within.stop and len(head := data[position : position + 16]) >= 8:
        length, start = int.from_bytes(head[:4]) or within.stop - position, position + 8
        if length == 1:
            length, start = int.from_bytes(head[8:]), position + 16
        if length < 8:
            return
        position += length
        yield head[4:8], slice(start, min(position, within.stop))


def _find(data: Sliceable, within: slice, *path: bytes) -> slice | None:
    body = next((body for kind, body in _boxes(data, within) if kind == path[0]), None)
    return _find(data, body, *path[1:]) if body and path[1:] else body


def _after(body: slice, length: int) -> slice:
    return slice(body.start + length, body.stop)


def _add_exif_item(parts: Parts, item: bytes) -> None:
    # The item should start with the offset of its TIFF header, which some phones get wrong or leave out.
    starts = [start for header in (b"II*\0", b"MM\0*") if (start := item.find(header, 0, 64)) >= 0]
    add_exif(parts, item[min(starts, default=0) :])


def _add_items(parts: Parts, data: Sliceable, meta: slice) -> None:
    information, locations = _find(data, meta, b"iinf"), _find(data, meta, b"iloc")
    if not (information and locations):
        return
    inline = _find(data, meta, b"idat")
    extents = _extents(data[locations], inline.start if inline else 0)
    picture, hidden = [], {}
    for _, entry in _boxes(data, _after(information, 8 if data[information][0] else 6)):
        fields = data[entry]
        kind_at = 8 if fields[0] == 2 else 10
        item, kind = int.from_bytes(fields[4 : kind_at - 2]), fields[kind_at : kind_at + 4]
        spans = extents.get(item, [])
        if kind not in (b"Exif", b"mime", b"iptc", b"uri "):
            picture += spans
            continue
        hidden[entry.start + kind_at] = b"skip"
        content = b"".join(data[span] for span in spans)
        if kind == b"Exif" and not parts.exif:
            _add_exif_item(parts, content)
        elif b"application/rdf+xml" in fields and content:
            parts.xmp.append(content)
    # Rotating or cropping without loss changes only these properties.
    properties = _find(data, meta, b"iprp", b"ipco") or slice(0, 0)
    changes = [kind + data[body] for kind, body in _boxes(data, properties) if kind in (b"irot", b"imir", b"clap")]
    parts.stream = patched(hidden)
    if picture:
        parts.picture = [*picture, *changes]


def _extents(box: bytes, inline_start: int) -> dict[int, list[slice]]:
    """Where each item's bytes are, from the `iloc` box."""
    stream = io.BytesIO(box[6:])

    def number(size: int) -> int:
        if len(digits := stream.read(size)) < size:
            raise ValueError("the table of items is cut short")
        return int.from_bytes(digits)

    version = box[0]
    offset_size, length_size = divmod(box[4], 16)
    base_size, index_size = divmod(box[5], 16)
    id_size = 4 if version == 2 else 2
    extents, total = {}, 0
    for _ in range(number(id_size)):
        item = number(id_size)
        is_inline = version > 0 and number(2) & 15 == 1
        number(2)  # The data reference, which is always this file.
        base = number(base_size) + (inline_start if is_inline else 0)
        count = number(2)
        if (total := total + count) > _MAX_EXTENTS:
            raise ValueError("the table of items is too long")
        spans = []
        for _ in range(count):
            number(index_size if version else 0)
            start = base + number(offset_size)
            spans.append(slice(start, start + length if (length := number(length_size)) else None))
        extents[item] = spans
    return extents
