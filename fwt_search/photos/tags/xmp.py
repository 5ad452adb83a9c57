"""XMP, embedded or in a sidecar."""

from collections.abc import Iterable
from dataclasses import replace

from fwt_search.photos.dates import Kind, parse_date
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import keywords, old_sidecars, values
from fwt_search.photos.tags.ledger import LISTS, Ledger, drop_copies, read_ledger
from fwt_search.photos.tags.rdf import Properties, parse_xml

_PLACE_FIELDS = ("iptcExt:Sublocation", "iptcExt:City", "iptcExt:ProvinceState", "iptcExt:CountryName")


def parse_xmp(text: str, source: str, problems: list[str]) -> values.Tags:
    """Reads what it can of damaged XML, and reports the damage. Raises ValueError if nothing can be read."""
    xmp = Properties(parse_xml(text, source, problems))
    return _tags(xmp, read_ledger(xmp), Kind.ORIGINAL, "XMP")


def parse_sidecar(text: str, source: str, problems: list[str], beneath: values.Tags) -> values.Tags:
    """As `parse_xmp`, laid over what the photo says. What we copied from the photo is left out."""
    xmp = Properties(parse_xml(text, source, problems))
    ledger = sidecar_ledger(xmp)
    drop_copies(xmp, ledger)
    own = _tags(xmp, ledger, Kind.SIDECAR, "XMP sidecar")
    if ledger.follows:
        lists = keywords.followed(beneath.metadata, own.metadata, ledger)
        return values.with_keywords(values.united(own, beneath), lists)
    if not any(map(xmp.has, LISTS)):
        return values.united(own, beneath)
    # Editors leave the photo as it is when a keyword is removed. Of two sidecars, neither is known to be the later.
    both = values.united(replace(own, has_sidecar_list=True), beneath)
    return both if beneath.has_sidecar_list else values.with_keywords(both, own.metadata)


def sidecar_ledger(xmp: Properties, originals: Iterable[Properties] = ()) -> Ledger:
    return read_ledger(xmp) or old_sidecars.adopt(xmp, originals) or Ledger()


def _tags(xmp: Properties, ledger: Ledger | None, kind: Kind, source: str) -> values.Tags:
    typed = keywords.typed(xmp, ledger)
    lat, lon = values.position(xmp.degrees("exif:GPSLatitude"), xmp.degrees("exif:GPSLongitude"))
    metadata = Metadata(
        lat=lat,
        lon=lon,
        keywords=typed.keywords,
        hierarchical=typed.hierarchical,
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
        page_text=(
            *values.distinct(xmp.texts("iptcCore:AltTextAccessibility", "iptcCore:ExtDescrAccessibility")),
            *values.comments(xmp.texts("exif:UserComment")),
        ),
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
    dates = (
        *parse_date(xmp.texts("exif:DateTimeOriginal"), kind, source),
        *parse_date(xmp.texts("photoshop:DateCreated"), kind, source),
        *parse_date(xmp.texts("xmp:CreateDate", "exif:DateTimeDigitized"), Kind.DIGITIZED, f"{source} CreateDate"),
    )
    return values.Tags(metadata, dates, orientation, frozenset(keywords.flattened_guesses(xmp, ledger)))


def _is_picked(xmp: Properties) -> bool | None:
    """Lightroom's flag or digiKam's. None if neither is written."""
    picked = {"xmpDM:pick": "1", "xmpDM:good": "true", "digiKam:PickLabel": "3"}
    flags = [text.strip().lower() == value for name, value in picked.items() for text in xmp.texts(name)]
    return any(flags) if flags else None
