"""Decoding a picture at reduced size, with Pillow and its plugins or with LibRaw."""

import ctypes
import importlib
import io
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache, partial
from itertools import islice
from math import ceil
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile, ImageSequence, ImageStat, _imaging
from PIL.ExifTags import Base as Tag

from fwt_index.records import Position
from fwt_search.base.errors import CancelledError, UnreadablePhotoError
from fwt_search.photos.bands import Bands
from fwt_search.photos.colour import ADAPTED, displayed_size, reduction, to_display
from fwt_search.photos.containers import split
from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.jpeg import END_MARKER
from fwt_search.photos.containers.parts import Parts, as_file
from fwt_search.photos.containers.progressive import without_detail
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.containers.tiff import page_stream
from fwt_search.photos.editor_formats import TiffPage, psd_bands
from fwt_search.photos.limits import MAX_FRAMES, PIXELS, check_size
from fwt_search.photos.pillow_limit import own_pixel_limit
from fwt_search.photos.profiles import coding_to_apply

_PILLOW_PLUGINS = {name.upper(): name for name in ("Jpeg", "Png", "WebP", "Gif", "Bmp", "Tiff", "Avif")}
_PILLOW_PLUGINS["JPEG2000"] = "Jpeg2K"
_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's code → EXIF's.
_MAX_MISSING_SHARE = 0.25
# The most that each decoder holds, with Pillow's own four.
_BYTES_PER_PIXEL = {"BMP": 4, "PNG": 4, "TIFF": 8, "HEIF": 12, "GIF": 12, "RAW": 16, "AVIF": 16, "WEBP": 20}
_OTHERS_BYTES_PER_PIXEL = 24
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_BLANK = 3  # The standard deviation of the levels of an empty scanned page, at most.
_EARLY_FRAMES = 48
_LEAST_SAMPLES = 8
_MOST_ANIMATED_PIXELS = 4 * 10**9  # In all frames together. A few bytes can repeat a huge frame for ever.

_Shown = Callable[[], Image.Image]


