import json
import struct
from datetime import datetime

import pytest

from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.walk import Walk, photo_file, walk

TAKEOUT = {
    "description": "From Takeout",
    "photoTakenTime": {"timestamp": "1577894645"},
    "geoData": {"latitude": 0.0, "longitude": 0.0},
    "geoDataExif": {"latitude": -33.86, "longitude": 151.21},
    "people": [{"name": "Ann"}],
}


def windows(text):
    return f"{text}\0".encode("utf-16-le")


def test_xmp_comes_before_iptc_and_iptc_before_exif(make):
    exif = make.exif(ImageDescription="EXIF", XPTitle=windows("XP title"), XPKeywords=windows("a; 猫"), Artist="EXIF")
    jpeg = make.encoded(exif=exif, xmp=make.xmp(dc_description=["XMP"], dc_subject=["b"], dc_title=[" "]))
    datasets = (120, b"IPTC"), (25, b"caf\xe9"), (25, "Výlet".encode()), (80, b"Bob"), (90, b"Oslo"), (110, b"AP")
    found = read_image(make.with_iptc(jpeg, *datasets)).metadata
    assert (found.caption, found.creator, found.title, found.credit) == ("XMP", "Bob", "XP title", "AP")
    assert (found.keywords, found.places) == (("b", "café", "Výlet", "a", "猫"), ("Oslo",))


@pytest.mark.parametrize("caption", ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", r"DCIM\100GOPRO\GOPR0001.JPG", "X100"])
def test_camera_boilerplate_gives_way(caption, make):
    exif = make.exif(ImageDescription=caption, Model="X100", XPComment=windows("My old digital camera"))
    assert read_image(make.encoded(exif=exif)).metadata.caption == "My old digital camera"


def test_a_position_brings_place_names(make):
    gps = {1: "S", 2: (33, 51, 36), 3: "E", 4: (151, 12, 36)}
    found = read_image(make.encoded(exif=make.exif(gps=gps))).metadata
    assert (found.lat, found.lon) == pytest.approx((-33.86, 151.21))
    assert found.places[-3:] == ("Sydney", "New South Wales", "Australia")


def test_extended_xmp_is_joined(make):
    packet, jpeg = make.xmp(dc_subject=["overflow"]), make.encoded()
    for offset, part in ((0, packet[:100]), (100, packet[100:])):
        header = b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32 + struct.pack(">II", len(packet), offset)
        jpeg = make.with_segment(jpeg, 0xE1, header + part)
    assert read_image(jpeg).metadata.keywords == ("overflow",)


def test_sidecars_and_their_precedence(make, tree):
    jpeg = make.encoded(exif=make.exif("2020:01:02 03:04:05"), xmp=make.xmp(dc_title=["Old"], dc_subject=["own"]))
    sidecar = make.xmp(
        dc_title=["New"], dc_description=["XMP"], dc_subject=["added"], photoshop_DateCreated="2020-01-02"
    )
    files = {"a.jpg": jpeg, "A.XMP": sidecar, "a.jpg.json": json.dumps(TAKEOUT), "a.txt": "Crème\r\n".encode("utf-16")}
    photo = read_photo(photo_file(tree(files=files) / "a.jpg"))
    found = photo.metadata
    assert (found.title, found.caption, found.keywords) == ("New", "From Takeout", ("added",))
    assert (found.taken, found.lat) == (datetime(2020, 1, 2, 3, 4, 5), -33.86)
    assert (found.people, found.page_text, photo.problems) == (("Ann",), ("Crème",), ())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xmp", "", "not XML"),
        ("a.xmp", "<a>" * 5000 + "</a>" * 5000, "depth"),
        ("a.xmp", '<!DOCTYPE a [<!ENTITY e "expanded">]><a>&e;</a>', "DOCTYPE"),
        ("a.json", '{"description": ', "Expecting value"),
        ("a.json", "[" * 100_000, "recursion"),
        ("a.json", '{"photoTakenTime": {"timestamp": "1e30"}}', "photoTakenTime"),
        ("a.txt", bytes(16 * 2**20 + 1), "larger than 16 MB"),
    ],
    ids=range(7),
)
def test_a_broken_sidecar_is_reported_and_costs_nothing_else(name, content, cause, make, tree):
    root = tree(files={"a.jpg": make.encoded(xmp=make.xmp(dc_subject=["kept"])), name: content})
    photo = read_photo(photo_file(root / "a.jpg"))
    (problem,) = photo.problems
    assert problem.startswith(name) and cause in problem
    assert photo.metadata.keywords == ("kept",)


def test_our_exported_guesses_are_not_read_back(make, tree):
    sidecar = make.xmp(
        lr_hierarchicalSubject=["fwt-search|tiger", "fwt-search|grass", "fwt-search|zoo", "Places|zoo"],
        digiKam_TagsList=["fwt-search/river"],
        dc_subject=["fwt-search", "tiger", "fwt-search|sky", "mine"],
    )
    root = tree(files={"a.jpg": make.encoded(xmp=make.xmp(dc_subject=["grass"])), "a.jpg.xmp": sidecar})
    found = read_photo(photo_file(root / "a.jpg")).metadata
    assert (set(found.keywords), found.hierarchical) == ({"mine", "zoo"}, ("Places|zoo",))


