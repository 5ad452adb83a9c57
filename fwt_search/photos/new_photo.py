"""What a host application hands over for one photo."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast

from fwt_index.ids import PhotoId
from fwt_search.base.arguments import checked_path, require
from fwt_search.base.errors import ArgumentTypeError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath, absolute

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

    from fwt_search.photos.read import Photo

ImageSource: TypeAlias = "AnyPath | bytes | bytearray | memoryview | IO[bytes] | Image | NDArray[Any]"


@dataclass(frozen=True)
class NewPhoto:
    """The arguments of `Library.add`, as one item for `Library.add_many`."""

    id: PhotoId
    image: ImageSource = field(repr=False)
    text: str | None = None
    keywords: str | Iterable[str] | None = None
    taken: date | str | None = None


def read_source(image: ImageSource) -> Photo:
    from numpy import ndarray
    from PIL.Image import Image

    from fwt_search.photos.read import read_image

    if isinstance(image, str | os.PathLike):
        return _read_file(absolute(checked_path(image, "an image")))
    if isinstance(image, io.TextIOBase) or getattr(image, "closed", False):
        raise ArgumentTypeError("an image's file must be open for reading bytes, with mode 'rb'")
    if not hasattr(image, "read"):
        kinds = bytes | bytearray | memoryview | Image | ndarray
        require(image, kinds, "an image is a path, bytes, an open file, a PIL image or an array")
    return read_image(cast(Any, image))


def _read_file(path: str) -> Photo:
    """With its sidecars."""
    from fwt_search.photos.read import read_photo
    from fwt_search.photos.walk import photo_file

    try:
        if not os.path.isfile(path):  # Opening a pipe would block.
            raise UnreadablePhotoError("there is no such file")
        return read_photo(photo_file(path))
    except UnreadablePhotoError as error:
        raise UnreadablePhotoError(f"{path}: {error}", retry=error.retry) from error