class Picture:
    """Any picture but a camera's RAW. It keeps no bytes: each method is given the file's."""

    def __init__(self, data: Sliceable, parts: Parts, orientation: int) -> None:
        self._parts = parts
        if parts.pages:
            _silence_tiff_errors()
        # These containers have a rotation of their own, which overrules EXIF. Pillow leaves AVIF's to us.
        self.orientation = 1 if parts.format in ("HEIF", "JXL") else orientation
        if (stored := parts.size) is None:
            image = self._open(as_file(parts.stream, data))
            stored = image.size
            if parts.format == "AVIF":
                self.orientation = image.getexif().get(Tag.Orientation, 1)
        self.size = displayed_size(stored, self.orientation)

    def decode(self, data: Sliceable, size: int) -> Image.Image:
        """If the first frame is blank: the first page that is not, or the clearest of an animation's early frames."""
        if self._parts.format == "JPEG":
            return self._jpeg(data, size)
        if self._parts.format == "PSD":
            with _room(self.size, 0, size):
                return self._shown(psd_bands(data, self._parts.icc), size)
        with closing(self._plain_frames(data, size)) as frames:
            best = next(frames)
            if is_blank(best):
                with suppress(Exception):  # Damage further on does not cost the picture.
                    for frame in islice(frames, _EARLY_FRAMES):
                        frame.info[ADAPTED] = True
                        best = max(best, frame, key=_contrast)
                        if self._parts.pages and not is_blank(best):
                            break
            return best

    def at(self, data: Sliceable, size: int, position: Position) -> Image.Image:
        """A page, or what an animation shows at a time."""
        if self._parts.pages:
            return self._page(data, size, self._parts.pages[(position.page or 1) - 1])
        with closing(self._animation(data, size)) as frames:
            return next(shown() for _, end, share, shown in frames if end > (position.time or 0) or share == 1)

    def frames(self, data: Sliceable, size: int, check: Callable[[], None]) -> Iterator[tuple[Position, Image.Image]]:
        """Of a picture that `has_more`: an animation's shots, or the pages that are whole and not blank."""
        if not (pages := self._parts.pages):
            from fwt_search.photos.shots import LOOK_SIZE, Sample, choose_frames  # It loads OpenCV.

            samples = self._samples(data, max(size, LOOK_SIZE), check)
            yield from choose_frames(Sample(time, share, image, image.copy) for time, share, image in samples)
            return
        for index in np.linspace(0, len(pages) - 1, min(len(pages), MAX_FRAMES)).round().astype(int).tolist():
            check()
            with _passing_damage():
                if not is_blank(page := self._page(data, size, pages[index])):
                    yield Position(page=index + 1), page

    def _samples(
        self, data: Sliceable, size: int, check: Callable[[], None]
    ) -> Iterator[tuple[float, float, Image.Image]]:
        """What is shown at each full second, and some frames of an animation that is shorter."""
        part = -1
        with _passing_damage(), closing(self._animation(data, size)) as frames:
            for start, end, share, shown in islice(frames, _MOST_ANIMATED_PIXELS // (self.size[0] * self.size[1])):
                check()
                if ceil(start) < end or part != (part := ceil(share * _LEAST_SAMPLES)):
                    yield start, share, shown()

    def _plain_frames(self, data: Sliceable, size: int) -> Generator[Image.Image, None, None]:
        if self._parts.pages:
            yield from (self._page(data, size, offset) for offset in self._parts.pages)
        else:
            with closing(self._animation(data, size, is_counted=False)) as frames:
                yield from (shown() for *_, shown in frames)

    def may_be_adapted(self, data: Sliceable) -> bool:
        """False where the header shows that `decode` will not mark its result as `ADAPTED`."""
        parts = self._parts
        if coding_to_apply(parts.colour_codes, parts.icc):
            return True
        if parts.format in ("JPEG", "PSD"):
            return False
        if parts.pages and not TiffPage(Directory(data)).suits_pillow:
            return True
        image = self._open(as_file(page_stream(Directory(data)) if parts.pages else parts.stream, data))
        return image.has_transparency_data or (parts.format in _ANIMATED and getattr(image, "is_animated", False))

    @property
    def may_have_more(self) -> bool:
        return self._parts.format in _ANIMATED or len(self._parts.pages) > 1

    def has_more(self, data: Sliceable) -> bool:
        if self._parts.format in _ANIMATED:
            return getattr(self._open(as_file(self._parts.stream, data)), "is_animated", False)
        return len(self._parts.pages) > 1

    def _jpeg(self, data: Sliceable, size: int) -> Image.Image:
        """Never from an embedded preview: an edit can leave it stale, and only decoding would show that."""
        stream = as_file(self._parts.stream, data).read()
        scan = self._parts.picture[-1]
        assert isinstance(scan, slice)
        has_end = stream.rfind(END_MARKER, scan.start - len(data) - len(END_MARKER), -len(END_MARKER)) >= 0
        stream = without_detail(stream) if min(self.size) >= 8 * size else stream
        image = self._open(io.BytesIO(stream))
        image.decodermaxblock = len(stream)  # One call into libjpeg, rather than a wait for the GIL every 64 KB.
        image.draft(None, (size, size))
        # A progressive JPEG is held whole, however small it is decoded.
        with _room(self.size if image.info.get("progressive") else image.size, 6, size), closing(image):
            image.load()
            if not has_end:
                _check_mostly_there(image)
            return self._shown(image, size)

    def _page(self, data: Sliceable, size: int, offset: int) -> Image.Image:
        page = TiffPage(directory := Directory(data, offset))
        stream = as_file(page_stream(directory), data)
        with _room(page.size, _BYTES_PER_PIXEL["TIFF"] if page.suits_pillow else page.bytes_per_pixel, size):
            if not page.suits_pillow:
                shown = self._shown(page.bands(stream, self._parts.icc), size)
                shown.info[ADAPTED] = True
                return shown
            with closing(self._open(stream)) as image:
                # Given its memory, the plugin does not apply Pillow's process-wide limit on pixels.
                image.im = Image.new(image.mode, image.size, None).im
                image.load()
                return self._shown(image, size)

    def _animation(
        self, data: Sliceable, size: int, *, is_counted: bool = True
    ) -> Generator[tuple[float, float, float, _Shown], None, None]:
        """Each frame's start and end, and the share of the frames that it completes. A still has one."""
        format = self._parts.format
        image = self._open(as_file(self._parts.stream, data))
        image.draft(None, (size, size))
        halvings = _halvings(data, self._parts, image.size, size) if format == "JPEG2000" else 0
        held = (-(-image.width >> halvings), -(-image.height >> halvings))
        with _room(held, _BYTES_PER_PIXEL.get(format, _OTHERS_BYTES_PER_PIXEL), size), closing(image):
            if halvings:  # This plugin takes them under the name of a method, which is needed afterwards.
                setattr(image, "reduce", halvings)  # noqa: B010
                image.load()
                setattr(image, "reduce", 0)  # noqa: B010
            count, end = getattr(image, "n_frames", 1) if is_counted else 1, 0.0
            for number, frame in enumerate(ImageSequence.Iterator(image) if format in _ANIMATED else [image], 1):
                frame.load()
                # Browsers show a frame that has next to no duration for a tenth of a second.
                milliseconds = duration if (duration := frame.info.get("duration") or 0) > 10 else 100
                start, end = end, round(end + milliseconds / 1000, 3)
                yield start, end, number / count, partial(self._shown, frame, size, frame.info.get("icc_profile"))

    def _shown(self, source: Image.Image | Bands, size: int, icc: bytes | None = None) -> Image.Image:
        return to_display(source, size, self.orientation, self._parts.icc or icc or b"", self._parts.colour_codes)

    def _open(self, stream: BinaryIO) -> ImageFile.ImageFile:
        with own_pixel_limit():
            return _plugin(self._parts.format)(stream)


class RawPicture:
    """A camera RAW file, shown by its embedded preview where that is large enough."""

    def __init__(self, data: Sliceable) -> None:
        self._rawpy = _optional("rawpy", "camera RAW needs a decoder: pip install rawpy")
        with self._open(data) as raw:
            sizes = raw.sizes
        self.orientation = _ORIENTATION_OF_FLIP.get(sizes.flip, 1)
        is_cropped = 0 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height
        stored = (sizes.crop_width, sizes.crop_height) if is_cropped else (sizes.width, sizes.height)
        self.size = displayed_size(stored, self.orientation)

    def decode(self, data: Sliceable, size: int) -> Image.Image:
        with self._open(data) as raw:
            # The sensor's data is the remedy for any preview that is missing or damaged.
            with suppress(Exception):
                if (preview := self._preview(raw, size)) is not None:
                    return preview
            with _room(self.size, _BYTES_PER_PIXEL["RAW"], size):
                pixels = raw.postprocess(half_size=min(self.size) >= 2 * size, use_camera_wb=True)
                return to_display(Image.fromarray(pixels.squeeze()), size, 1, b"")

    def may_be_adapted(self, data: Sliceable) -> bool:
        return False

    def _open(self, data: Sliceable) -> Any:
        raw = self._rawpy.RawPy()
        raw.open_buffer(io.BytesIO(data[:]))
        return raw

    def _preview(self, raw: Any, size: int) -> Image.Image | None:
        thumbnail = raw.extract_thumb()
        if thumbnail.format == self._rawpy.ThumbFormat.JPEG:
            preview = Picture(thumbnail.data, split(thumbnail.data), self.orientation).decode(thumbnail.data, size)
        else:
            preview = to_display(Image.fromarray(thumbnail.data), size, self.orientation, b"")
        lies_right = (preview.width > preview.height) == (self.size[0] > self.size[1])
        return preview if lies_right and min(preview.size) >= min(size, *self.size) else None


def _room(size: tuple[int, int], bytes_per_pixel: int, wanted: int) -> AbstractContextManager[None]:
    """For the decoder's pixels, and for three copies of the reduced picture."""
    check_size(size)
    return PIXELS.room(int(size[0] * size[1] * (bytes_per_pixel + 12 / reduction(size, wanted) ** 2)))


@contextmanager
def _passing_damage() -> Iterator[None]:
    """Damage costs the frames that it touches. A fault of the machine must not pass for it."""
    try:
        yield
    except Exception as error:
        is_the_machines = isinstance(error, OSError) and error.errno
        if is_the_machines or isinstance(error, MemoryError | CancelledError):
            raise


def is_blank(image: Image.Image) -> bool:
    return _contrast(image) < _BLANK


def _contrast(image: Image.Image) -> float:
    return max(ImageStat.Stat(image).stddev)


def _check_mostly_there(image: Image.Image) -> None:
    """A JPEG may lack its end marker, or a little more. libjpeg paints what is missing in one flat grey."""
    rows = np.asarray(image)[int(image.height * (1 - _MAX_MISSING_SHARE)) :]
    if rows.min() >= 127 and rows.max() <= 128:
        raise ValueError("the file is cut short")


def _halvings(data: Sliceable, parts: Parts, size: tuple[int, int], wanted: int) -> int:
    """How often a JPEG 2000 can be halved as it is decoded. Pillow fails where it rounds a side down."""
    style = as_file(parts.picture, data).read(1024).partition(b"\xff\x52\0")[2]
    for halvings in range(min(int.from_bytes(style[6:7]), (min(size) // wanted).bit_length() - 1), 0, -1):
        if all(-side % 2**halvings <= 2**halvings // 2 for side in size):
            return halvings
    return 0


@cache
def _silence_tiff_errors() -> None:
    """The decoders print the errors that they raise. A program's own log still gets all but libtiff's."""
    for name in ("PIL.TiffImagePlugin", "tifffile"):
        logging.getLogger(name).addHandler(logging.NullHandler())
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
