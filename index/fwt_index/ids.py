"""The ids by which programs know photos. A host chooses those of its own photos, and a file's is `fwt:` and a number.

The catalog holds a host's id as a key, whose first letter keeps 7 apart from "7".
"""

import re

PhotoId = str | int

_FILE_PREFIX = "fwt:"
_FILE_ID = re.compile(f"{_FILE_PREFIX}([1-9][0-9]{{0,9}})")

ID_AS_TEXT = f"coalesce(photos.key[2:], '{_FILE_PREFIX}' || photos.id)"
"""`str(photo_id(...))` in SQL."""


def key_of(host_id: PhotoId) -> str:
    return f"i{host_id:d}" if isinstance(host_id, int) else "s" + host_id


def host_id_of(key: str) -> PhotoId:
    return int(key[1:]) if key[0] == "i" else key[1:]


def photo_id(number: int | None, key: str | None) -> PhotoId:
    return f"{_FILE_PREFIX}{number}" if key is None else host_id_of(key)


def file_number(given: PhotoId) -> int | None:
    """The catalog's number in the id of a file, or None for any other id."""
    match = _FILE_ID.fullmatch(given) if isinstance(given, str) else None
    return int(match[1]) if match else None
