"""The JSON sidecars of Google Takeout."""

import json
from dataclasses import replace
from typing import Any

from fwt_search.photos.dates import Date, Kind, unix_date
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.problems import reported
from fwt_search.photos.tags import values

Position = tuple[float, float] | tuple[None, None]

_SAME_PLACE_DEGREES = 0.001
_UPLOAD_SECONDS = 60


def parse_takeout(text: str, source: str, problems: list[str], beneath: values.Tags) -> values.Tags:
    """Laid over what the photo says. Other programs' JSON adds nothing. Raises ValueError if it is not JSON."""
    document = json.loads(text, strict=False)
    dates: tuple[Date, ...] = ()
    with reported(f"{source}: photoTakenTime", problems):
        dates = _dates(document)
    shown, uploaded = (_position(document, key, source, problems) for key in ("geoData", "geoDataExif"))
    own = beneath.metadata
    # Google shows the photo's own position, rounded, unless the user has moved it.
    is_moved = not any(values.is_near(shown, place, _SAME_PLACE_DEGREES) for place in (uploaded, (own.lat, own.lon)))
    choices = [shown] * is_moved + [(own.lat, own.lon), shown, uploaded]
    lat, lon = next((place for place in choices if place[0] is not None), (None, None))
    people = _get(document, "people")
    names = [_get(person, "name") for person in people] if isinstance(people, list) else []
    description = _get(document, "description")
    metadata = Metadata(
        lat=lat,
        lon=lon,
        people=values.distinct(name for name in names if isinstance(name, str)),
        caption=values.prose([description]) if isinstance(description, str) else None,
        favorite=_is_set(document, "favorited") or None,
    )
    return replace(values.united(values.Tags(metadata, dates), beneath), trashed=_is_set(document, "trashed"))


def _dates(document: Any) -> tuple[Date, ...]:
    taken, uploaded = (float(_get(document, key, "timestamp") or 0) for key in ("photoTakenTime", "creationTime"))
    # For a photo without a date, Google gives the time of the upload.
    kind = Kind.UPLOADED if abs(taken - uploaded) <= _UPLOAD_SECONDS else Kind.TAKEOUT
    return (unix_date(taken, kind, "Google Takeout"),) if taken else ()


def _position(document: Any, key: str, source: str, problems: list[str]) -> Position:
    with reported(f"{source}: {key}", problems):
        lat, lon = (_get(document, key, axis) for axis in ("latitude", "longitude"))
        if lat is not None and lon is not None:
            return values.position(float(lat), float(lon))
    return None, None


def _is_set(document: Any, flag: str) -> bool:
    return str(_get(document, flag)).lower() == "true"


def _get(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
