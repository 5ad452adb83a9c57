"""The writing in one frame of a photo, read at a size that bounds the time and the memory."""

from collections.abc import Callable
from math import ceil

from PIL import Image

from fwt_index.records import WrittenLine
from fwt_search.base.parallel import Budget
from fwt_search.ocr.choosing import ChosenFrame
from fwt_search.ocr.engine import SEARCHED_PIXELS, Engine
from fwt_search.ocr.reader import may_have_writing, read_picture
from fwt_search.photos.read import Photo

READ_PIXELS = 12_000_000
"""Of a picture of ordinary shape. A long one has so many for each stretch of two widths."""
MOST_READ_PIXELS = 48_000_000

_MEMORY = Budget(2 * 2**30)
_BYTES_A_SEARCHED_PIXEL = 180
_BYTES_A_PIXEL = 12


def read_frame(engine: Engine, photo: Photo, frame: ChosenFrame, check: Callable[[], None]) -> tuple[WrittenLine, ...]:
    """`check` may raise CancelledError between two lines."""
    short, long = sorted((photo.metadata.width, photo.metadata.height))
    most = min(READ_PIXELS * max(1, long / short / 2), MOST_READ_PIXELS)
    pixels, position = min(short * long, most), frame.position
    with _MEMORY.room(int(pixels * _BYTES_A_PIXEL + min(4 * pixels, SEARCHED_PIXELS) * _BYTES_A_SEARCHED_PIXEL)):
        picture = _within(photo.decode(ceil((most * short / long) ** 0.5), position), most)
        lines = read_picture(engine, picture, check) if frame.is_sure or may_have_writing(engine, picture) else []
    found = []
    for line in lines:
        corners = (line.corners.astype(float) / picture.size).clip(0, 1).round(4)
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        box = left, top, right, bottom
        found.append(WrittenLine(line.text, box, round(line.confidence, 3), position.time, position.page))
    return tuple(found)


def _within(picture: Image.Image, most: float) -> Image.Image:
    if (scale := (most / (picture.width * picture.height)) ** 0.5) >= 1:
        return picture
    return picture.resize((ceil(picture.width * scale), ceil(picture.height * scale)), Image.Resampling.HAMMING)
