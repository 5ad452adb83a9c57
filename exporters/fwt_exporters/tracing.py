"""A function written against the array API, as an ONNX graph."""

from collections.abc import Callable, Mapping
from typing import Any

import ndonnx
import onnx


def trace(
    function: Callable[[Any], Mapping[str, Any]],
    name: str,
    shape: tuple[int | str, ...],
    metadata: Mapping[str, str] | None = None,
) -> onnx.ModelProto:
    """The graph of a function from one float32 array to named arrays. A string in `shape` names a free dimension."""
    argument = ndonnx.argument(shape=shape, dtype=ndonnx.float32)
    model = ndonnx.build({name: argument}, dict(function(argument)))
    onnx.helper.set_model_props(model, dict(metadata or {}))
    return model
