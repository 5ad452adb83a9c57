"""HEIF and AVIF: numbered items, which are tiles, thumbnails and metadata, and the tables that describe them."""

import re
import struct
from collections.abc import Iterator

from fwt_search.photos.containers.boxes import add_exif_box, after, boxes, find
from fwt_search.photos.containers.parts import Parts, patched
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.problems import reported

# An `infe` box of version 2 or 3: flags, the item's id, its protection, its kind, its name and its content type.
_METADATA_ENTRY = re.compile(
    rb"infe(?:\x02...(..)|\x03...(....))..(?P<kind>Exif|mime|iptc|uri )(?P<xmp>[^\0]{0,255}\0application/rdf\+xml)?",
    re.DOTALL,
)
# Rotating or cropping without loss changes only these properties.
_CHANGES = (b"irot", b"imir", b"clap")
_CODE_OF_WIDTH = {0: "0s", 4: "I", 8: "Q"}  # A field without bytes unpacks as b"".
_MAX_EXTENTS = 100_000


def split_heif(data: Sliceable, format: str) -> Parts:
    parts = Parts(format)
    with reported(format, parts.problems):
        if meta := find(data, slice(0, len(data)), b"meta"):
            try:
                _add_items(parts, data, dict(boxes(data, after(meta, 4))))
            except (LookupError, struct.error) as error:
                raise ValueError("the table of items is damaged") from error
    return parts


def _add_items(parts: Parts, data: Sliceable, tables: dict[bytes, slice]) -> None:
    if b"iinf" not in tables or b"iloc" not in tables:
        return
    extents = _extents(data[tables[b"iloc"]], tables[b"idat"].start if b"idat" in tables else 0)
    hidden = {}
    for entry in _METADATA_ENTRY.finditer(data[tables[b"iinf"]]):
        hidden[tables[b"iinf"].start + entry.start("kind")] = b"skip"
        content = b"".join(data[span] for span in extents.pop(int.from_bytes(entry[1] or entry[2]), []))
        if entry["kind"] == b"Exif" and not parts.exif:
            add_exif_box(parts, content)
        elif entry["xmp"] and content:
            parts.xmp.append(content)
    about = dict(boxes(data, tables.get(b"iprp", slice(0, 0))))
    properties = [(kind, data[body]) for kind, body in boxes(data, about.get(b"ipco", slice(0, 0)))]
    parts.stream = patched(hidden)
    if picture := [span for spans in extents.values() for span in spans]:
        parts.picture = [*picture, *(kind + body for kind, body in properties if kind in _CHANGES)]
    if b"pitm" in tables and b"ipma" in about:
        numbers = _property_numbers(data[about[b"ipma"]], int.from_bytes(data[after(tables[b"pitm"], 4)]))
        own = [properties[number - 1] for number in numbers if number]
        parts.size = _turned_size(dict(own)) if parts.format == "HEIF" else None
        # A grid may leave its colours to its tiles. Later boxes are those of gain maps.
        colours = _colours(own) or _colours(properties)[:1]
        parts.colour_codes = next((box[5:8:2] for box in colours if box.startswith(b"nclx") and len(box) >= 8), b"")


def _colours(properties: list[tuple[bytes, bytes]]) -> list[bytes]:
    return [body for kind, body in properties if kind == b"colr"]


def _extents(box: bytes, inline_start: int) -> dict[int, list[slice]]:
    """Where each item's bytes are, from the `iloc` box. A picture can have a thousand tiles."""
    version = box[0]
    widths = (*divmod(box[4], 16), box[5] >> 4, box[5] & 15 if version else 0)
    offset, length, base, index = (_CODE_OF_WIDTH[width] for width in widths)
    number = "I" if version == 2 else "H"
    # An item's id, its construction method, its file (always this one), its base offset and its number of extents.
    head = struct.Struct(f">{number}{'H' if version else '0s'}2x{base}H")
    extent = struct.Struct(f">{index}{offset}{length}")
    position = 6 + struct.calcsize(number)
    extents, total = {}, 0
    for _ in range(int.from_bytes(box[6:position])):
        item, method, origin, count = head.unpack_from(box, position)
        position += head.size
        if (total := total + count) > _MAX_EXTENTS:
            raise ValueError("the table of items is too long")
        origin = (origin or 0) + (inline_start if method == 1 else 0)
        spans = []
        for _ in range(count):
            _, start, size = extent.unpack_from(box, position)
            position += extent.size
            start = origin + (start or 0)
            spans.append(slice(start, start + size if size else None))
        extents[item] = spans
    return extents


def _property_numbers(box: bytes, item: int) -> Iterator[int]:
    """Those of one item, counted from 1, from the `ipma` box."""
    id_width, width = 4 if box[0] else 2, 1 + (box[3] & 1)
    wanted, position = item.to_bytes(id_width), 8
    while (start := position + id_width + 1) <= len(box):
        end = start + width * box[start - 1]
        if box.startswith(wanted, position):
            for at in range(start, end, width):
                yield int.from_bytes(box[at : at + width]) % 2 ** (8 * width - 1)  # The top bit is a flag.
            return
        position = end


def _turned_size(properties: dict[bytes, bytes]) -> tuple[int, int] | None:
    """What libheif would say after parsing every tile. A crop is left to it, as it has its own ways of rounding."""
    if b"ispe" not in properties or b"clap" in properties:
        return None
    width, height = struct.unpack_from(">4xII", properties[b"ispe"])
    quarter_turns = int.from_bytes(properties.get(b"irot", b"")[:1])
    return (height, width) if quarter_turns % 2 else (width, height)
