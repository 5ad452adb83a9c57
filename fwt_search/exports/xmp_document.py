"""Editing an XMP sidecar while keeping all that is in it."""

from collections.abc import Iterable, Sequence

from lxml import etree

from fwt_search.photos.metadata import Metadata, merge
from fwt_search.photos.sources import OWN_BRANCH, without_guesses
from fwt_search.photos.tags import values
from fwt_search.photos.tags.xmp import NAMESPACES, Properties, parse_xml, parse_xmp, qualified

EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'

# Immich reads the first of digiKam's list, Lightroom's list and the flat keywords; darktable, of the last two.
_HIERARCHIES = {"lr:hierarchicalSubject": ("rdf:Bag", "|"), "digiKam:TagsList": ("rdf:Seq", "/")}
_WITHDRAWN = "withdrawn"
_SEPARATORS = str.maketrans("|/", "--")


class Document:
    """Raises ValueError for text that is not sound XMP, since writing back what a repair left would lose the rest."""

    def __init__(self, text: str) -> None:
        problems: list[str] = []
        self._root = parse_xml(text, "damaged XML", problems, comments=True)
        if problems:
            raise ValueError(problems[0])
        rdf = next(self._root.iter(qualified("rdf:RDF")), None)
        if rdf is None:
            raise ValueError("not XMP")
        self._rdf = rdf
        self._metadata = without_guesses(parse_xmp(text, "", []).metadata)
        # Editors copy the last part of every hierarchical keyword to the flat ones, our guesses included.
        self._copied_guesses = set(values.distinct(Properties(self._root).texts("dc:subject")))
        self._copied_guesses -= {*self._metadata.keywords, OWN_BRANCH, _WITHDRAWN}

    @property
    def has_keywords(self) -> bool:
        return any(Properties(self._root).has(name) for name in ("dc:subject", *_HIERARCHIES))

    def to_bytes(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def copy_keywords(self, photo: Metadata) -> None:
        """The keywords inside the photo, which any list in its sidecar would hide."""
        self._metadata = merge(self._metadata, photo)
        self._add_list("dc:subject", "rdf:Bag", photo.keywords)

    def copy_description(self, photo: Metadata, time_zone: str) -> None:
        """What the photo says in EXIF and IPTC, for programs that read a sidecar in place of its photo."""
        for name, text in (
            ("dc:title", photo.title),
            ("dc:description", photo.caption),
            ("dc:rights", photo.copyright),
        ):
            if text and not Properties(self._root).has(name):
                self._add_list(name, "rdf:Alt", [text])[0].set(qualified("xml:lang"), "x-default")
        if photo.creator and not Properties(self._root).has("dc:creator"):
            self._add_list("dc:creator", "rdf:Seq", [photo.creator])
        simple = {
            "exif:DateTimeOriginal": photo.taken.isoformat() + time_zone if photo.taken else None,
            "exif:GPSLatitude": _coordinate(photo.lat, "NS"),
            "exif:GPSLongitude": _coordinate(photo.lon, "EW"),
            "xmp:Rating": None if photo.rating is None else str(photo.rating),
            "photoshop:Headline": photo.headline,
            "photoshop:Credit": photo.credit,
        }
        for name, value in simple.items():
            if value and not Properties(self._root).has(name):
                self._add_property(name).text = value

    def guesses(self) -> list[set[str]]:
        """Our branch of each hierarchy."""
        return [{x for x in Properties(self._root).texts(name) if _is_ours(x, name)} for name in _HIERARCHIES]

    def set_guesses(self, words: Iterable[str]) -> None:
        """Replace our branch. A hierarchy that is new starts with the user's keywords, or it would hide them."""
        typed = {keyword.casefold() for keyword in self._metadata.keywords}
        guessed = values.distinct(word.translate(_SEPARATORS) for word in words if word.casefold() not in typed)
        ours = [f"{OWN_BRANCH}|{word}" for word in guessed]
        # Gone from the branch altogether, such a copy would pass for the user's own keyword.
        ours += [f"{OWN_BRANCH}|{_WITHDRAWN}|{x}" for x in sorted(self._copied_guesses - {*guessed}) if "|" not in x]
        placed = {level for path in self._metadata.hierarchical for level in path.split("|")}
        theirs = [*self._metadata.hierarchical, *(word for word in self._metadata.keywords if word not in placed)]
        for name, (kind, separator) in _HIERARCHIES.items():
            properties = Properties(self._root)
            paths = ours if not ours or any(properties.texts(name)) else [*theirs, *ours]
            for element in properties.elements(name):
                for item in list(element.iter(qualified("rdf:li"))):
                    if _is_ours(item.text or "", name) and (array := item.getparent()) is not None:
                        array.remove(item)
            self._add_list(name, kind, [path.replace("|", separator) for path in paths])

    def _add_list(self, name: str, kind: str, texts: Sequence[str]) -> list[etree._Element]:
        """Append the texts that an array lacks, and return their items."""
        properties = Properties(self._root)
        present = set(properties.texts(name))
        if not (texts := [text for text in texts if text not in present]):
            return []
        element = next(iter(properties.elements(name)), None)
        if element is None:
            element = self._add_property(name)
            # Some writers give a list of one as an attribute, which an element beside it would clash with.
            texts = [*filter(None, (x.attrib.pop(qualified(name), "") for x in self._rdf.iterchildren("*"))), *texts]
        array = next(element.iterchildren("*"), None)
        if array is None:
            texts, element.text = [*filter(str.strip, [element.text or ""]), *texts], None
            array = etree.SubElement(element, qualified(kind))
        items = [etree.SubElement(array, qualified("rdf:li")) for _ in texts]
        for item, text in zip(items, texts, strict=True):
            item.text, item.tail = text, "\n"
        return items

    def _add_property(self, name: str) -> etree._Element:
        description = next(self._rdf.iterchildren("*"), None)
        if description is None:
            description = etree.SubElement(self._rdf, qualified("rdf:Description"), {qualified("rdf:about"): ""})
        prefix = name.partition(":")[0]
        element = etree.SubElement(description, qualified(name), nsmap={prefix: NAMESPACES[prefix]})
        element.tail = "\n"
        return element


def _is_ours(path: str, hierarchy: str) -> bool:
    return path.partition(_HIERARCHIES[hierarchy][1])[0].strip().lower() == OWN_BRANCH


def _coordinate(degrees: float | None, hemispheres: str) -> str | None:
    if degrees is None:
        return None
    whole, minutes = divmod(abs(degrees) * 60, 60)
    return f"{whole:.0f},{minutes:.8f}{hemispheres[degrees < 0]}"
