"""Any picture as upright 8-bit sRGB."""

import numpy as np
from PIL import Image

from fwt_search.photos.bands import Bands, bands_of_image, spans
from fwt_search.photos.profiles import coding_to_apply, in_srgb, peak_of, tone_mapped

ADAPTED = "fwt-search adapted"
"""A key in the `info` of a picture that took more than its first frame, its ICC profile and a white backdrop."""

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
_FAINT = 64  # Of 255.
_CLEARER = 4  # How many times more detail must show on black for it to replace white.


def displayed_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation >= 5 else size


def reduction(size: tuple[int, int], wanted: int) -> int:
    return max(min(size) // (wanted * _REDUCING_GAP), 1)


def to_display(source: Image.Image | Bands, size: int, orientation: int, icc: bytes, codes: bytes = b"") -> Image.Image:
    """Upright, opaque sRGB, reduced as far as keeps the shorter side well above `size`."""
    bands = source if isinstance(source, Bands) else bands_of_image(source)
    image, adapted = bands.reduced(factor := reduction(bands.size, size)), False
    if image.mode in ("RGBA", "LA") and _opacity(image) < _FAINT:
        image, adapted = _made_visible(bands).reduced(factor), True
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    image = image.convert(image.mode[:-1]) if alpha else image
    if coding := coding_to_apply(codes, icc):
        coded = bands_of_image(image := image.convert("RGB"))
        peak = peak_of(image, coding)
        image, adapted = Bands(coded.size, lambda *span: tone_mapped(coded.read(*span), coding, peak)).reduced(1), True
    else:
        image = in_srgb(image, icc)
    if alpha and alpha.getextrema() != (255, 255):
        backdrop = _backdrop(image, alpha)
        image, adapted = _laid_on(backdrop, image, alpha), adapted or backdrop != "white"
    image = image.transpose(_TRANSPOSES[orientation]) if orientation in _TRANSPOSES else image
    # A plain copy lets go of the file's bytes and of the decoder.
    image = image.copy() if image is source else image
    image.info[ADAPTED] = adapted
    return image


def _opacity(image: Image.Image) -> int:
    return int(np.asarray(image.getchannel("A")).max())


def _made_visible(bands: Bands) -> Bands:
    """With its most opaque pixel fully so. Some programs write an alpha of zero throughout, and mean none."""
    most = max(_opacity(bands.read(*span)) for span in spans(bands.size))
    levels = [min(level * 255 // most, 255) if most else 255 for level in range(256)]

    def read(top: int, bottom: int) -> Image.Image:
        band = bands.read(top, bottom).copy()
        band.putalpha(band.getchannel("A").point(levels))
        return band

    return Bands(bands.size, read)


def _backdrop(image: Image.Image, alpha: Image.Image) -> str:
    """White, unless the picture would all but vanish on it."""
    factor = max(min(image.size) // 128, 1)

    def detail(colour: str) -> int:
        levels = np.asarray(_laid_on(colour, image, alpha).reduce(factor), np.int16)
        return sum(int(np.abs(np.diff(levels, axis=axis)).max(axis=-1, initial=0).sum()) for axis in (0, 1))

    return "black" if detail("black") > _CLEARER * detail("white") else "white"


def _laid_on(colour: str, image: Image.Image, alpha: Image.Image) -> Image.Image:
    backdrop = Image.new("RGB", image.size, colour)
    backdrop.paste(image, mask=alpha)
    return backdrop
