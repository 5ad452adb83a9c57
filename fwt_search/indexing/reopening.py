"""Getting at the pixels of a stored picture again, without a survey of the folders."""

from collections.abc import Iterable
from contextlib import suppress

from fwt_index.records import StoredPhoto
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.indexing.jobs import Opened
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import PhotoFile


def reopened(copies: Iterable[StoredPhoto], fingerprint: bytes) -> Opened | None:
    """The job for the first of these photos whose file still holds the picture."""
    for stored in copies:
        with suppress(UnreadablePhotoError):
            if (path := stored.record.path) and (photo := read_photo(PhotoFile(path, 0, 0))).fingerprint == fingerprint:
                return Opened(stored.record, photo, stored.doc)
    return None
