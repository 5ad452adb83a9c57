"""What Pillow cannot read: Photoshop's files, and TIFFs that are deep, planar or have more channels."""

from collections.abc import Callable
from typing import Any, BinaryIO, Literal

import numpy as np
from PIL.ExifTags import Base as Tag

from fwt_search.photos.bands import Bands, Channels, Samples, bands_of_samples
from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.psd import Psd
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.containers.tiff import size_of

_Mode = Literal["L", "RGB", "CMYK", "LAB"]
_TIFF_MODES: dict[int, _Mode] = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}
_TIFF_ALPHAS: dict[int, Literal["on zero", "straight"]] = {1: "on zero", 2: "straight"}
_PLAIN, _OLD_JPEG, _JPEG = 1, 6, 7
_PILLOWS_COMPRESSIONS = (_PLAIN, 5, 8, 32773, 32946)  # Also LZW, Deflate and PackBits.
_LARGE_PIXELS = 40_000_000

_BITMAP, _INDEXED = 0, 2
_PSD_MODES: dict[int, _Mode] = {_BITMAP: "L", 1: "L", _INDEXED: "L", 3: "RGB", 4: "CMYK", 7: "L", 8: "L", 9: "LAB"}
_PSD_TYPES = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}


class TiffPage:
    def __init__(self, page: Directory) -> None:
        def first(tag: int, default: int) -> int:
            return next(iter(page.integers(tag)), default)

        self.size = size_of(page)
        self._photometric = first(Tag.PhotometricInterpretation, -1)
        self._bits, self._count = first(Tag.BitsPerSample, 1), first(Tag.SamplesPerPixel, 1)
        self._compression, self._extra = first(Tag.Compression, _PLAIN), first(Tag.ExtraSamples, 2)
        self._is_planar = first(Tag.PlanarConfiguration, 1) == 2 and self._count > 1
        self._is_unsigned = first(Tag.SampleFormat, 1) == 1
        self._is_streamed = self._compression == _PLAIN and Tag.TileWidth not in page

    @property
    def suits_pillow(self) -> bool:
        mode = _TIFF_MODES.get(self._photometric)
        if mode is None or self._bits < 8 or self._compression in (_OLD_JPEG, _JPEG):
            return True  # It alone knows palettes, faxes and the other colour spaces.
        if self._is_streamed and self.size[0] * self.size[1] > _LARGE_PIXELS and self._bits % 8 == 0:
            return False
        has_usual_channels = self._count == len(mode) or (mode, self._count) == ("RGB", 4)
        has_usual_levels = self._is_unsigned and self._bits in (8, 16) and self._photometric != 0
        is_packed_as_usual = self._compression in _PILLOWS_COMPRESSIONS and not self._is_planar
        return has_usual_channels and has_usual_levels and is_packed_as_usual

    @property
    def bytes_per_pixel(self) -> int:
        """What `bands` holds. At worst the picture is one strip, which is unpacked and then copied."""
        return 0 if self._is_streamed and self._bits % 8 == 0 else 2 * self._count * -(-self._bits // 8)

    def bands(self, stream: BinaryIO, icc: bytes) -> Bands:
        import tifffile

        page, mode = tifffile.TiffFile(stream).pages.first, _TIFF_MODES[self._photometric]
        if page.dtype is None or page.dtype.kind == "c" or self._count < len(mode):
            raise ValueError(f"{self._count} channels of {self._bits} bits are not a known kind of TIFF")
        planes, _, height, width, inner = page.shaped
        read: Callable[[int, int], Samples]
        if self.bytes_per_pixel == 0 and self._bits == 8 * page.dtype.itemsize and page.predictor == 1:
            read = _strip_reader(stream, page)
        else:
            whole = page.asarray(maxworkers=1, buffersize=2**24).reshape(planes, height, width, inner)
            if self._is_unsigned and 8 < self._bits < 16:
                whole <<= 16 - self._bits
            read = lambda top, bottom: np.concatenate(whole[:, top:bottom], axis=-1)  # noqa: E731
        alpha = _TIFF_ALPHAS.get(self._extra) if self._count > len(mode) else None
        return bands_of_samples(self.size, read, Channels(mode, alpha, self._photometric == 0, icc))


def _strip_reader(stream: BinaryIO, page: Any) -> Callable[[int, int], Samples]:
    """Uncompressed rows, straight from the file."""
    planes, _, height, width, inner = page.shaped
    kind = page.dtype.newbyteorder(page.parent.byteorder)
    length, per_strip = width * inner * kind.itemsize, page.rowsperstrip

    def rows(plane: int, top: int, bottom: int) -> Samples:
        pieces = []
        while top < bottom:
            strip, skipped = divmod(top, per_strip)
            count = min(per_strip - skipped, bottom - top)
            stream.seek(page.dataoffsets[plane * -(-height // per_strip) + strip] + skipped * length)
            pieces.append(_whole(stream.read(count * length), count * length))
            top += count
        return np.frombuffer(b"".join(pieces), kind).reshape(-1, width, inner)

    return lambda *span: np.concatenate([rows(plane, *span) for plane in range(planes)], axis=-1)


def psd_bands(data: Sliceable, icc: bytes) -> Bands:
    """The merged picture, of which only a band at a time is in memory."""
    psd = Psd.of(data)
    mode, start = _PSD_MODES.get(psd.mode), psd.layers.stop + 2
    compression = int.from_bytes(data[start - 2 : start])
    if mode is None or psd.depth not in _PSD_TYPES or psd.channels < len(mode) or compression > 1:
        raise ValueError("not a known kind of Photoshop file")
    has_alpha = psd.channels > len(mode) and psd.mode != _INDEXED and psd.is_transparent(data)
    count, length = len(mode) + has_alpha, -(-psd.width * psd.depth // 8)
    lengths = np.full(count * psd.height, length, np.int64)
    if compression:  # Each row by itself, after a table of their lengths.
        width = 4 if psd.is_big else 2
        table = _whole(data[start : start + width * len(lengths)], width * len(lengths))
        lengths[:], start = np.frombuffer(table, f">u{width}"), start + width * psd.channels * psd.height
    starts = [start, *(start + lengths.cumsum()).tolist()]

    def rows(channel: int, top: int, bottom: int) -> Samples:
        packed = data[starts[channel * psd.height + top] : starts[channel * psd.height + bottom]]
        if compression:
            import imagecodecs

            packed = bytes(imagecodecs.packbits_decode(packed))
        levels = np.frombuffer(_whole(packed, (bottom - top) * length), _PSD_TYPES[psd.depth]).reshape(bottom - top, -1)
        return ~(np.unpackbits(levels, axis=1, count=psd.width) * 255) if psd.depth == 1 else levels

    def read(top: int, bottom: int) -> Samples:
        samples = np.stack([rows(channel, top, bottom) for channel in range(count)], axis=-1)
        if psd.mode == _INDEXED:
            samples = np.frombuffer(data[psd.palette], np.uint8).reshape(3, -1).T[samples[..., 0]]
        return samples

    channels = Channels("RGB" if psd.mode == _INDEXED else mode, "on full" if has_alpha else None, mode == "CMYK", icc)
    return bands_of_samples((psd.width, psd.height), read, channels)


def _whole(piece: bytes, length: int) -> bytes:
    if len(piece) != length:
        raise ValueError("the file is damaged or cut short")
    return piece
