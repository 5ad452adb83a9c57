"""Decoding a picture at reduced size, with Pillow and its plugins or with LibRaw."""

import ctypes
import importlib
import io
import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from PIL import Image, ImageFile, _imaging
from PIL.ExifTags import Base as Tag

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.colour import displayed_size, to_display
from fwt_search.photos.containers import split
from fwt_search.photos.containers.jpeg import END_MARKER
from fwt_search.photos.containers.parts import Parts, contents
from fwt_search.photos.containers.progressive import without_detail

_PILLOW_PLUGINS = {name.upper(): name for name in ("Jpeg", "Png", "WebP", "Gif", "Bmp", "Tiff", "Avif")}
_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's code → EXIF's.
_MAX_MISSING_SHARE = 0.25
_LARGE_PIXELS = 40_000_000
_one_large_picture = threading.Lock()


class Picture:
    """A picture that Pillow can decode."""

    def __init__(self, data: bytes, parts: Parts, orientation: int) -> None:
        self._data, self._parts = data, parts
        # These containers have a rotation of their own, which overrules EXIF. Pillow leaves AVIF's to us.
        self.orientation = 1 if parts.format in ("HEIF", "JXL") else orientation
        if (stored := parts.size) is None:
            image = self._open(self._stream())
            stored = image.size
            if parts.format == "AVIF":
                self.orientation = image.getexif().get(Tag.Orientation, 1)
        self.size = displayed_size(stored, self.orientation)

    def decode(self, size: int) -> Image.Image:
        is_eighth = self._parts.format == "JPEG" and min(self.size) >= 8 * size
        image = self._open(without_detail(self._stream()) if is_eighth else self._stream())
        image.draft(None, (size, size))
        # A progressive JPEG is held whole, however small it is decoded.
        with _memory_for(self.size if image.info.get("progressive") else image.size):
            if self._parts.format == "TIFF":
                # Given its memory, the plugin does not apply Pillow's process-wide limit on pixels.
                image.im = Image.new(image.mode, image.size, None).im
            image.load()
            if self._parts.format == "JPEG":
                self._check_whole(image)
            decoded = to_display(image, size, self.orientation, self._parts.icc or image.info.get("icc_profile") or b"")
            # A plain copy lets go of the file's bytes and of the decoder.
            return decoded.copy() if decoded is image else decoded

    def _stream(self) -> bytes:
        return b"".join(contents(self._parts.stream, self._data))

    def _open(self, stream: bytes) -> ImageFile.ImageFile:
        if self._parts.format == "TIFF":
            _silence_tiff_errors()
        image = _plugin(self._parts.format)(io.BytesIO(stream))
        if self._parts.format == "JPEG":
            image.decodermaxblock = len(stream)  # One call into libjpeg, rather than a wait for the GIL every 64 KB.
        return image

    def _check_whole(self, image: Image.Image) -> None:
        """A JPEG may lack its end marker, or a little more. libjpeg paints what is missing in one flat grey."""
        if self._data.rfind(END_MARKER, _scan_start(self._parts)) < 0:
            rows = np.asarray(image)[int(image.height * (1 - _MAX_MISSING_SHARE)) :]
            if rows.min() >= 127 and rows.max() <= 128:
                raise ValueError("the file is cut short")


class RawPicture:
    """A camera RAW file, shown by its embedded preview where that is large enough."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._rawpy = _optional("rawpy", "camera RAW needs a decoder: pip install rawpy")
        with self._open() as raw:
            sizes = raw.sizes
        self.orientation = _ORIENTATION_OF_FLIP.get(sizes.flip, 1)
        is_cropped = 0 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height
        stored = (sizes.crop_width, sizes.crop_height) if is_cropped else (sizes.width, sizes.height)
        self.size = displayed_size(stored, self.orientation)

    def decode(self, size: int) -> Image.Image:
        with self._open() as raw:
            # The sensor's data is the remedy for any preview that is missing or damaged.
            with suppress(Exception):
                if (preview := self._preview(raw, size)) is not None:
                    return preview
            with _memory_for(self.size):
                pixels = raw.postprocess(half_size=min(self.size) >= 2 * size, use_camera_wb=True)
                return to_display(Image.fromarray(pixels.squeeze()), size, 1, b"")

    def _open(self) -> Any:
        raw = self._rawpy.RawPy()
        raw.open_buffer(io.BytesIO(self._data))
        return raw

    def _preview(self, raw: Any, size: int) -> Image.Image | None:
        thumbnail = raw.extract_thumb()
        if thumbnail.format == self._rawpy.ThumbFormat.JPEG:
            preview = Picture(thumbnail.data, split(thumbnail.data), self.orientation).decode(size)
        else:
            preview = to_display(Image.fromarray(thumbnail.data), size, self.orientation, b"")
        lies_right = (preview.width > preview.height) == (self.size[0] > self.size[1])
        return preview if lies_right and min(preview.size) >= min(size, *self.size) else None


def _scan_start(parts: Parts) -> int:
    scan = parts.picture[-1]
    return scan.start if isinstance(scan, slice) else 0


def _memory_for(size: tuple[int, int]) -> AbstractContextManager[object]:
    """Large pictures take turns, so that memory does not grow with the number of threads."""
    return _one_large_picture if size[0] * size[1] > _LARGE_PIXELS else nullcontext()


@cache
def _silence_tiff_errors() -> None:
    """Pillow's plugin and libtiff print the errors that are raised as well. A program's own log still gets Pillow's."""
    logging.getLogger("PIL.TiffImagePlugin").addHandler(logging.NullHandler())
    # Pillow for Windows has libtiff built in, where its functions cannot be reached.
    with suppress(AttributeError):
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def _plugin(format: str) -> Callable[..., ImageFile.ImageFile]:
    """The plugin's class itself: `Image.open` would apply a process-wide limit that refuses 200 MP photos."""
    plugin: Callable[..., ImageFile.ImageFile]
    if format == "HEIF":
        plugin = _optional("pillow_heif", "HEIC needs a decoder: pip install pillow-heif").HeifImageFile
    elif format == "JXL":
        if format not in Image.OPEN:
            _optional("pillow_jxl", "JPEG XL needs a decoder: pip install pillow-jxl-plugin")
        plugin = Image.OPEN[format][0]
    else:
        name = _PILLOW_PLUGINS[format]
        plugin = getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    return plugin


def _optional(module: str, advice: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnreadablePhotoError(advice, retry=True) from error
