"""What a host application hands over for one photo."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast

from fwt_index.ids import PhotoId
from fwt_search.base.arguments import require
from fwt_search.base.errors import ArgumentTypeError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

    from fwt_search.photos.read import Photo

ImageSource: TypeAlias = "bytes | bytearray | memoryview | IO[bytes] | Image | NDArray[Any]"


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

    if isinstance(image, io.TextIOBase) or getattr(image, "closed", False):
        raise ArgumentTypeError("an image's file must be open for reading bytes, with mode 'rb'")
    if not hasattr(image, "read"):
        kinds = bytes | bytearray | memoryview | Image | ndarray
        require(image, kinds, "an image is bytes, an open file, a PIL image or an array")
    return read_image(cast(Any, image))
