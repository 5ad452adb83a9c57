"""EXIF, with the tags that Windows Explorer adds."""

from collections.abc import Sequence
from datetime import datetime

from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from fwt_search.photos.containers.ifd import Directory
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
    lat, lon = _position(gps) if gps else (None, None)
    metadata = Metadata(
        taken=capture_time(directories),
        lat=lat,
        lon=lon,
        keywords=values.distinct(word for text in windows(Tag.XPKeywords) for word in text.split(";")),
        title=values.prose(windows(Tag.XPTitle)),
        caption=values.prose(descriptions + windows(Tag.XPComment)),
        headline=values.prose(windows(Tag.XPSubject)),
        creator=values.first(texts(Tag.Artist) + windows(Tag.XPAuthor)),
        copyright=values.first(texts(Tag.Copyright)),
        camera=camera,
        rating=values.stars(numbers(Tag.Rating)),
    )
    orientation = values.orientation(numbers(Tag.Orientation))
    return values.Tags(metadata, values.moment(texts(Tag.DateTimeDigitized)), orientation)


def capture_time(directories: Sequence[Directory]) -> datetime | None:
    return values.moment(_texts(directories, Tag.DateTimeOriginal))


def _texts(directories: Sequence[Directory], tag: int) -> list[str]:
    # Cameras leave rubbish after the terminator.
    return [values.field_text(found.raw(tag).partition(b"\0")[0]) for found in directories if tag in found]


def _position(gps: Directory) -> tuple[float, float] | tuple[None, None]:
    return values.position(
        values.degrees(gps.numbers(GPS.GPSLatitude), gps.raw(GPS.GPSLatitudeRef)[:1].decode("latin-1")),
        values.degrees(gps.numbers(GPS.GPSLongitude), gps.raw(GPS.GPSLongitudeRef)[:1].decode("latin-1")),
    )
