"""Photoshop's PSD and PSB: a header, a palette, resources, layers, and last the layers merged into one picture."""

import struct
from dataclasses import dataclass

from fwt_search.photos.containers.blocks import add_exif, iptc_of, resource_of
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable

_HEADER = struct.Struct(">4xH6xHIIHH")
_ICC, _VERSION, _EXIF, _XMP = 1039, 1057, 1058, 1060
_MERGED_TRANSPARENCY = (b"Mtrn", b"Mt16", b"Mt32")


@dataclass(frozen=True)
class Psd:
    is_big: bool  # A PSB, in which some lengths are twice as wide.
    channels: int
    height: int
    width: int
    depth: int
    mode: int
    palette: slice
    resources: slice
    layers: slice

    @classmethod
    def of(cls, data: Sliceable) -> "Psd":
        version, channels, height, width, depth, mode = _HEADER.unpack(data[: _HEADER.size])
        sections, end = [], _HEADER.size
        for length in (4, 4, 8 if version == 2 else 4):
            start = end + length
            end = start + int.from_bytes(data[end:start])
            sections.append(slice(start, end))
        if end + 2 > len(data):
            raise ValueError("it ends before the picture begins")
        return cls(version == 2, channels, height, width, depth, mode, *sections)

    def is_transparent(self, data: Sliceable) -> bool:
        """Whether the channel after the colours is the picture's alpha, rather than a saved selection."""
        width, start = 8 if self.is_big else 4, self.layers.start
        head = data[start : min(start + 128, self.layers.stop)]
        if any(head[:width]):  # A negative number of layers says so.
            return int.from_bytes(head[width : width + 2], signed=True) < 0
        return any(key in head for key in _MERGED_TRANSPARENCY)  # Deep files keep their layers elsewhere.


def split_psd(data: Sliceable) -> Parts:
    psd = Psd.of(data)
    resources = data[psd.resources]
    if resource_of(resources, _VERSION)[4:5] == b"\0":
        raise ValueError("it holds only layers: save it with 'Maximize Compatibility'")
    parts = Parts("PSD", picture=[slice(psd.palette.stop), slice(psd.layers.stop, None)], size=(psd.width, psd.height))
    parts.icc, parts.iptc = resource_of(resources, _ICC), iptc_of(resources)
    parts.xmp = [xmp] if (xmp := resource_of(resources, _XMP)) else []
    if exif := resource_of(resources, _EXIF):
        add_exif(parts, exif)
    return parts
