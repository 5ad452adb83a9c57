"""Reading one photo: what it is, what is written in and around it, and on request its pixels."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, cast

import numpy as np
import xxhash
from PIL import Image

from fwt_index.records import MAX_FIELD_LENGTH, WHOLE, Position, shortened, turn_key
from fwt_search.base.boxes import cropped
from fwt_search.base.errors import CancelledError, UnreadablePhotoError
from fwt_search.photos import kinds, sources
from fwt_search.photos.colour import ADAPTED, displayed_size, to_display
from fwt_search.photos.containers import HEAD_LENGTH, identify, split
from fwt_search.photos.containers.blocks import add_exif
from fwt_search.photos.containers.parts import Parts, contents
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.decoders import Picture, RawPicture, is_blank
from fwt_search.photos.limits import MAX_FILE_BYTES, check_size
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.photo_bytes import PhotoBytes
from fwt_search.photos.problems import reason, reported
from fwt_search.photos.tags.exif import subsecond
from fwt_search.photos.tags.values import united
from fwt_search.photos.tiles import tiles_of
from fwt_search.photos.video.tags import parse_header
from fwt_search.photos.walk import PhotoFile

# What libtiff, libwebp and LibRaw say of a damaged file. The last sounds like a failing disk.
_UNCLEAR_REASONS = (
    "decoder error -2",
    "could not create decoder object",
    "Input/output error",
    "broken data stream when reading image file",
)
_VIDEO_HEAD_LENGTH = 2**18

Frames = Iterator[tuple[Position, Image.Image]]
Check = Callable[[], None]


@dataclass(frozen=True)
class Photo:
    fingerprint: bytes  # 16 bytes of the picture data and its orientation: editing the metadata leaves it alone.
    metadata: Metadata
    problems: tuple[str, ...]  # Broken metadata and sidecars.
    _decode: Callable[[int, Position], Image.Image] = field(repr=False, compare=False)
    _may_be_adapted: Callable[[], bool] = field(default=lambda: False, repr=False, compare=False)
    trashed: bool = False  # In the bin of Google Photos.
    turns: tuple[int, ...] = ()  # As `PhotoRecord.turns`.
    subsecond: str = ""  # The decimals of its capture time, which tell the frames of a burst apart.
    _has_more: Callable[[], bool] = field(default=lambda: False, repr=False, compare=False)
    first_page: str | None = None  # As `PhotoRecord.first_page`.
    cues: tuple[tuple[float, str], ...] = ()  # As `Tags.cues`.
    _frames: Callable[[int, Check], Frames] = field(default=lambda *_: iter(()), repr=False, compare=False)

    def decode(self, size: int, position: Position = WHOLE) -> Image.Image:
        """Upright sRGB, reduced as far as is cheap; the shorter side stays at least `size` if it was.

        Without a frame's position it gives the picture that stands for the file.
        """
        with _decoding():
            image = self._decode(size, position._replace(tile=None))
            return cropped(image, position.tile) if position.tile else image

    def frames(self, size: int, check: Check = lambda: None) -> Generator[tuple[Position, Image.Image], None, None]:
        """The pictures to encode, at least one, as `decode` gives them. `check` may raise CancelledError meanwhile."""
        if self.has_more():
            with _decoding():
                frames = self._frames(size, check)
                if first := next(frames, None):
                    yield first
                    yield from frames
                    return
        yield WHOLE, (whole := self.decode(size))
        for tile in tiles_of((self.metadata.width, self.metadata.height)):
            check()
            if not is_blank(image := cropped(whole, tile)):
                yield Position(tile=tile), image

    def has_more(self) -> bool:
        """Whether it has pages or frames besides the one that `decode` gives."""
        with _decoding():
            return self._has_more()

    def is_adapted(self, size: int) -> bool:
        """Whether it is HDR, would be blank, is in an unusual layout or has several frames: 0.1.0 coded these amiss."""
        if self.has_more() or tiles_of((self.metadata.width, self.metadata.height)):
            return True
        with _decoding():
            return self._may_be_adapted() and self._decode(size, WHOLE).info[ADAPTED]


def read_photo(file: PhotoFile) -> Photo:
    """Decodes no pixels, but for a video's first. Raises only UnreadablePhotoError, as does `Photo.decode`."""
    extension = kinds.split_extension(os.path.basename(file.path))[1]
    named_raw = extension in kinds.RAW
    try:
        with open(file.path, "rb", buffering=0) as stream:
            if (head := stream.read(HEAD_LENGTH)) and extension in kinds.VIDEOS and not identify(head):
                return _finished(_read_video(file, FileBytes(stream)))
            _check_file(head, os.fstat(stream.fileno()).st_size, named_raw)
            source = PhotoBytes.of_file(file.path, stream)
    except (OSError, MemoryError) as error:
        raise UnreadablePhotoError(reason(error), retry=True) from error
    return _finished(_read_bytes(source, named_raw, file))


