"""The fields that a sidecar of ours repeats, because its being there would hide them from other programs.

digiKam reads a sidecar in place of the photo's XMP, and drops the IPTC and EXIF texts that it lacks.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import exif, iptc, values
from fwt_search.photos.tags.ledger import drop_copies
from fwt_search.photos.tags.rdf import EMPTY, Properties, parse_xml, qualified
from fwt_search.photos.tags.xmp import sidecar_ledger

# Every program falls back on the photo for these, and a copy can only move or turn it.
_DATE_OR_SHAPE = re.compile(r"Date|^date|TimeStamp|CreationTime|Orientation|Image(Width|Length|Height)|Pixel.Dimension")
# These describe the file that holds them: its history, and the videos and depth maps that it carries.
_OF_THE_FILE = ("http://ns.adobe.com/xap/1.0/mm/", "http://ns.adobe.com/xmp/note/", "http://ns.google.com/")
_SAME_DEGREES = 1e-4
_IPTC = {
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "iptcCore:Location",
    95: "photoshop:State",
    100: "iptcCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    115: "photoshop:Source",
    122: "photoshop:CaptionWriter",
}
_ARRAYS = {"dc:creator": "rdf:Seq", "photoshop:SupplementalCategories": "rdf:Bag"}
_ARRAYS |= dict.fromkeys(("dc:title", "dc:description", "dc:rights", "exif:UserComment"), "rdf:Alt")


def fields_to_copy(parts: Parts, photo: Metadata, hidden_sidecar: str | None) -> Properties:
    """`hidden_sidecar` is the text of `a.xmp`, which `a.jpg.xmp` hides whole, corrected dates included."""
    xmp = embedded_xmp(parts)
    has_position = _exif_has_position(parts, photo)
    for tag in xmp.tags():
        is_in_exif = has_position and tag.startswith(qualified("exif:GPS"))
        if _DATE_OR_SHAPE.search(tag.rpartition("}")[2]) or tag[1:].startswith(_OF_THE_FILE) or is_in_exif:
            xmp.remove(tag)
    records = iptc.datasets(parts.iptc, [])
    texts: list[tuple[str, Sequence[str | None]]] = [
        *((name, records[number]) for number, name in _IPTC.items()),
        ("dc:title", [photo.title]),
        ("dc:description", [photo.caption]),
        ("dc:rights", [photo.copyright]),
        ("dc:creator", [photo.creator]),
        ("photoshop:Headline", [photo.headline]),
        ("photoshop:Credit", [photo.credit]),
        ("exif:UserComment", [comment if values.is_text(comment := exif.user_comment(parts.exif)) else None]),
    ]
    for name, given in texts:
        if (found := values.distinct(filter(None, given))) and not xmp.contents(qualified(name)):
            xmp.remove(qualified(name))
            if name in _ARRAYS:
                xmp.append(name, _ARRAYS[name], found)
            else:
                xmp.add(qualified(name), name.partition(":")[0]).text = found[0]
    if hidden_sidecar is not None:
        hidden = Properties(parse_xml(hidden_sidecar, "", []))
        drop_copies(hidden, sidecar_ledger(hidden))
        for tag in hidden.tags():
            xmp.remove(tag)
            xmp.copy_from(hidden, tag)
    return xmp


def embedded_xmp(parts: Parts) -> Properties:
    for packet in parts.xmp:
        with suppress(ValueError):
            if (xmp := Properties(parse_xml(values.field_text(packet), "", []))).rdf is not None:
                return xmp
    return Properties(parse_xml(EMPTY, "", []))


def _exif_has_position(parts: Parts, photo: Metadata) -> bool:
    lat, lon = exif.position(parts.gps) if parts.gps else (None, None)
    return values.is_near((lat, lon), (photo.lat, photo.lon), _SAME_DEGREES)
