import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from fwt_index.records import taken_text
from fwt_search.photos.dates import Kind, parse_date
from fwt_search.photos.name_dates import date_in_name
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import photo_file

SEATTLE = {1: "N", 2: (47, 36, 0), 3: "W", 4: (122, 20, 0)}
STAMP = {7: (5, 0, 0), 29: "2023:01:01"}


def text_of(dates):
    return next((taken_text(date.moment, date.precision) for date in dates), None)


def exif(original=None, digitized=None, modified=None, gps=None):
    tags = Image.Exif()
    tags.get_ifd(0x8769).update({tag: x for tag, x in {0x9003: original, 0x9004: digitized}.items() if x})
    tags.update({0x132: modified} if modified else {})
    tags.get_ifd(0x8825).update(gps or {})
    return tags


def takeout(taken, uploaded="2024-01-01 10:00", **more):
    stamps = [
        {"timestamp": str(int(datetime.fromisoformat(x).replace(tzinfo=UTC).timestamp()))} for x in (taken, uploaded)
    ]
    return json.dumps({"photoTakenTime": stamps[0], "creationTime": stamps[1], **more})


@pytest.fixture
def dated(make, tree):
    def read(content, name="a.jpg", **sidecars):
        root = tree(files={name: content} | {f"{name}.{kind}": text for kind, text in sidecars.items()})
        found = read_photo(photo_file(root / name)).metadata
        return found.taken and f"{taken_text(found.taken, found.taken_precision)}, {found.taken_from}"

    return read


@given(
    st.datetimes(datetime(1000, 1, 1)).map(lambda time: time.replace(microsecond=0)),
    st.sampled_from(["%Y:%m:%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S.25", "%Y%m%d %H%M%S"]),
    st.sampled_from(["", "Z", "+02:00", "-07:00", "-0700"]),
)
def test_times_stay_local_in_every_spelling(time, spelling, zone):
    assert parse_date([time.strftime(spelling) + zone], Kind.ORIGINAL, "")[0].moment == time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1975", "1975"),
        ("1987:00:00 00:00:00", "1987"),
        ("19870600", "1987-06"),
        ("1975-06", "1975-06"),
        ("1975:06:07   :  :  ", "1975-06-07"),
        ("2017:08:21 15:08:70", "2017-08-21"),
        ("1975-06-07T08:09-05:00", "1975-06-07 08:09:00"),
        ("2013:05:06 24:10:00", "2013-05-06 00:10:00"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("2020:02:30 10:00:00", None),
        ("1696574331", None),
    ],
)
def test_partial_and_invalid_dates(text, expected):
    assert text_of(parse_date([text], Kind.ORIGINAL, "")) == expected


NAMES = {
    "2019-07-14 18:02:11": [
        "WhatsApp Image 2019-07-14 at 18.02.11 (1)",
        "signal-2019-07-14-180211",
        "signal-2019-07-14-18-02-11-123",
        "Screenshot_20190714-180211_Chrome",
        "Screenshot 2019-07-14 at 6.02.11\u202fPM",
        "Bildschirmfoto 2019-07-14 um 18.02.11",
        "Captura de pantalla 2019-07-14 a las 18.02.11",
        "photo_2019-07-14_18-02-11",
        "IMG20190714180211",
        "PXL_20190714_180211139.MP",
        "FB_IMG_1563127331000",
    ],
    "2019-07-14": [
        "IMG-20190714-WA0003",
        "2019.07.14 Zoo",
        "20190714_0003",
        "14-07-2019",
        "07-14-2019",
        "2019-07-14-12",
    ],
    "1956-03-02": ["Wedding 1956-03-02"],
    None: [
        "000020190714",
        "DSC_2019",
        "20191399",
        "20990101",
        "01-02-2019",
        "2019-07-00",
        "20190714-1802-4b11-8a6f-0123456789ab",
        "3fa9c20190714e0b77d1",
        "2019071412_o",
    ],
}


