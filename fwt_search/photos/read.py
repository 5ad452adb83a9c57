"""Reading one photo."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash
from PIL import Image, ImageOps

from fwt_search.errors import UnreadablePhotoError
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.walk import PhotoFile


@dataclass(frozen=True)
class Photo:
    fingerprint: bytes
    metadata: Metadata
    problems: tuple[str, ...]
    _data: bytes

    def decode(self, size: int) -> Image.Image:
        try:
            image = Image.open(io.BytesIO(self._data))
            image.draft("RGB", (size, size))
            return ImageOps.exif_transpose(image).convert("RGB")
        except Exception as error:
            raise UnreadablePhotoError(str(error)) from error


def read_photo(file: PhotoFile) -> Photo:
    try:
        return read_image(Path(file.path).read_bytes())
    except OSError as error:
        raise UnreadablePhotoError(str(error), retry=True) from error


def read_image(source: bytes | BinaryIO | Image.Image | np.ndarray[Any, Any]) -> Photo:
    if isinstance(source, np.ndarray):
        source = Image.fromarray(source)
    if isinstance(source, Image.Image):
        source.save(buffer := io.BytesIO(), "PNG")
        source = buffer.getvalue()
    data = source if isinstance(source, bytes) else source.read()
    try:
        size = Image.open(io.BytesIO(data)).size
    except Exception as error:
        raise UnreadablePhotoError("not an image") from error
    return Photo(xxhash.xxh3_128_digest(data), Metadata(*size), (), data)
