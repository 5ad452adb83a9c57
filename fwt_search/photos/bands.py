"""A picture as bands of 8-bit rows, so that converting and reducing it makes no copy of the whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_search.photos.profiles import in_srgb

_BAND_PIXELS = 1 << 20
_PROBED_ROWS = 64

Samples = NDArray[Any]
"""(rows, width, channels), of any type."""


@dataclass(frozen=True)
class Bands:
    size: tuple[int, int]
    read: Callable[[int, int], Image.Image]
    """The rows from a top up to a bottom, in the mode L, LA, RGB, RGBA or CMYK."""

    def reduced(self, factor: int) -> Image.Image:
        width, height = self.size
        whole = None
        for top, bottom in spans(self.size, factor):
            band = self.read(top, bottom)
            band = band.reduce(factor) if factor > 1 else band
            if bottom - top == height:
                return band
            whole = whole or Image.new(band.mode, (-(-width // factor), -(-height // factor)))
            whole.paste(band, (0, top // factor))
        assert whole is not None
        return whole


def spans(size: tuple[int, int], multiple: int = 1) -> Iterator[tuple[int, int]]:
    """The top and the bottom of each band."""
    width, height = size
    rows = multiple * max(_BAND_PIXELS // (width * multiple), 1)
    return ((top, min(top + rows, height)) for top in range(0, height, rows))


@dataclass(frozen=True)
class Channels:
    """What a picture's samples mean. Any channel after the colours and the alpha is left out."""

    mode: Literal["L", "RGB", "CMYK", "LAB"]
    alpha: Literal["straight", "on zero", "on full"] | None = None
    """Whether the colours were already blended with a background, and with which level."""
    inverted: bool = False
    icc: bytes = b""


def bands_of_image(image: Image.Image) -> Bands:
    def rows(top: int, bottom: int) -> Image.Image:
        return image if bottom - top == image.height else image.crop((0, top, image.width, bottom))

    # Pillow's own conversion clips deep grey to white.
    if image.mode.startswith("I") or image.mode == "F":
        return bands_of_samples(image.size, lambda *span: np.asarray(rows(*span))[..., None], Channels("L"))
    if image.mode in ("La", "LA"):
        mode = "LA"
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    return Bands(image.size, rows if mode == image.mode else lambda *span: rows(*span).convert(mode))


def bands_of_samples(size: tuple[int, int], read: Callable[[int, int], Samples], channels: Channels) -> Bands:
    count, height = len(channels.mode), size[1]
    kind = read(0, 1).dtype
    if kind.kind == "u" and kind.itemsize <= 2:
        white = opaque = None
    else:
        probed = np.concatenate([read(top, top + 1) for top in range(0, height, -(-height // _PROBED_ROWS))])
        white, opaque = _white(probed[..., :count]), 1 if kind.kind == "f" else np.iinfo(kind).max

    def band(top: int, bottom: int) -> Image.Image:
        samples = read(top, bottom)
        colours = _eight_bit(samples[..., :count], white)
        alpha = _eight_bit(samples[..., count : count + 1], opaque) if channels.alpha else None
        if alpha is not None and channels.alpha != "straight":
            ground = 255 * (channels.alpha == "on full")
            colours = _eight_bit((colours.astype(np.float32) - ground) * 255 / alpha.clip(1) + ground, 255)
        planes = np.moveaxis(~colours if channels.inverted else colours, -1, 0)
        image = Image.merge(channels.mode, [Image.fromarray(plane) for plane in planes])
        if channels.mode == "LAB" or (alpha is not None and channels.mode == "CMYK"):
            image = in_srgb(image, channels.icc)
        if alpha is not None:
            image.putalpha(Image.fromarray(alpha[..., 0]))
        return image

    return Bands(size, band)


def _white(samples: Samples) -> float:
    """Wide types have no agreed white. A few highlights may lie above it, and measurements may have any range."""
    lit = samples[np.isfinite(samples) & (samples > 0)].astype(np.float64)
    bright = float(np.percentile(lit, 95)) if lit.size else 1
    return next((white for white in (1, 255, 2**16 - 1, 2**32 - 1) if white / 16 <= bright <= white * 1.5), bright)


def _eight_bit(samples: Samples, white: float | None) -> NDArray[np.uint8]:
    if white is None:
        return (samples >> 8 * (samples.itemsize - 1)).astype(np.uint8)
    with np.errstate(over="ignore", invalid="ignore"):
        levels: NDArray[np.float32] = np.nan_to_num(samples.astype(np.float32) * (255 / white), copy=False)
    return levels.clip(0, 255).round().astype(np.uint8)
