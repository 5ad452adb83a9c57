"""Files from real cameras and editors, against what ExifTool reads in them."""

import importlib.util

import pytest
from corpus import expected_in

from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import Walk, photo_file, walk

BOILERPLATE = {"OLYMPUS DIGITAL CAMERA", "Lavc57.107.100"}
DECODERS = {"rawpy": (".dng", ".kdc"), "pillow_heif": (".heic", ".heif", ".hif")}


@pytest.mark.filterwarnings("error")
def test_every_file_is_read_as_expected(shared_data, subtests):
    root = shared_data / "formats"
    expectations = expected_in(root)
    files = list(walk(str(root), Walk()))
    assert {file.path for file in files} == set(expectations)
    missing = [
        suffix for name, suffixes in DECODERS.items() if not importlib.util.find_spec(name) for suffix in suffixes
    ]
    for file in files:
        if not file.path.lower().endswith((".jxl", *missing)):
            with subtests.test(expectations[file.path]["path"]):
                check(read_photo(file), expectations[file.path], is_raw=file.path.lower().endswith(DECODERS["rawpy"]))


def check(photo, expected, is_raw):
    found = photo.metadata
    assert photo.problems == ()
    assert (found.width, found.height) == pytest.approx((expected["width"], expected["height"]), rel=0.02 * is_raw)
    assert set(found.keywords) == set(expected["keywords"])
    assert set(found.hierarchical) == set(expected.get("hierarchical") or ())
    assert found.title == expected["title"]
    assert found.caption == (None if expected["caption"] in BOILERPLATE else expected["caption"])
    assert (found.taken and found.taken.isoformat()) == expected["taken"]
    assert (found.lat, found.lon) == pytest.approx((expected["lat"], expected["lon"]), abs=1e-5)
    image = photo.decode(224)
    assert min(image.size) >= min(224, found.width, found.height)
    assert image.width / image.height == pytest.approx(found.width / found.height, rel=0.02)


def test_raw_is_shown_by_its_preview(shared_data):
    pytest.importorskip("rawpy")
    photo = read_photo(photo_file(shared_data / "formats" / "magick-net" / "DSC8695.dng"))
    assert photo.decode(50).size == (75, 50)  # Only a JPEG is decoded at an eighth.