def test_a_pair_is_one_photo_with_the_text_of_both(make, tree):
    jpeg = make.encoded(exif=make.exif("2020:01:02 03:04:05", ImageDescription="Of the JPEG"))
    raw = make.dng("2020:01:02 03:04:05", ImageDescription="Of the RAW")
    root = tree(files={"a.JPG": jpeg, "A.dng": raw, "A.dng.xmp": make.xmp(dc_subject=["heron"])})
    (file,) = walk(str(root), Walk())
    assert file == photo_file(root / "a.JPG")
    found = read_photo(file).metadata
    assert (found.keywords, found.caption, found.page_text) == (("heron",), "Of the JPEG", ("Of the RAW",))


def box(kind, body):
    return struct.pack(">I", len(body) + 8) + kind + body


@pytest.mark.parametrize("extension", ["cr3", "raf", "orf"])
def test_raw_containers_that_are_not_plain_tiff_pair_too(extension, make, tree):
    exif = make.exif(DateTimeOriginal="2020:01:02 03:04:05", Artist="Ann")
    canon = box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + box(b"CMT2", exif[6:]))
    raw = {
        "cr3": box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", canon),
        "raf": b"FUJIFILMCCD-RAW ".ljust(84) + struct.pack(">I", 108) + bytes(20) + make.encoded(exif=exif),
        "orf": b"MMOR" + exif[10:],
    }[extension]
    root = tree(files={"a.jpg": make.encoded(exif=make.exif("2020:01:02 03:04:05")), f"a.{extension}": raw})
    (file,) = walk(str(root), Walk())
    assert read_photo(file).metadata.creator == "Ann"


@pytest.mark.parametrize("taken", ["2021:01:02 03:04:05", None])
def test_namesakes_of_different_shots_stay_apart(taken, make, tree):
    root = tree(files={"a.jpg": make.encoded(exif=make.exif(taken)), "a.dng": make.dng(), "a.xmp": make.xmp()})
    assert [(file.path[-5:], file.companions.sidecars) for file in walk(str(root), Walk())] == [
        ("a.dng", ("a.xmp",)),
        ("a.jpg", ()),
    ]


@pytest.mark.parametrize(
    ("shown", "uploaded", "expected"), [(38.7, 48, 38.7), (38.7, 0, 38.7), (48.0001, 0, 48), (9, 9, 48)]
)
def test_a_position_that_was_moved_in_google_photos_wins(shown, uploaded, expected, make, tree):
    places = {key: {"latitude": x, "longitude": x and 2} for key, x in (("geoData", shown), ("geoDataExif", uploaded))}
    jpeg = make.encoded(exif=make.exif(gps={1: "N", 2: (48, 0, 0), 3: "E", 4: (2, 0, 0)}))
    root = tree(files={"a.jpg": jpeg, "a.jpg.json": json.dumps(places)})
    assert read_photo(photo_file(root / "a.jpg")).metadata.lat == expected


@pytest.mark.parametrize(
    "value",
    [
        b"ASCII\0\0\0" + "Regatta på Velmouth  ".encode(),
        bytes(8) + "Regatta på Velmouth\0\0".encode("cp1252"),
        *(b"UNICODE\0" + "Regatta på Velmouth".encode(order) for order in ("utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_a_user_comment_is_text(value, make):
    assert read_image(make.encoded(exif=make.exif(UserComment=value))).metadata.page_text == ("Regatta på Velmouth",)


@pytest.mark.parametrize(
    ("comment", "is_kept"),
    [
        ("Harbour regatta at Velmouth", True),
        ("Day 2: the harbour; then lunch", True),
        ("港の祭り", True),
        ("CREATOR: gd-jpeg v1.0 (using IJG JPEG v62), quality = 90", False),
        ("File written by Adobe Photoshop 4.0", False),
        ("Lavc57.107.100", False),
        ("filter: 0; fileterIntensity: 0.0; filterMask: 0; module: photo", False),
        ("a5cb01550dbb9a6bf732f87e413f6e23", False),
        ("\1\2 data", False),
    ],
)
def test_a_jpeg_comment_is_text_unless_a_program_wrote_it(comment, is_kept, make):
    assert read_image(make.encoded(comment=comment.encode())).metadata.page_text == (comment,) * is_kept


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({"dc_subject": ["Tarvik"]}, ("Tarvik",)),
        ({"dc_subject": []}, ()),
        ({"xmp_Rating": "3"}, ("Quillon", "Tarvik")),
        ({"dc_subject": ["darktable", "changed", "jpg"], "lr_hierarchicalSubject": ["darktable|changed"]}, ("jpg",)),
    ],
)
def test_a_sidecars_keywords_replace_the_photos(lists, expected, make, tree):
    jpeg = make.with_iptc(make.encoded(xmp=make.xmp(dc_subject=["Quillon"])), (25, b"Tarvik"))
    root = tree(files={"a.jpg": jpeg, "a.jpg.xmp": make.xmp(**lists)})
    assert read_photo(photo_file(root / "a.jpg")).metadata.keywords == expected


@pytest.mark.parametrize(("own", "raws", "expected"), [(0, 4, 4), (2, 4, 2), (0, 0, 0), (0, -1, -1)])
def test_an_unrated_jpeg_has_the_stars_of_its_raw_file(own, raws, expected, make, tree):
    jpeg = make.encoded(exif=make.exif("2020:01:02 03:04:05", Rating=own))
    root = tree(files={"a.jpg": jpeg, "a.dng": make.dng(), "a.dng.xmp": make.xmp(xmp_Rating=str(raws))})
    assert read_photo(photo_file(root / "a.jpg")).metadata.rating == expected
