"""Any Pillow image as upright 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Averaging blocks of pixels blurs and aliases unless the caller's own filter has this much left to do.
_REDUCING_GAP = 2
_SAME_LEVEL = 2  # The sRGB profiles in use differ by this much, of 255.


def displayed_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation >= 5 else size


def to_display(image: Image.Image, size: int, orientation: int, icc: bytes) -> Image.Image:
    """Upright sRGB on white, reduced as far as keeps the shorter side well above `size`."""
    image = _eight_bit(image)
    if (factor := min(image.size) // (size * _REDUCING_GAP)) > 1:
        image = image.reduce(factor)
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    image = _srgb(image.convert(image.mode[:-1]) if alpha else image, icc)
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return image.transpose(_TRANSPOSES[orientation]) if orientation in _TRANSPOSES else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """In a mode that can be averaged. Pillow's own conversion clips deep grey to white."""
    if image.mode.startswith("I") or image.mode == "F":
        return _scaled_grey(image)
    if image.mode in ("La", "LA"):
        return image.convert("LA")
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("RGB", "L", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _scaled_grey(image: Image.Image) -> Image.Image:
    levels = np.asarray(image)
    if image.mode.startswith("I;16"):
        return Image.fromarray((levels >> 8).astype(np.uint8))
    # Wider types have no agreed white: take the smallest usual range that holds the picture.
    levels = np.nan_to_num(levels.astype(np.float32), copy=False, posinf=0).clip(0)
    top = float(levels.max())
    white = next((white for white in (1, 255, 65535) if top <= white), top)
    return Image.fromarray((levels * (255 / white)).round().astype(np.uint8))


def _srgb(image: Image.Image, icc: bytes) -> Image.Image:
    if icc and image.mode != "L" and (transform := _transform(icc, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB already, is damaged, or is not for this mode."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(icc), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """A profile's name does not tell: "GIMP built-in sRGB" is sRGB, and Krita's "sRGB-elle-V2-g10" is linear."""
    colours = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).T * 51
    changed = np.asarray(transform.apply(Image.fromarray(colours)), int)
    return bool(np.abs(changed - colours).max() <= _SAME_LEVEL)
