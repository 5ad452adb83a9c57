"""The wrappings of EXIF and IPTC data, which several containers share."""

import struct

from PIL.ExifTags import IFD

from fwt_search.photos.containers.ifd import Directory
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.problems import reported

EXIF_PREFIX = b"Exif\0\0"
_IPTC_RESOURCE = 0x0404


def add_exif(parts: Parts, block: bytes) -> None:
    with reported("EXIF", parts.problems):
        add_directories(parts, Directory(block.removeprefix(EXIF_PREFIX)))


def add_directories(parts: Parts, main: Directory) -> None:
    parts.exif.append(main)
    with reported("EXIF", parts.problems):
        parts.exif += main.children(IFD.Exif)
    with reported("GPS", parts.problems):
        parts.gps = parts.gps or next(iter(main.children(IFD.GPSInfo)), None)


def iptc_of(block: bytes) -> bytes:
    """The IPTC records in a block that is either those records or Photoshop's image resources."""
    return block if block.startswith(b"\x1c") else resource_of(block, _IPTC_RESOURCE)


def resource_of(block: bytes, wanted: int) -> bytes:
    """One of Photoshop's image resources."""
    position = block.find(b"8BIM")
    while 0 <= position <= len(block) - 12:
        resource, name_length = struct.unpack_from(">HB", block, position + 4)
        start = position + 10 + (name_length + 2 & ~1)
        end = start + int.from_bytes(block[start - 4 : start])
        if resource == wanted:
            return block[start:end]
        position = block.find(b"8BIM", end)
    return b""
