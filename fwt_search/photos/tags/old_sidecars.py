"""Recognising what version 0.1.0 wrote in a sidecar, of which it kept no ledger.

It laid out what it added as no editor does. That shows until another program saves the file.
"""

from collections.abc import Iterable

from lxml import etree

from fwt_search.photos.tags import keywords
from fwt_search.photos.tags.ledger import DIGIKAM, FLAT, LIGHTROOM, Ledger, digests, property_digests
from fwt_search.photos.tags.rdf import NAMESPACES, Properties, qualified

# It added these only to a file that it created.
_COPIED_LISTS = ("dc:title", "dc:description", "dc:rights", "dc:creator")
_COPIED_VALUES = ("exif:DateTimeOriginal", "exif:GPSLatitude", "xmp:Rating", "photoshop:Headline", "photoshop:Credit")


def adopt(xmp: Properties, originals: Iterable[Properties] = ()) -> Ledger | None:
    """The ledger that it would have had, or None if it never wrote here. Removes a digiKam list that it created.

    `originals` are what it may have copied whole: the photo's XMP, and a sidecar that several photos share.
    """
    if not any(map(keywords.is_guess, keywords.paths_in(xmp))):
        return None
    if _added_list(xmp, DIGIKAM) or _is_frozen(xmp):
        xmp.remove(qualified(DIGIKAM))
    typed = keywords.typed(xmp, None)
    created = _is_created(xmp) or any(_is_copy(xmp, original) for original in originals)
    copied = created or _added_list(xmp, FLAT)
    # Where it added Lightroom's list, all that is in it came from the other lists or from the photo.
    mirrored = set(xmp.texts(LIGHTROOM)) & set(typed.keywords) if _added_list(xmp, LIGHTROOM) else ()
    levels = digests(keywords.levels(filter(keywords.is_guess, keywords.paths_in(xmp))))
    return Ledger(
        created=created,
        copies=frozenset(property_digests(xmp).values() if created else ()),
        follows=copied or not typed.keywords,
        keywords=digests((*typed.keywords, *typed.hierarchical) if copied else ()),
        mirrored=digests(mirrored),
        ever_guessed=levels,
    )


def _is_created(xmp: Properties) -> bool:
    values = (element for name in _COPIED_VALUES for element in xmp.elements(name))
    if any(map(_added_value, values)) or any(_added_list(xmp, name) for name in _COPIED_LISTS):
        return True
    if not property_digests(xmp):
        return _added_list(xmp, LIGHTROOM) and (_added_list(xmp, FLAT) or not xmp.has(FLAT))
    # Adobe's programs wrap the XMP inside a photo as a packet, but not their sidecars.
    is_packet = xmp.root.getprevious() is not None and not xmp.has("photoshop:SidecarForExtension")
    return is_packet and _toolkit(xmp).startswith("Adobe") and _added_list(xmp, LIGHTROOM, DIGIKAM)


def _is_copy(xmp: Properties, original: Properties) -> bool:
    theirs, ours = (set(keywords.typed(x, None).keywords) for x in (original, xmp))
    fields = property_digests(original)
    return bool(fields or theirs) and fields == property_digests(xmp) and (theirs == ours or _added_list(xmp, FLAT))


def _added_value(element: etree._Element) -> bool:
    parent = element.getparent()
    assert parent is not None
    previous = element.getprevious()
    is_out_of_line = parent.text != previous.tail if previous is not None else not parent.text
    is_odd = element.prefix not in parent.nsmap or (is_out_of_line and element.tag == qualified(_COPIED_VALUES[0]))
    return element.tail == "\n" and len(element) == 0 and is_odd


def _added_list(xmp: Properties, *names: str) -> bool:
    return any(
        (element.text, element.tail, array.text, array.tail) == (None, "\n", None, None)
        and {item.tail for item in array} == {"\n"}
        for name in names
        for element in xmp.elements(name)
        for array in element
    )


def _is_frozen(xmp: Properties) -> bool:
    """Whether darktable, which never updates digiKam's list, saved the file last, and digiKam never has."""
    digikam = [tag for tag in xmp.tags() if tag.startswith(f"{{{NAMESPACES['digiKam']}}}")]
    return digikam == [qualified(DIGIKAM)] and xmp.has("darktable:xmp_version") and "Exiv2" in _toolkit(xmp)


def _toolkit(xmp: Properties) -> str:
    return xmp.root.get("{adobe:ns:meta/}xmptk", "")
