"""XMP sidecars for the strips."""

from pathlib import Path
from xml.sax.saxutils import escape

from fwt_search.photos.tags.xmp import NAMESPACES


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
