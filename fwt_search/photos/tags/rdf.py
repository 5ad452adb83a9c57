"""XMP as a tree of properties."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy

from lxml import etree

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
    "darktable": "http://darktable.sf.net/",
    "fwt": "urn:fwt-search:xmp/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'
_SYNTAX = (f"{{{NAMESPACES['rdf']}}}", f"{{{NAMESPACES['xml']}}}", "about")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")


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
        self.root = root
        self.rdf = next(root.iter(qualified("rdf:RDF")), None)
        self._descriptions = [] if self.rdf is None else list(self.rdf.iterchildren("*"))
        self._elements: defaultdict[str, list[etree._Element]] = defaultdict(list)
        for description in self._descriptions:
            for element in description.iterchildren("*"):
                self._elements[str(element.tag)].append(element)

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

    def degrees(self, name: str) -> float:
        """From `48,51.5N`, `48,51,30N` or `-48.858`."""
        text = values.first(self.texts(name)) or ""
        hemisphere = text[-1:] if text[-1:].isalpha() else (values.first(self.texts(f"{name}Ref")) or "")[:1]
        parts = (abs(float(number)) for number in _NUMBER.findall(text))
        return values.degrees(parts, "S" if text.startswith("-") else hemisphere)

    def tags(self) -> list[str]:
        """The qualified name of each property."""
        attributes = (tag for description in self._descriptions for tag in description.keys())  # noqa: SIM118
        return [tag for tag in dict.fromkeys((*attributes, *self._elements)) if not tag.startswith(_SYNTAX)]

    def contents(self, tag: str) -> list[str]:
        """All the text in a property, sorted, whether it is written as attributes or as elements."""
        found = [description.get(tag) for description in self._descriptions]
        for element in (x for top in self._elements.get(tag, ()) for x in top.iter("*")):
            found += [element.text, *(text for name, text in element.items() if not name.startswith(_SYNTAX))]
        return sorted(filter(None, (" ".join((text or "").split()) for text in found)))

    def remove(self, tag: str) -> None:
        for description in self._descriptions:
            description.attrib.pop(tag, "")
            for element in description.findall(tag):
                description.remove(element)
        self._elements.pop(tag, None)

    def add(self, tag: str, prefix: str | None) -> etree._Element:
        """A new property, as an empty element."""
        if not self._descriptions:
            assert self.rdf is not None
            self._descriptions = [
                etree.SubElement(self.rdf, qualified("rdf:Description"), {qualified("rdf:about"): ""})
            ]
        namespace = etree.QName(tag).namespace
        element = etree.SubElement(
            self._descriptions[0], tag, nsmap={prefix: namespace} if prefix and namespace else {}
        )
        element.tail = "\n"
        self._elements[tag].append(element)
        return element

    def array(self, name: str, kind: str) -> etree._Element:
        """The list of that name. Some writers give a list of one as a plain value, which becomes its first item."""
        found = next((array for element in self.elements(name) for array in element.iterchildren("*")), None)
        if found is None:
            texts = list(filter(str.strip, self.texts(name)))
            self.remove(qualified(name))
            found = etree.SubElement(self.add(qualified(name), name.partition(":")[0]), qualified(kind))
            self.append(name, kind, texts)
        return found

    def append(self, name: str, kind: str, texts: Sequence[str]) -> None:
        language = {qualified("xml:lang"): "x-default"} if kind == "rdf:Alt" else {}
        for text in texts:
            item = etree.SubElement(self.array(name, kind), qualified("rdf:li"), language)
            item.text, item.tail = text, "\n"

    def copy_from(self, other: "Properties", tag: str) -> None:
        if sources := other._elements.get(tag):
            element = self.add(tag, sources[0].prefix)
            element.text = sources[0].text
            element.attrib.update(sources[0].attrib)
            element.extend(map(deepcopy, sources[0]))
        else:
            description = next(x for x in other._descriptions if tag in x.attrib)
            prefixes = {namespace: prefix for prefix, namespace in description.nsmap.items()}
            self.add(tag, prefixes.get(etree.QName(tag).namespace or "")).text = description.get(tag)
