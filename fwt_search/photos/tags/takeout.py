"""The JSON sidecars of Google Takeout."""

import json
from datetime import datetime, timedelta
from typing import Any

from fwt_search.photos.metadata import Metadata
from fwt_search.photos.problems import reported
from fwt_search.photos.tags import values

_EPOCH = datetime(1970, 1, 1)


def parse_takeout(text: str, source: str, problems: list[str]) -> Metadata:
    """Other programs' JSON gives nothing. The time is UTC: Takeout has no zone. Raises ValueError if not JSON."""
    document = json.loads(text, strict=False)
    taken, places = None, []
    with reported(f"{source}: photoTakenTime", problems):
        if seconds := float(_get(document, "photoTakenTime", "timestamp") or 0):
            taken = _EPOCH + timedelta(seconds=int(seconds))
    for key in ("geoData", "geoDataExif"):
        with reported(f"{source}: {key}", problems):
            lat, lon = (_get(document, key, axis) for axis in ("latitude", "longitude"))
            if lat is not None and lon is not None:
                places.append(values.position(float(lat), float(lon)))
    found = next((place for place in places if place[0] is not None), (None, None))
    people = _get(document, "people")
    names = [_get(person, "name") for person in people] if isinstance(people, list) else []
    description = _get(document, "description")
    return Metadata(
        taken=taken,
        lat=found[0],
        lon=found[1],
        people=values.distinct(name for name in names if isinstance(name, str)),
        caption=values.prose([description]) if isinstance(description, str) else None,
        favorite=_get(document, "favorited") is True or None,
    )


def _get(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