def read_image(source: bytes | BinaryIO | Image.Image | np.ndarray[Any, Any]) -> Photo:
    """A photo without a file. An array is (height, width[, channels]) in RGB order: uint8, uint16, or floats to 1."""
    if isinstance(source, np.ndarray | Image.Image):
        with _decoding():
            return _finished(_read_pixels(_from_array(source) if isinstance(source, np.ndarray) else source))
    try:
        data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else source.read()
    except OSError as error:
        raise UnreadablePhotoError(reason(error), retry=True) from error
    _check_file(data[:HEAD_LENGTH], len(data), named_raw=False)
    return _finished(_read_bytes(PhotoBytes(data), named_raw=False))


def _read_bytes(source: PhotoBytes, named_raw: bool, file: PhotoFile | None = None) -> Photo:
    with _decoding(), source.opened() as data:
        parts = split(data, named_raw=named_raw)
        tags = sources.embedded(parts, parts.problems)
        picture = RawPicture(data) if parts.format == "RAW" else Picture(data, parts, tags.orientation or 1)
        tags = replace(tags, metadata=_with_size(tags.metadata, picture.size))
        fingerprint, turns = _fingerprints(contents(parts.picture, data), picture.orientation)
        first = _fingerprints(contents(parts.first_page, data), picture.orientation)[0] if parts.first_page else b""

    def decode(size: int, position: Position) -> Image.Image:
        with source.opened() as data:
            is_whole = position == WHOLE or isinstance(picture, RawPicture)
            return picture.decode(data, size) if is_whole else cast(Picture, picture).at(data, size, position)

    def frames(size: int, check: Check) -> Frames:
        with source.opened() as data:
            yield from cast(Picture, picture).frames(data, size, check)

    def may_be_adapted() -> bool:
        with source.opened() as data:
            return picture.may_be_adapted(data)

    def has_more() -> bool:
        if not (isinstance(picture, Picture) and picture.may_have_more):
            return False
        with source.opened() as data:
            return picture.has_more(data)

    if file:
        tags = sources.with_companions(tags, file.path, file.companions, parts.problems)
    metadata = sources.concluded(tags, parts.problems)
    problems, decimals = tuple(parts.problems), subsecond(parts.exif)
    photo = Photo(fingerprint, metadata, problems, decode, may_be_adapted, tags.trashed, turns, decimals, has_more)
    return replace(photo, first_page=first.hex() or None, _frames=frames)


def _read_video(file: PhotoFile, data: FileBytes) -> Photo:
    from fwt_search.photos.video.picture import VideoPicture  # It loads OpenCV, which plain photos do without.

    with _decoding():
        video, parts = VideoPicture(file.path), split(data)
        fingerprint, turns = _fingerprints(contents(parts.picture, data), video.orientation)
        tags = sources.embedded(parts, parts.problems)
        with reported("video tags", parts.problems):
            tags = united(tags, parse_header(video.header, data[:_VIDEO_HEAD_LENGTH]))
    tags = sources.with_companions(tags, file.path, file.companions, parts.problems)
    metadata = replace(_with_size(sources.concluded(tags, parts.problems), video.size), duration=video.header.duration)

    def decode(size: int, position: Position) -> Image.Image:
        return video.first(size) if position.time is None else video.at(position.time, size)

    photo = Photo(fingerprint, metadata, tuple(parts.problems), decode, trashed=tags.trashed, turns=turns)
    return replace(photo, _has_more=lambda: True, _frames=video.frames, cues=tags.cues)


