import json
import struct
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values
from fwt_search.photos.tags.exif import parse_exif
from fwt_search.photos.tags.iptc import parse_iptc
from fwt_search.photos.tags.takeout import parse_takeout
from fwt_search.photos.tags.xmp import parse_xmp

NOTHING = values.Tags(Metadata())
words = st.lists(st.text("abÉž猫🐕<&\"',;", min_size=1, max_size=8), unique=True, max_size=4)


def read_xmp(packet):
    return parse_xmp(packet.decode(), "XMP", []).metadata


def test_text_cut_inside_a_character_is_still_utf8():
    assert values.field_text("Хужирт".encode()[:-1]) == "Хужир"
    assert values.field_text(b"caf\xe9") == "café"


@given(words)
def test_keywords_survive_xmp_and_iptc(make, keywords):
    assert read_xmp(make.xmp(dc_subject=map(escape, keywords))).keywords == tuple(keywords)
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, 25, len(word.encode())) + word.encode() for word in keywords)
    assert parse_iptc(block, []).metadata.keywords == tuple(keywords)


def test_damaged_iptc_keeps_what_comes_before():
    problems = []
    assert parse_iptc(b"\x1c\x02\x19\0\3dog\x1c\x02\x19\0\x50cut", problems).metadata.keywords == ("dog",)
    assert problems == ["IPTC: a record is damaged"]


@given(st.data())
def test_damage_to_one_exif_entry_spares_the_others(make, data):
    block = bytearray(make.exif(Make="Maker", Orientation=6, Rating=3, Artist="Ann Smith")[6:])
    entry = data.draw(st.sampled_from([tag.to_bytes(2) for tag in (0x010F, 0x0112, 0x4746)]))
    start = block.index(entry, 10) + 2
    block[start : start + 10] = bytes([0, data.draw(st.integers(0, 20))]) + data.draw(st.binary(min_size=8, max_size=8))
    assert parse_exif([Directory(bytes(block))], None).metadata.creator == "Ann Smith"


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [
        ("48,30.0N", "2,15,36W", (48.5, -2.26)),
        ("-48.5", "2.26", (-48.5, 2.26)),
        ("0,0.0N", "0,0.0E", (None, None)),
        ("148,0N", "2,0E", (None, None)),
        ("48,30N", "", (None, None)),
    ],
)
def test_xmp_positions(lat, lon, expected, make):
    found = read_xmp(make.xmp(exif_GPSLatitude=lat, exif_GPSLongitude=lon))
    assert (found.lat, found.lon) == pytest.approx(expected)


def test_xmp_structures(make):
    found = read_xmp(
        make.xmp(
            '<dc:title><rdf:Alt><rdf:li xml:lang="de">Hund</rdf:li><rdf:li xml:lang="x-default">Dog</rdf:li></rdf:Alt>'
            '</dc:title><mm:Pantry><rdf:Description dc:description="Of another file"/></mm:Pantry>'
            '<mwg:Regions><rdf:li mwg:Name="Ann"/><rdf:li><mwg:Name>Bob</mwg:Name></rdf:li></mwg:Regions>',
            lr_hierarchicalSubject=["Bands|AC/DC"],
            digiKam_TagsList=["Bands/AC/DC", "Places/Oslo"],
            xmp_Rating="-1",
        )
    )
    assert (found.title, found.caption, found.people, found.rating) == ("Dog", None, ("Ann", "Bob"), -1)
    assert (found.hierarchical, found.keywords) == (("Bands|AC/DC", "Places|Oslo"), ("AC/DC", "Oslo"))


def test_xmp_that_is_cut_short_is_reported_and_salvaged(make):
    packet, problems = make.xmp(dc_subject=["dog"], dc_title=["lost"]).decode(), []
    assert parse_xmp(packet[: packet.index("lost")], "a.xmp", problems).metadata.keywords == ("dog",)
    assert problems[0].startswith("a.xmp: line 1")


anything = st.recursive(
    st.none() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["timestamp", "latitude", "longitude", "name"]), inner)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["photoTakenTime", "geoData", "people"]), anything))
def test_odd_takeout_fields_spare_the_description(fields):
    found = parse_takeout(json.dumps({"description": "Kept", **fields}), "a.json", [], NOTHING).metadata
    assert found.caption == "Kept"
    assert found.lat is None or abs(found.lat) <= 90


def test_half_a_takeout_position_is_none():
    assert (
        parse_takeout('{"geoData": {"latitude": null, "longitude": 2.3}}', "a.json", [], NOTHING).metadata.lon is None
    )
