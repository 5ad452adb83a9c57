"""A small JPEG of a photo."""

import io

from PIL import Image

from fwt_search.photos.read import Photo

THUMBNAIL_SIZE = 256


def thumbnail(photo: Photo, size: int = THUMBNAIL_SIZE, decoded: Image.Image | None = None) -> bytes:
    """Upright, in sRGB, without metadata, and no more than `size` on its longer side. Raises UnreadablePhotoError.

    `decoded` is what `photo.decode` gave earlier. It saves decoding again if it is large enough.
    """
    shorter, longer = sorted((photo.metadata.width, photo.metadata.height))
    is_enough = decoded is not None and max(decoded.size) >= min(size, longer)
    image = decoded.copy() if decoded and is_enough else photo.decode(-(-size * shorter // longer))
    image.thumbnail((size, size), Image.Resampling.HAMMING)
    image.info.clear()
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
