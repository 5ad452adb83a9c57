"""Building an ONNX graph node by node, for networks that need ONNX Runtime's fused operators."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import external_data_helper, helper, numpy_helper
from xxhash import xxh3_128_digest

from fwt_exporters.quantize import Floats, quantize_weights

Operand = str | NDArray[Any] | np.generic
"""The name of a value in the graph (empty for an input left out), or a constant."""

RUNTIME_DOMAIN = "com.microsoft"
OPSETS = {"": 23, RUNTIME_DOMAIN: 1}
IR_VERSION = 11

_PAGE = 4096


def ints(*values: int) -> NDArray[np.int64]:
    """A shape, or a list of axes or indices, as ONNX wants it."""
    return np.array(values, np.int64)


class SharedConstants:
    """A file for the large constants of several models, each of which is written once.

    The models look for it beside themselves under `name`. The runtime maps it, and loads in half the time.
    """

    def __init__(self, name: str, file: BinaryIO) -> None:
        self._name = name
        self._file = file
        self._offsets: dict[bytes, int] = {}

    def take_from(self, model: onnx.ModelProto) -> None:
        for tensor in model.graph.initializer:
            if len(data := tensor.raw_data) < _PAGE:
                continue
            if (key := xxh3_128_digest(data)) not in self._offsets:
                self._offsets[key] = self._file.tell()
                self._file.write(data + bytes(-len(data) % _PAGE))
            external_data_helper.set_external_data(tensor, self._name, self._offsets[key], len(data))
            tensor.ClearField("raw_data")


class Graph:
    """An ONNX graph under construction. Values are passed around by name."""

    def __init__(self, name: str) -> None:
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        self._model = helper.make_model(
            helper.make_graph([], name, [], []), opset_imports=opsets, ir_version=IR_VERSION
        )
        self._graph = self._model.graph

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> str:
        return self.multi_op(kind, 1, *inputs, **attributes)[0]

    def multi_op(self, kind: str, outputs: int, *inputs: Operand, **attributes: Any) -> list[str]:
        names = [f"{kind}_{len(self._graph.node)}_{n}" for n in range(outputs)]
        self._graph.node.append(helper.make_node(kind, [self._name(x) for x in inputs], names, **attributes))
        return names

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, ints(*shape))

    def linear(self, x: str, weight: Floats, bias: Floats, *, quantized: bool) -> str:
        """x · weightᵀ + bias, for a weight of shape (outputs, inputs)."""
        if not quantized:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        # The runtime quantises x once, however many layers read it.
        levels, step, zero = self.multi_op("DynamicQuantizeLinear", 3, x)
        return self._product(levels, step, zero, weight, bias)

    def linear_of_levels(self, x: str, step: Operand, zero: np.uint8, weight: Floats, bias: Floats) -> str:
        """As `linear` in int8, for uint8 that stand for (x − zero) · step. Each row of x may have its own step."""
        return self.op("Add", self._product(x, step, zero, weight), bias)  # A product's own bias would be scaled too.

    def unit(self, x: str, width: int) -> str:
        """Rows of length 1, three times as fast as LpNormalization."""
        return self.op("RMSNormalization", x, np.full(width, width**-0.5, np.float32), epsilon=1e-12)

    def finish(self, outputs: Mapping[str, str]) -> onnx.ModelProto:
        """The model, with these values under these names as its outputs."""
        for name, value in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            self._graph.output.append(helper.make_empty_tensor_value_info(name))
        return self._model

    def _product(self, x: str, step: Operand, zero: Operand, weight: Floats, bias: Operand = "") -> str:
        levels, scales = quantize_weights(weight)
        return self.op("MatMulIntegerToFloat", x, levels.T, step, scales, zero, "", bias, domain=RUNTIME_DOMAIN)

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name
