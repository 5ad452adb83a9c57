"""XMP, embedded or in a sidecar."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml import etree

from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpDM": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "iptcCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "iptcExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_PLACE_FIELDS = ("iptcExt:Sublocation", "iptcExt:City", "iptcExt:ProvinceState", "iptcExt:CountryName")


def parse_xmp(text: str, source: str, problems: list[str]) -> values.Tags:
    """Reads what it can of damaged XML, and reports the damage. Raises ValueError if nothing can be read."""
    xmp = Properties(parse_xml(text, source, problems))
    paths = [path.split("|") for path in xmp.texts("lr:hierarchicalSubject")]
    # digiKam's separator may be part of a name, which Lightroom's spelling of the same path then shows.
    known = {"/".join(path) for path in paths}
    paths += [path.split("/") for path in xmp.texts("digiKam:TagsList") if path not in known]
    hierarchical = values.distinct("|".join(filter(None, map(str.strip, path))) for path in paths)
    lat, lon = values.position(_degrees(xmp, "exif:GPSLatitude"), _degrees(xmp, "exif:GPSLongitude"))
    metadata = Metadata(
        taken=values.moment(xmp.texts("exif:DateTimeOriginal", "photoshop:DateCreated")),
        lat=lat,
        lon=lon,
        keywords=values.distinct([*xmp.texts("dc:subject"), *(path.rpartition("|")[2] for path in hierarchical)]),
        hierarchical=hierarchical,
        people=values.distinct(
            [
                *xmp.texts("iptcExt:PersonInImage"),
                *xmp.fields("iptcExt:PersonInImageWDetails", "iptcExt:PersonName"),
                *xmp.fields("mwg:Regions", "mwg:Name"),
                *xmp.fields("MP:RegionInfo", "MPReg:PersonDisplayName"),
            ]
        ),
        title=values.prose(xmp.texts("dc:title")),
        caption=values.prose(xmp.texts("dc:description")),
        headline=values.prose(xmp.texts("photoshop:Headline")),
        page_text=values.distinct(xmp.texts("iptcCore:AltTextAccessibility", "iptcCore:ExtDescrAccessibility")),
        creator=values.comma_separated(xmp.texts("dc:creator")),
        credit=values.first(xmp.texts("photoshop:Credit")),
        copyright=values.first(xmp.texts("dc:rights")),
        camera=values.camera(values.first(xmp.texts("tiff:Make")), values.first(xmp.texts("tiff:Model"))),
        rating=values.stars(xmp.numbers("xmp:Rating")),
        favorite=_is_picked(xmp),
        places=values.distinct(
            [
                *xmp.texts("iptcCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country"),
                *xmp.fields("iptcExt:LocationShown", *_PLACE_FIELDS),
                *xmp.fields("iptcExt:LocationCreated", *_PLACE_FIELDS),
            ]
        ),
    )
    orientation = values.orientation(xmp.numbers("tiff:Orientation"))
    return values.Tags(metadata, values.moment(xmp.texts("xmp:CreateDate", "exif:DateTimeDigitized")), orientation)


def parse_xml(text: str, source: str, problems: list[str], *, comments: bool = False) -> etree._Element:
    # XMP has no use for a DTD, and without one there are no entities to expand or fetch.
    if "<!DOCTYPE" in text:
        raise ValueError("XMP must not have a DOCTYPE")
    packet = text[max(text.find("<"), 0) : text.rfind(">") + 1]  # Writers pad packets with NULs.
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False, remove_comments=not comments)
    root = etree.fromstring(packet.encode(errors="replace"), parser) if packet else None
    if root is None:
        raise ValueError("not XML")
    if errors := parser.error_log.filter_from_fatals():
        problems.append(f"{source}: line {errors[0].line}: {' '.join(errors[0].message.split())}")
    return root


def qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _items(element: etree._Element) -> list[str]:
    """A simple value, or the items of an array with the default language first."""
    items = sorted(element.iter(qualified("rdf:li")), key=lambda item: item.get(qualified("xml:lang")) != "x-default")
    return [item.text or "" for item in items or [element]]


class Properties:
    """The photo's own properties. Those nested deeper may describe other files, such as a collage's ingredients."""

    def __init__(self, root: etree._Element) -> None:
        rdf = next(root.iter(qualified("rdf:RDF")), None)
        self._descriptions = [] if rdf is None else list(rdf)
        self._elements = defaultdict(list)
        for description in self._descriptions:
            for element in description:
                self._elements[element.tag].append(element)

    def elements(self, name: str) -> list[etree._Element]:
        return self._elements.get(qualified(name), [])

    def has(self, name: str) -> bool:
        return bool(self.elements(name)) or any(self.texts(name))

    def texts(self, *names: str) -> Iterator[str]:
        for name in map(qualified, names):
            yield from filter(None, (description.get(name) for description in self._descriptions))
            for element in self._elements.get(name, ()):
                yield from _items(element)

    def numbers(self, name: str) -> list[float]:
        return [float(number) for text in self.texts(name) for number in _NUMBER.findall(text)]

    def fields(self, structure: str, *names: str) -> Iterator[str]:
        """The fields of a structure or of an array of them, each written as an attribute or as an element."""
        for parent in self.elements(structure):
            for name in map(qualified, names):
                for element in parent.iter("*"):
                    yield from _items(element) if element.tag == name else [element.get(name, "")]


def _is_picked(xmp: Properties) -> bool | None:
    """Lightroom's flag or digiKam's. None if neither is written."""
    picked = {"xmpDM:pick": "1", "xmpDM:good": "true", "digiKam:PickLabel": "3"}
    flags = [text.strip().lower() == value for name, value in picked.items() for text in xmp.texts(name)]
    return any(flags) if flags else None


def _degrees(xmp: Properties, name: str) -> float:
    """From `48,51.5N`, `48,51,30N` or `-48.858`."""
    text = values.first(xmp.texts(name)) or ""
    hemisphere = text[-1:] if text[-1:].isalpha() else (values.first(xmp.texts(f"{name}Ref")) or "")[:1]
    parts = (abs(float(number)) for number in _NUMBER.findall(text))
    return values.degrees(parts, "S" if text.startswith("-") else hemisphere)
