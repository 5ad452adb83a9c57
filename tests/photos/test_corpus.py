"""Files from real cameras and editors, against what ExifTool reads in them."""

import importlib.util
import json

import pytest

from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import Walk, photo_file, walk

BOILERPLATE = {"OLYMPUS DIGITAL CAMERA", "Lavc57.107.100"}
# The list unites a photo's keywords with its sidecar's, takes no date as a last resort, and leaves Takeout's in UTC.
OTHERWISE = {
    "pigallery2/sidecar/20240121_102400.JPG": {"keywords": ["Travel"], "hierarchical": ["Travel"]},
    "pigallery2/sidecar/metadata_v2.jpg": {"keywords": ["first", "second"], "hierarchical": []},
    "exif-samples/Crémieux11.tiff": {"taken": "2012-01-09T22:52:11"},
    "exif-samples/HMD_Nokia_8.3_5G.heif": {"taken": "2022-02-03T14:44:07"},
    "libmphoto/motion_photo.jpeg": {"taken": "2019-03-26T15:00:10"},
    "pillow/tiff_16bit_RGB.tiff": {"taken": "2017-08-21T00:00:00"},
    "rawpy/RAW_KODAK_DC50_é.KDC": {"taken": "1997-04-23T08:00:47"},
}
DECODERS = {"rawpy": (".dng", ".kdc"), "pillow_heif": (".heic", ".heif", ".hif")}


@pytest.mark.filterwarnings("error")
def test_every_file_is_read_as_expected(shared_data, subtests):
    root = shared_data / "formats"
    lines = (root / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    expectations = {str(root / entry["path"]): entry for entry in map(json.loads, lines)}
    for entry in expectations.values():
        entry |= OTHERWISE.get(entry["path"], {})
        if entry["path"].startswith("takeout-namings") and entry["lat"]:  # All in Paris, in summer time.
            entry["taken"] = entry["taken"].replace("T06", "T08")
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
