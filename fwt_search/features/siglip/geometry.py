"""The sizes that the graphs and the codes agree on, as a checkpoint's configuration gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

REGIONS_ACROSS = 5
REGIONS = REGIONS_ACROSS**2

_PILLOW_FILTERS, _BICUBIC = range(6), 3  # Spelled out, so that a search need not import Pillow.
_ACTIVATION = "gelu_pytorch_tanh"


@dataclass(frozen=True)
class TowerShape:
    width: int
    layers: int
    heads: int
    epsilon: float


@dataclass(frozen=True)
class Geometry:
    vision: TowerShape
    text: TowerShape
    image_size: int
    patch_size: int
    resampling: int
    """Pillow's number for the filter that photos are resized with."""
    text_length: int
    tokens: int

    @property
    def grid(self) -> int:
        """Patches along each side. The model does not see the pixels that are left over."""
        return self.image_size // self.patch_size

    @property
    def patches(self) -> int:
        return self.grid**2

    @cached_property
    def starting_regions(self) -> NDArray[np.bool_]:
        """(REGIONS, patches): the tiles that clustering starts from. A region that loses its patches is its tile."""
        bands = np.arange(self.grid) * REGIONS_ACROSS // self.grid
        return np.asarray((bands[:, None] * REGIONS_ACROSS + bands).ravel() == np.arange(REGIONS)[:, None])


def geometry_of(config: Mapping[str, Any], preprocessor: Mapping[str, Any]) -> Geometry:
    """From config.json and preprocessor_config.json, with the defaults of `transformers`. Raises ValueError."""
    if (kind := config.get("model_type")) == "siglip2":  # Fixed-resolution SigLIP 2 calls itself `siglip`.
        raise ValueError("it is a NaFlex checkpoint, and only SigLIP of a fixed resolution is supported")
    if kind != "siglip":
        raise ValueError(f"its model_type is {kind!r}, not 'siglip'")
    vision, text = (config.get(name) or {} for name in ("vision_config", "text_config"))
    if not (isinstance(vision, dict) and isinstance(text, dict)):
        raise ValueError("its vision_config or text_config is no JSON object")
    for name in ("image_mean", "image_std"):
        if preprocessor.get(name) not in (None, 0.5, [0.5] * 3):
            raise ValueError(f"its {name} is not 0.5")
    if (resampling := preprocessor.get("resample", _BICUBIC)) not in _PILLOW_FILTERS:
        raise ValueError(f"its resample is {resampling!r}, not one of Pillow's filters")
    geometry = Geometry(
        _tower(vision),
        _tower(text),
        _size(vision, "image_size", 224),
        _size(vision, "patch_size", 16),
        int(resampling),
        _size(text, "max_position_embeddings", 64),
        _size(text, "vocab_size", 32_000),
    )
    if geometry.grid < REGIONS_ACROSS:
        raise ValueError(f"its {geometry.patches} patches are too few for {REGIONS} regions")
    return geometry


def _tower(config: Mapping[str, Any]) -> TowerShape:
    if config.get("hidden_act", _ACTIVATION) != _ACTIVATION:
        raise ValueError(f"its hidden_act is not {_ACTIVATION}")
    width, heads = _size(config, "hidden_size", 768), _size(config, "num_attention_heads", 12)
    if width % heads:
        raise ValueError("its hidden_size is no multiple of its num_attention_heads")
    if not isinstance(epsilon := config.get("layer_norm_eps", 1e-6), float) or not 0 < epsilon < 1:
        raise ValueError(f"its layer_norm_eps is {epsilon!r}, not a small number")
    return TowerShape(width, _size(config, "num_hidden_layers", 12), heads, epsilon)


def _size(config: Mapping[str, Any], name: str, default: int) -> int:
    if type(size := config.get(name, default)) is not int or size < 1:
        raise ValueError(f"its {name} is {size!r}, not a whole number from 1 up")
    return size


BASE = geometry_of({"model_type": "siglip", "text_config": {"vocab_size": 256_000}}, {"resample": 2})
"""The default checkpoint's. Its two files say no more than this, so they need not be fetched."""
