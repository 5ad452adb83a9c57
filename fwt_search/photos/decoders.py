"""Decoding a picture at reduced size, with Pillow and its plugins or with LibRaw."""

import importlib
import io
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from types import ModuleType
from typing import Any

import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag

from fwt_search.errors import UnreadablePhotoError
from fwt_search.photos.colour import displayed_size, to_display
from fwt_search.photos.containers import split
from fwt_search.photos.containers.jpeg import END_MARKER
from fwt_search.photos.containers.parts import Parts, contents

_PILLOW_PLUGINS = {name.upper(): name for name in ("Jpeg", "Png", "WebP", "Gif", "Bmp", "Tiff", "Avif")}
_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's code → EXIF's.
_MAX_MISSING_SHARE = 0.25
_LARGE_PIXELS = 40_000_000
_one_large_picture = threading.Lock()


class Picture:
    """A picture that Pillow can decode."""

    def __init__(self, data: bytes, parts: Parts, orientation: int) -> None:
        self._data, self._parts, self._icc = data, parts, parts.icc
        self.orientation = orientation
        stored = parts.size
        if stored is None:
            image = self._open()
            stored, self._icc = image.size, parts.icc or image.info.get("icc_profile") or b""
            # These containers have a rotation of their own, which overrules EXIF. Pillow leaves AVIF's to us.
            if parts.format in ("HEIF", "JXL", "AVIF"):
                self.orientation = image.getexif().get(Tag.Orientation, 1) if parts.format == "AVIF" else 1
        self.size = displayed_size(stored, self.orientation)

    def decode(self, size: int) -> Image.Image:
        image = self._open()
        image.draft(None, (size, size))
        # A progressive JPEG is held whole, however small it is decoded.
        with _memory_for(self.size if image.info.get("progressive") else image.size):
            if self._parts.format == "TIFF":
                # Given its memory, the plugin does not apply Pillow's process-wide limit on pixels.
                image.im = Image.new(image.mode, image.size, None).im
            image.load()
            if self._parts.format == "JPEG":
                self._check_whole(image)
            decoded = to_display(image, size, self.orientation, self._icc)
            # A plain copy lets go of the file's bytes and of the decoder.
            return decoded.copy() if decoded is image else decoded

    def _open(self) -> ImageFile.ImageFile:
        stream = b"".join(contents(self._parts.stream, self._data))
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
        self._rawpy = _optional("rawpy", "camera RAW needs an extra: pip install 'fwt-search[raw]'")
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