@pytest.mark.parametrize(("name", "expected"), [(name, date) for date, names in NAMES.items() for name in names])
def test_dates_in_names(name, expected):
    assert text_of(date_in_name(f"{name}.jpg")) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (exif("1970:01:01 01:00:00", "2016:05:03 10:00:00"), "2016-05-03 10:00:00, EXIF CreateDate"),
        (exif(None, "2002:12:08 12:00:00", "2016:05:03 10:00:00"), "2016-05-03 10:00:00, EXIF ModifyDate"),
        (exif("1987:00:00 00:00:00", "2021:02:06 15:00:00"), "1987, EXIF DateTimeOriginal"),
        (exif("2000:01:01 00:00:00", "1969:12:31 16:00:00", "1904:01:01 00:00:00"), None),
        (exif(gps=SEATTLE | STAMP), "2022-12-31 21:00:00, GPS"),
        (exif(gps=STAMP), "2023-01-01 05:00:00, GPS (UTC)"),
        (exif(modified="2024:06:01 10:00:00", gps=SEATTLE | STAMP), "2022-12-31 21:00:00, GPS"),
        (exif(modified="2022:12:31 21:04:00", gps=STAMP), "2022-12-31 21:04:00, EXIF ModifyDate"),
    ],
)
def test_placeholders_and_last_resorts(tags, expected, make, dated):
    assert dated(make.encoded(exif=tags)) == expected


def test_a_name_comes_after_the_capture_time_and_before_the_last_edit(make, dated):
    name, time = "IMG-20190714-WA0003.jpg", "2016:05:03 10:00:00"
    assert dated(make.encoded(exif=exif(time)), name) == "2016-05-03 10:00:00, EXIF DateTimeOriginal"
    assert dated(make.encoded(exif=exif(modified=time)), name) == "2019-07-14, file name"
    assert dated(make.encoded(exif=exif(gps=SEATTLE)), "PXL_20230101_050000123.jpg") == "2022-12-31 21:00:00, file name"


@pytest.mark.parametrize(
    "text", ["2019:07:14 14:30:00", "Sun, 14 Jul 2019 14:30:00 +0200", "Sun 14 Jul 2019 02:30:00 PM"]
)
def test_a_png_has_its_creation_time(text, make, dated):
    info = PngImagePlugin.PngInfo()
    info.add_text("Creation Time", text)
    assert dated(make.encoded("PNG", pnginfo=info), "a.png") == "2019-07-14 14:30:00, PNG Creation Time"


def test_only_a_sidecars_capture_time_outranks_the_photos(make, dated):
    jpeg = make.encoded(exif=exif("2019:07:14 12:00:00"))
    assert dated(jpeg, xmp=make.xmp(xmp_CreateDate="2024-07-01T10:00:00")).startswith("2019-07-14 12:00:00")
    assert dated(jpeg, xmp=make.xmp(photoshop_DateCreated="1980-01-01")) == "1980-01-01, XMP sidecar"


@pytest.mark.parametrize(
    ("tags", "sidecar", "expected"),
    [
        (exif("2021:02:06 15:00:00"), takeout("1994-08-20 12:00"), "1994-08-20 12:00:00, Google Takeout (UTC)"),
        (exif("2021:02:06 15:00:00"), takeout("2021-02-06 09:15"), "2021-02-06 15:00:00, EXIF DateTimeOriginal"),
        (exif("2021:02:06 15:00:00"), takeout("2024-01-01 10:00"), "2021-02-06 15:00:00, EXIF DateTimeOriginal"),
        (exif("1987", "2021:02:06 15:00:00"), takeout("2021-02-06 14:00"), "1987, EXIF DateTimeOriginal"),
        (exif("2002:12:08 12:00:00"), takeout("2002-12-08 11:00"), None),
        (exif(gps=SEATTLE), takeout("2023-01-01 05:00"), "2022-12-31 21:00:00, Google Takeout"),
        (exif(gps=SEATTLE), takeout("2022-07-01 05:00"), "2022-06-30 22:00:00, Google Takeout"),
    ],
    ids=range(7),
)
def test_takeout_wins_only_with_a_correction(tags, sidecar, expected, make, dated):
    assert dated(make.encoded(exif=tags), json=sidecar) == expected
