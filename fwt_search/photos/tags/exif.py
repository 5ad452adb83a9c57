"""EXIF, with the tags that Windows Explorer adds."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.dates import Date, Kind, parse_date
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values


def parse_exif(directories: Sequence[Directory], gps: Directory | None) -> values.Tags:
    def texts(tag: int) -> list[str]:
        return _texts(directories, tag)

    def windows(tag: int) -> list[str]:
        found = (directory.raw(tag) for directory in directories if tag in directory)
        return [value.decode("utf-16-le", "ignore").partition("\0")[0] for value in found]

    def numbers(tag: int) -> list[float]:
        return [number for directory in directories if tag in directory for number in directory.numbers(tag)]

    make, model = values.first(texts(Tag.Make)), values.first(texts(Tag.Model))
    camera = values.camera(make, model)
    descriptions = [text for text in texts(Tag.ImageDescription) if text.strip() not in (make, model, camera)]
    lat, lon = position(gps) if gps else (None, None)
    metadata = Metadata(
        lat=lat,
        lon=lon,
        keywords=values.distinct(word for text in windows(Tag.XPKeywords) for word in text.split(";")),
        title=values.prose(windows(Tag.XPTitle)),
        caption=values.prose(descriptions + windows(Tag.XPComment)),
        headline=values.prose(windows(Tag.XPSubject)),
        page_text=values.comments([user_comment(directories)]),
        creator=values.first(texts(Tag.Artist) + windows(Tag.XPAuthor)),
        copyright=values.first(texts(Tag.Copyright)),
        camera=camera,
        rating=values.stars(numbers(Tag.Rating)),
    )
    orientation = values.orientation(numbers(Tag.Orientation))
    dates = (
        *parse_date(texts(Tag.DateTimeOriginal), Kind.ORIGINAL, "EXIF DateTimeOriginal"),
        *parse_date(texts(Tag.DateTimeDigitized), Kind.DIGITIZED, "EXIF CreateDate"),
        *parse_date(texts(Tag.DateTime), Kind.MODIFIED, "EXIF ModifyDate"),
        *(_gps_date(gps) if gps else ()),
    )
    return values.Tags(metadata, dates, orientation)


def capture_time(directories: Sequence[Directory]) -> datetime | None:
    return next((x.moment for x in parse_date(_texts(directories, Tag.DateTimeOriginal), Kind.ORIGINAL, "")), None)


def subsecond(directories: Sequence[Directory]) -> str:
    """The decimals of the capture time, if they are known. Some programs write zeros for none."""
    return "".join(_texts(directories, Tag.SubsecTimeOriginal)[:1]).strip().rstrip("0")


def user_comment(directories: Sequence[Directory]) -> str:
    """Its first eight bytes name its encoding."""
    directory = next((x for x in directories if Tag.UserComment in x), None)
    if directory is None:
        return ""
    value = directory.raw(Tag.UserComment)
    name, text = value[:8].rstrip(b"\0 ").upper(), value[8:]
    if name == b"UNICODE":
        # Writers disagree on the byte order. A mark or the zeros of Latin letters show it; else it is the file's.
        letters = text.rstrip(b"\0")
        lead = letters[::2].count(0) - letters[1::2].count(0) or (1 if directory.is_big_endian else -1)
        encoding = "utf-16" if text[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-16-be" if lead > 0 else "utf-16-le"
        return text.decode(encoding, "ignore").rstrip("\0 ")
    if name == b"JIS":
        return text.decode("iso2022_jp" if b"\x1b" in text else "cp932", "replace").rstrip("\0 ")
    return values.field_text((text if name in (b"ASCII", b"") else value).rstrip(b"\0 "))


def _gps_date(gps: Directory) -> list[Date]:
    clock = gps.numbers(GPS.GPSTimeStamp)
    time = " {:02}:{:02}:{:02}".format(*map(int, clock)) if len(clock) == 3 and all(0 <= x < 60 for x in clock) else ""
    found = parse_date((day + time for day in _texts([gps], GPS.GPSDateStamp)), Kind.GPS, "GPS")
    return [replace(date, is_utc=True) for date in found]


def _texts(directories: Sequence[Directory], tag: int) -> list[str]:
    # Cameras leave rubbish after the terminator.
    return [values.field_text(found.raw(tag).partition(b"\0")[0]) for found in directories if tag in found]


def position(gps: Directory) -> tuple[float, float] | tuple[None, None]:
    return values.position(
        values.degrees(gps.numbers(GPS.GPSLatitude), gps.raw(GPS.GPSLatitudeRef)[:1].decode("latin-1")),
        values.degrees(gps.numbers(GPS.GPSLongitude), gps.raw(GPS.GPSLongitudeRef)[:1].decode("latin-1")),
    )
