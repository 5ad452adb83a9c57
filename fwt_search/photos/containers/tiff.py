"""TIFF, and the RAW formats that are built on it."""

from PIL.ExifTags import Base as Tag

from fwt_search.photos.containers.blocks import add_directories, iptc_of
from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.parts import Parts, Piece, patched
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.problems import reported

_DECODER_TAGS = frozenset(
    {*range(256, 267), 273, 277, 278, 279, 284, 292, 293, 317, 320, *range(322, 326), 332, 338, 339, 347}
    | {*range(512, 522), *range(529, 533)}
)
_MEANING_OF_STRIPS = (Tag.ImageWidth, Tag.ImageLength, Tag.BitsPerSample, Tag.PhotometricInterpretation, Tag.ColorMap)
_SENSOR_DATA = {32803, 34892}  # The photometric interpretations of a colour filter array and of linear raw data.
_MAX_CHAIN = 8
_MAX_PAGES = 2_000
_REDUCED_OR_MASK = 0b101


def split_tiff(data: Sliceable, *, raw: bool) -> Parts:
    main = Directory(data)
    parts = Parts("RAW", icc=main.raw(Tag.InterColorProfile))
    add_directories(parts, main)
    parts.xmp = [xmp] if (xmp := main.raw(Tag.XMLPacket)) else []
    parts.iptc = main.raw(Tag.IPTCNAA) or iptc_of(main.raw(Tag.ImageResources))

    images = [main]
    with reported("TIFF", parts.problems):
        images += main.children(Tag.SubIFDs)
    # Pillow would open the thumbnail of a RAW file without complaint, so a RAW named .tif must be found out too.
    if not (raw or Tag.DNGVersion in main or data[8:10] == b"CR" or any(map(_is_sensor_data, images))):
        parts.format = "TIFF"
        pages = _pages(main)
        parts.pages, parts.size = [page.offset for page in pages], size_of(main)
        # Every page counts: scans that begin with the same cover are not one picture.
        if _strips(main):
            parts.picture = [piece for page in pages for piece in _picture(page)]
            parts.first_page = _picture(main) if pages[1:] else []
        return parts

    parts.icc = b""
    image: Directory | None = main
    while image and len(images) < _MAX_CHAIN and (image := image.following()):
        images.append(image)
    parts.picture = _sensor_strips(images, len(data)) or parts.picture
    return parts


def page_stream(page: Directory) -> list[Piece]:
    """For a decoder: a file with this page alone, and no metadata to trip over."""
    return patched(page.as_first() | {page.offset: page.rewritten(_DECODER_TAGS)})


def size_of(page: Directory) -> tuple[int, int]:
    return next(iter(page.integers(Tag.ImageWidth)), 0), next(iter(page.integers(Tag.ImageLength)), 0)


def _pages(main: Directory) -> list[Directory]:
    chain, page = {main.offset: main}, main.following()
    while page and page.offset not in chain and len(chain) < _MAX_PAGES:
        chain[page.offset], page = page, page.following()
    later = list(chain.values())[1:]
    return [main, *(x for x in later if _strips(x) and not sum(x.integers(Tag.NewSubfileType)) & _REDUCED_OR_MASK)]


def _picture(page: Directory) -> list[Piece]:
    return [repr([page.integers(tag) for tag in _MEANING_OF_STRIPS]).encode(), *_strips(page)]


def _is_sensor_data(image: Directory) -> bool:
    return not _SENSOR_DATA.isdisjoint(image.integers(Tag.PhotometricInterpretation))


def _strips(image: Directory) -> list[slice]:
    offsets = image.integers(Tag.StripOffsets) or image.integers(Tag.TileOffsets)
    lengths = image.integers(Tag.StripByteCounts) or image.integers(Tag.TileByteCounts)
    return [slice(offset, offset + length) for offset, length in zip(offsets, lengths, strict=False)]


def _sensor_strips(images: list[Directory], file_size: int) -> list[Piece]:
    """The largest image, unless it is so small a part of the file that it may be only a thumbnail."""

    def length(strips: list[slice]) -> int:
        return sum(strip.stop - strip.start for strip in strips)

    largest = max(map(_strips, images), key=length)
    return [*largest] if length(largest) * 4 >= file_size else []
