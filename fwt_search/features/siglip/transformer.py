"""The transformer layers that both towers share, as ONNX nodes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from fwt_exporters.graph import Graph, ints
from fwt_exporters.quantize import Floats, smoothing_scales
from fwt_search.base.errors import ModelError
from fwt_search.features.siglip.geometry import TowerShape

Ranges = Mapping[str, Floats]
"""A layer norm's name → (2, width): the least and the greatest output seen in each channel."""

_MID_GREY = np.uint8(128)
_GELU_ZERO = np.uint8(37)
"""GELU is never under -0.17, which is so many of 255 steps up to 1."""


@contextmanager
def _opened(checkpoint: Path) -> Iterator[Any]:
    try:
        with safe_open(checkpoint, "np") as file:
            yield file
    except SafetensorError as error:
        raise ModelError(f"cannot read the weights in {checkpoint}: {error}") from error


def tensor_shapes(checkpoint: Path) -> dict[str, list[int]]:
    with _opened(checkpoint) as file:
        names = file.keys()
        return {name: file.get_slice(name).get_shape() for name in names}


def read_tensor(checkpoint: Path, name: str, rows: slice = slice(None)) -> Floats:
    # Opened anew each time, so that the pages read do not add up in this process's memory.
    with _opened(checkpoint) as file:
        tensor = file.get_slice(name)
        start, stop, _ = rows.indices(tensor.get_shape()[0])
        return np.asarray(tensor[start:stop], np.float32)


class Tower:
    """Builds one tower, on tokens of shape (1, tokens, width).

    With `ranges` it is int8. Without, it is float32 and `probes` names the values to measure the ranges on.
    `change` is added to the weights: `NAME.up @ NAME.down` to a matrix, and `NAME` to any other tensor.
    """

    def __init__(
        self,
        checkpoint: Path,
        name: str,
        shape: TowerShape,
        ranges: Ranges | None,
        change: Mapping[str, Floats] | None = None,
    ) -> None:
        self.shape = shape
        self.graph = Graph(name)
        self.probes: dict[str, str] = {}
        self._checkpoint = checkpoint
        self._name = name
        self._ranges = ranges
        self._change = change or {}

    def tensor(self, name: str) -> Floats:
        tensor, change = read_tensor(self._checkpoint, f"{self._name}.{name}"), self._change
        if f"{name}.up" in change:
            return tensor + (change[f"{name}.up"] @ change[f"{name}.down"]).reshape(tensor.shape)
        return tensor + change[name] if name in change else tensor

    def parameters(self, *layers: str) -> tuple[Floats, Floats]:
        """The weights and the biases of these layers, each stacked."""
        weight, bias = (np.concatenate([self.tensor(f"{x}.{part}") for x in layers]) for part in ("weight", "bias"))
        return weight, bias

    def norm(self, x: str, layer: str) -> str:
        return self.graph.op("LayerNormalization", x, *self.parameters(layer), epsilon=self.shape.epsilon)

    def attention(self, x: str, number: int, logit_bias: str = "") -> tuple[str, str]:
        """The tokens after a layer's attention, and its keys."""
        graph, layer = self.graph, f"encoder.layers.{number}"
        projections = self.parameters(*(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        normed, weight, bias = self._norm_before_linear(x, f"{layer}.layer_norm1", *projections)
        queries, keys, values = map(partial(self.linear, normed), np.split(weight, 3), np.split(bias, 3))
        heads = self.shape.heads
        mixed = graph.op("Attention", queries, keys, values, logit_bias, q_num_heads=heads, kv_num_heads=heads)
        return graph.op("Add", x, self.linear(mixed, *self.parameters(f"{layer}.self_attn.out_proj"))), keys

    def feed_forward(self, x: str, norm: str, mlp: str) -> str:
        graph = self.graph
        hidden = self.normed_linear(x, norm, *self.parameters(f"{mlp}.fc1"))
        hidden = graph.op("Gelu", hidden, approximate="tanh")
        return graph.op("Add", x, self._linear_of_gelu(hidden, *self.parameters(f"{mlp}.fc2")))

    def layer_feed_forward(self, x: str, number: int) -> str:
        return self.feed_forward(x, f"encoder.layers.{number}.layer_norm2", f"encoder.layers.{number}.mlp")

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.graph.linear(x, weight, bias, quantized=self._ranges is not None)

    def normed_linear(self, x: str, norm: str, weight: Floats, bias: Floats) -> str:
        return self.linear(*self._norm_before_linear(x, norm, weight, bias))

    def _norm_before_linear(self, x: str, norm: str, weight: Floats, bias: Floats) -> tuple[str, Floats, Floats]:
        """In int8 the norm also centres and evens out its channels, which the returned weight and bias undo."""
        name = f"{self._name}.{norm}"
        if self._ranges is None:
            self.probes[name] = self.norm(x, norm)
            return self.probes[name], weight, bias
        low, high = self._ranges[name]
        middle, scales = (low + high) / 2, smoothing_scales((high - low) / 2, weight)
        gain, shift = self.parameters(norm)
        x = self.graph.op("LayerNormalization", x, gain / scales, (shift - middle) / scales, epsilon=self.shape.epsilon)
        return x, weight * scales, bias + weight @ middle

    def linear_of_pixels(self, pixels: str, weight: Floats, bias: Floats) -> str:
        """A linear layer over uint8 values, which stand for -1 to 1."""
        graph, weight = self.graph, weight / np.float32(127.5)
        bias = bias + weight.sum(axis=1) / 2  # Mid-grey is half a level above zero.
        if self._ranges is None:
            centred = graph.op("DequantizeLinear", pixels, np.float32(1), _MID_GREY)
            return self.linear(centred, weight, bias)
        return graph.linear_of_levels(pixels, np.float32(1), _MID_GREY, weight, bias)

    def _linear_of_gelu(self, x: str, weight: Floats, bias: Floats) -> str:
        """A few tokens reach a thousand times the usual size here, so each token is quantised on its own scale."""
        if self._ranges is None:
            return self.linear(x, weight, bias)
        op = self.graph.op
        step = op("Div", op("Max", op("ReduceMax", x, ints(-1)), np.float32(1)), np.float32(255 - _GELU_ZERO))
        steps = self.graph.reshape(step, -1)
        levels = op("QuantizeLinear", x, steps, op("Expand", _GELU_ZERO, op("Shape", steps)), axis=-2)
        return self.graph.linear_of_levels(levels, step, _GELU_ZERO, weight, bias)
