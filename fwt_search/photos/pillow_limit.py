"""Opening a picture under our limit on pixels. Pillow's refuses 200 MP photos, and is the whole process's to set."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

from fwt_search.photos.limits import check_size

_is_ours = ContextVar("is_ours", default=False)
_pillows_check = Image._decompression_bomb_check


def _check(size: tuple[int, int], **options: Any) -> None:
    if _is_ours.get():
        check_size(size)
    else:
        _pillows_check(size, **options)


# Its plugins call this as they read a header, and take no limit of their own. Other callers notice no change.
Image._decompression_bomb_check = _check


@contextmanager
def own_pixel_limit() -> Iterator[None]:
    token = _is_ours.set(True)
    try:
        yield
    finally:
        _is_ours.reset(token)
