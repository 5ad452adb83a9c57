"""What a video's container says of it, under the names that FFmpeg gives the fields."""

import re
from dataclasses import replace
from datetime import timedelta

from fwt_search.photos.dates import Date, Kind, parse_date
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values
from fwt_search.photos.video.messages import Header

_APPLE = "com.apple.quicktime."
_ISO_6709 = re.compile(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?![\d.])")
_OFFSET = re.compile(r"([-+])([01]\d):?([0-5]\d)")
# AVCHD cameras write their clock into the H.264 stream: a zone, then decimal digits under the tags 0x18 and 0x19.
_AVCHD_CLOCK = re.compile(rb"MDPM.(?:.{5}){0,8}?\x18.(...)\x19(....)", re.DOTALL)


def parse_header(header: Header, start: bytes) -> values.Tags:
    """`start` is the beginning of the file."""

    def texts(*names: str) -> list[str]:
        return [values.field_text(header.tags[x].encode(errors="surrogateescape")) for x in names if x in header.tags]

    places = filter(None, map(_ISO_6709.match, texts(f"{_APPLE}location.iso6709", "location", "location-eng")))
    lat, lon = next((values.position(float(x[1]), float(x[2])) for x in places), (None, None))
    make = values.first(texts(f"{_APPLE}make", "com.android.manufacturer", "make"))
    model = values.first(texts(f"{_APPLE}model", "com.android.model", "model"))
    caption = values.prose(texts(f"{_APPLE}description", "description", "synopsis"))
    keywords = (word for text in texts(f"{_APPLE}keywords", "keywords") for word in re.split("[,;]", text))
    metadata = Metadata(
        lat=lat,
        lon=lon,
        keywords=values.distinct(keywords),
        title=values.prose(texts(f"{_APPLE}title", f"{_APPLE}displayname", "title")),
        caption=caption,
        page_text=tuple(x for x in values.comments(texts(f"{_APPLE}comment", "comment")) if x != caption),
        creator=values.first(texts(f"{_APPLE}author", "artist", "author")),
        copyright=values.first(texts(f"{_APPLE}copyright", "copyright")),
        camera=values.camera(make, model),
    )
    clock = _AVCHD_CLOCK.search(start.replace(b"\0\0\3", b"\0\0")) if header.format == "mpegts" else None
    stated = [
        *_dates(texts(f"{_APPLE}creationdate"), Kind.ORIGINAL, "QuickTime CreationDate"),
        *_dates(
            [f"{clock[1].hex()}{clock[2][:1].hex()} {clock[2][1:].hex()}"] if clock else [], Kind.ORIGINAL, "AVCHD"
        ),
        *_dates(texts("date_recorded", "date"), Kind.ORIGINAL, "video date"),
    ]
    # Only AVI keeps this in local time.
    created = parse_date(texts("creation_time"), Kind.RECORDED, "video creation time")
    offset = next(filter(None, map(_OFFSET.fullmatch, texts("com.samsung.android.utc_offset"))), None)
    if offset:
        shift = int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        created = tuple(replace(x, moment=x.moment + shift) for x in created if 1971 < x.moment.year < 9999)
    created = tuple(replace(x, is_utc=not offset and header.format != "avi") for x in created)
    # A bare year or day says less than the time of the recording, unless it is another.
    days = [x.moment.date().isoformat() for x in created]
    stated = [x for x in stated if x.precision == "time" or not any(day.startswith(_period(x)) for day in days)]
    return values.Tags(metadata, (*stated, *created))


def _dates(texts: list[str], kind: Kind, source: str) -> list[Date]:
    """A time with an offset is local already."""
    return [replace(x, is_utc=text.strip().endswith("Z")) for text in texts for x in parse_date([text], kind, source)]


def _period(date: Date) -> str:
    return date.moment.isoformat()[: {"year": 4, "month": 7, "day": 10}[date.precision]]
