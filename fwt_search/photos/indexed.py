"""Opening the file of a photo that a library has."""

import os

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.read import Photo, read_photo
from fwt_search.photos.walk import PhotoFile


def indexed_photo(path: str, fingerprint: bytes) -> Photo:
    """Raises UnreadablePhotoError unless the file still holds that picture, since another would get its words."""
    if not os.path.isfile(path):
        raise UnreadablePhotoError("the file is not there: connect its drive, or run `fwt-search index` if it moved")
    photo = read_photo(PhotoFile(path, size=0, mtime_ns=0))
    if photo.fingerprint != fingerprint:
        raise UnreadablePhotoError("the photo has changed since it was indexed: run `fwt-search index`")
    return photo
