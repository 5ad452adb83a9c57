"""Converting colours to sRGB, from an ICC profile or from the codes of ITU-T H.273 that HDR pictures carry."""

import io
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

_SAME_LEVEL = 2  # The sRGB profiles in use differ by this much, of 255.
_LINEAR, _PQ, _HLG = 8, 16, 18
_FROM_P3 = ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982))
_FROM_BT2020 = ((1.6605, -0.5876, -0.0729), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1188))
_TO_SRGB = {9: _FROM_BT2020, 11: _FROM_P3, 12: _FROM_P3}
_WHITE_NITS = 203  # A sheet of paper in an HDR picture, by ITU-R BT.2408.
_KNEE = 0.6  # Light below this share of white is kept as it is.
_CODES_IN_ICC = re.compile(rb"cicp\0{4}(..)", re.DOTALL)

Light = NDArray[np.float32]
"""(rows, width, 3), linear, with white at 1."""


class Coding(NamedTuple):
    primaries: int
    transfer: int


def coding_to_apply(codes: bytes, icc: bytes) -> Coding | None:
    """None where the profile, or sRGB, will do. A profile's curves cannot describe HDR."""
    for found in filter(None, (codes, *_CODES_IN_ICC.findall(icc)[:1])):
        coding = Coding(*found)
        if coding.transfer in (_PQ, _HLG) or (not icc and (coding.transfer == _LINEAR or coding.primaries in _TO_SRGB)):
            return coding
    return None


def peak_of(image: Image.Image, coding: Coding) -> float:
    """The light that is to become white. Only glints lie above it."""
    probe = image.resize((64, 64), Image.Resampling.NEAREST)
    return max(float(np.percentile(_light(probe, coding).max(axis=-1), 99.5)), 1)


def tone_mapped(image: Image.Image, coding: Coding, peak: float) -> Image.Image:
    """RGB as sRGB, with the light from the knee to the peak squeezed below white by Reinhard's extended curve."""
    light = _light(image, coding)
    brightest = light.max(axis=-1, keepdims=True).clip(_KNEE)
    over, reach = (brightest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    light *= (_KNEE + (1 - _KNEE) * over * (1 + over / reach**2) / (1 + over)) / brightest
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((levels * 255).clip(0, 255).round().astype(np.uint8))


def _light(image: Image.Image, coding: Coding) -> Light:
    light: Light = _curve(coding.transfer).astype(np.float32)[np.asarray(image)]
    if coding.transfer == _HLG:  # It codes the scene's light, which a display of 1,000 nits raises to the power 1.2.
        luminance = (light * np.array([0.2627, 0.678, 0.0593], np.float32)).sum(axis=-1, keepdims=True)
        light *= luminance**0.2 * (1000 / _WHITE_NITS)
    if matrix := _TO_SRGB.get(coding.primaries):
        light = np.einsum("ywc,oc->ywo", light, np.array(matrix, np.float32)).clip(0)
    return light


def _curve(transfer: int) -> NDArray[np.floating]:
    """The light of each of the 256 levels, by ITU-R BT.2100. The curves of ordinary video are close to sRGB's."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        share = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        return np.asarray(share * 10_000 / _WHITE_NITS)
    if transfer == _HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == _LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def in_srgb(image: Image.Image, icc: bytes) -> Image.Image:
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
