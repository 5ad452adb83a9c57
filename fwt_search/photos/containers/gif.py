"""GIF, whose only metadata of use is an XMP extension."""

from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import Sliceable

_XMP_START = b"!\xff\x0bXMP DataXMP"
_XMP_END = b"\x01" + bytes(range(255, -1, -1)) + b"\0"
_SIGNATURE_LENGTH = 6  # Adding XMP turns GIF87a into GIF89a.


def split_gif(data: Sliceable) -> Parts:
    content = data[:]
    start = content.find(_XMP_START)
    if start < 0 or (end := content.find(_XMP_END, start)) < 0:
        return Parts("GIF", picture=[slice(_SIGNATURE_LENGTH, None)])
    picture = [slice(_SIGNATURE_LENGTH, start), slice(end + len(_XMP_END), None)]
    return Parts("GIF", picture=[*picture], xmp=[content[start + len(_XMP_START) : end]])