def _read_pixels(source: Image.Image) -> Photo:
    check_size(source.size)
    image = source.copy()  # The caller may close or change theirs.
    parts = Parts("pixels", icc=image.info.get("icc_profile") or b"")
    if exif := image.info.get("exif"):
        add_exif(parts, exif)
    if isinstance(xmp := image.info.get("xmp"), bytes):
        parts.xmp.append(xmp)
    tags = sources.embedded(parts, parts.problems)
    metadata, orientation = sources.concluded(tags, parts.problems), tags.orientation or 1
    layout = repr((image.mode, image.size, image.getpalette())).encode()
    fingerprint, turns = _fingerprints([layout, image.tobytes()], orientation)
    return Photo(
        fingerprint,
        _with_size(metadata, displayed_size(image.size, orientation)),
        tuple(parts.problems),
        lambda size, _: to_display(image, size, orientation, parts.icc),
        turns=turns,
    )


def _from_array(pixels: np.ndarray[Any, Any]) -> Image.Image:
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UnreadablePhotoError(
            f"an array of shape {pixels.shape} is not (height, width) or (height, width, 3 or 4)"
        )
    if pixels.dtype == np.uint16:
        pixels = pixels >> 8
    elif pixels.dtype.kind in "fb" and pixels.max(initial=0) <= 1:
        pixels = (pixels * 255.0).round()
    levels = pixels.clip(0, 255).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels)


def _check_file(head: bytes, size: int, named_raw: bool) -> None:
    if not head:
        raise UnreadablePhotoError("the file is empty")
    if not (named_raw or identify(head)):
        raise UnreadablePhotoError("not an image in a known format")
    if size > MAX_FILE_BYTES:
        raise UnreadablePhotoError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GB")


def _with_size(metadata: Metadata, size: tuple[int, int]) -> Metadata:
    check_size(size)
    return replace(metadata, width=size[0], height=size[1])


def _fingerprints(picture: Iterable[bytes | memoryview], orientation: int) -> tuple[bytes, tuple[int, ...]]:
    """Its own, and the keys of those that it would have in the other orientations."""
    digests = {flag: xxhash.xxh3_128(bytes([flag])) for flag in {*range(1, 9), orientation}}
    for piece in picture:
        for digest in digests.values():
            digest.update(piece)
    return digests.pop(orientation).digest(), tuple(turn_key(digest.digest()) for digest in digests.values())


def _finished(photo: Photo) -> Photo:
    metadata, problems = photo.metadata, list(photo.problems)
    for name, value in vars(metadata).items():
        texts = (value,) if isinstance(value, str) else value
        if isinstance(texts, tuple) and (kept := shortened(texts)) != texts:
            cut: dict[str, Any] = {name: kept[0] if isinstance(value, str) else kept}
            metadata = replace(metadata, **cut)
            problems.append(f"{name.replace('_', ' ')}: only the first {MAX_FIELD_LENGTH:,} characters are read")
    return replace(photo, metadata=metadata, problems=tuple(dict.fromkeys(problems)))


@contextmanager
def _decoding() -> Iterator[None]:
    """Decoders raise every kind of exception for a damaged file. Only the system's own have a number."""
    try:
        yield
    except (UnreadablePhotoError, CancelledError):
        raise
    except MemoryError as error:
        raise UnreadablePhotoError("not enough memory to decode it", retry=True) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadablePhotoError(reason(error), retry=True) from error
        is_unclear = reason(error) in _UNCLEAR_REASONS or type(error).__module__.startswith(("imagecodecs", "tifffile"))
        cause = "the file is damaged or cut short" if is_unclear else reason(error)
        raise UnreadablePhotoError(f"cannot be decoded: {cause}") from error
