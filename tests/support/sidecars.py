"""XMP sidecars for the strips."""

from pathlib import Path
from xml.sax.saxutils import escape

from fwt_search.photos.read import read_photo
from fwt_search.photos.tags.rdf import NAMESPACES, Properties, parse_xml
from fwt_search.photos.walk import photo_file

SPACES = " ".join(f'xmlns:{x}="{NAMESPACES[x]}"' for x in ("dc", "lr", "xmp", "digiKam")) + ' xmlns:my="urn:mine/"'


def xmp(body="", attributes=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {SPACES} {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    )


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def field(path, name="lr:hierarchicalSubject"):
    return set(Properties(parse_xml(Path(path).read_text("utf-8"), "", [])).texts(name))


def keywords(photo):
    return set(read_photo(photo_file(photo)).metadata.keywords)


def describe(path, gps=None, **tags):
    """`dc_subject=["a"]` writes the list `dc:subject`."""
    if gps:
        tags |= {"exif_GPSLatitude": gps[0], "exif_GPSLongitude": gps[1]}
    body = ""
    for name, value in tags.items():
        if isinstance(value, list):
            value = f"<rdf:Bag>{''.join(f'<rdf:li>{escape(item)}</rdf:li>' for item in value)}</rdf:Bag>"
        body += "<{0}>{1}</{0}>".format(name.replace("_", ":"), value)
    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    xml = f"<rdf:RDF {declared}><rdf:Description>{body}</rdf:Description></rdf:RDF>"
    Path(f"{path}.xmp").write_text(f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{xml}</x:xmpmeta>', "utf-8")
