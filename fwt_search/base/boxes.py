"""Rectangular parts of a picture."""

import math

from PIL.Image import Image

from fwt_index.records import Box


def cropped(image: Image, box: Box) -> Image:
    """Every pixel that the box touches."""
    left, top, right, bottom = (share * side for share, side in zip(box, image.size * 2, strict=True))
    return image.crop((int(left), int(top), math.ceil(right), math.ceil(bottom)))
