"""A small JPEG of a photo."""

import io
from math import ceil

from PIL import Image

from fwt_index.records import WHOLE, Position
from fwt_search.photos.read import Photo

THUMBNAIL_SIZE = 256


def thumbnail(
    photo: Photo, size: int = THUMBNAIL_SIZE, decoded: Image.Image | None = None, position: Position = WHOLE
) -> bytes:
    """Upright, in sRGB, without metadata, and no more than `size` on its longer side. Raises UnreadablePhotoError.

    `decoded` is what `photo.decode` gave earlier. It saves decoding again if it is large enough.
    """
    left, top, right, bottom = position.tile or (0, 0, 1, 1)
    shorter, longer = sorted((photo.metadata.width * (right - left), photo.metadata.height * (bottom - top)))
    is_enough = decoded is not None and max(decoded.size) >= min(size, longer)
    image = decoded.copy() if decoded and is_enough else photo.decode(ceil(size * shorter / longer), position)
    image.thumbnail((size, size), Image.Resampling.HAMMING)
    image.info.clear()
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
