"""Token merging (Bolya et al. 2023), as ONNX nodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.graph import Graph, Operand, ints

_SIZE_PENALTY = 0.02
"""Holds back the merging of tokens that already stand for many patches."""
_SIZE_IN_ATTENTION = 0.6
"""A token of n patches draws n to this power times the attention. The paper's 1 strays further from no merging."""


@dataclass(frozen=True)
class Tokens:
    values: str
    """(1, count, width)"""
    count: int
    sizes: Operand
    """(count, 1): the number of patches in each token."""
    of_patch: Operand
    """(patches,): the token that each patch of the checkpoint's own grid has gone into."""
    attention_bias: str = ""
    """(count, count), once tokens differ in size."""


def checkerboard(grid: int) -> NDArray[np.int64]:
    """The patches in an order that runs left and right in turn, so that even and odd tokens are neighbours."""
    return np.concatenate([row[:: (-1) ** n] for n, row in enumerate(np.arange(grid**2).reshape(grid, grid))])


def merge(graph: Graph, tokens: Tokens, keys: str, count: int, width: int) -> Tokens:
    """The `count` even tokens most like an odd one, by their keys, join it."""
    op, left = graph.op, tokens.count - count
    targets = _targets(graph, tokens, graph.reshape(keys, -1, width), count, width)

    def summed(x: Operand, columns: int) -> str:
        zeros = op("ConstantOfShape", ints(left, columns))
        return op("ScatterND", zeros, graph.reshape(targets, -1, 1), x, reduction="add")

    weighted = op("Mul", graph.reshape(tokens.values, -1, width), tokens.sizes)
    sizes = summed(tokens.sizes, 1)
    # A plain mean is shorter than its parts, which later layers have never seen; so it gets their mean length.
    lengths = op("Sqrt", op("ReduceSum", op("Mul", weighted, weighted), ints(1)))  # ReduceL2 is three times as slow.
    lengths = op("Div", summed(lengths, 1), sizes)
    values = op("Mul", graph.unit(summed(weighted, width), width), lengths)
    bias = op("Mul", op("Log", graph.reshape(sizes, 1, left)), np.float32(_SIZE_IN_ATTENTION))
    of_patch = op("Gather", targets, tokens.of_patch)
    return Tokens(graph.reshape(values, 1, left, width), left, sizes, of_patch, op("Expand", bias, ints(left, left)))


def _targets(graph: Graph, tokens: Tokens, keys: str, count: int, width: int) -> str:
    """(tokens,): each one's index afterwards. The odd tokens come first, then the even ones that stay."""
    op, indices = graph.op, np.arange(tokens.count)
    even, odd = indices[::2], indices[1::2]
    joint_size = op("Add", op("Gather", tokens.sizes, even), graph.reshape(op("Gather", tokens.sizes, odd), 1, -1))
    directions = [graph.unit(op("Gather", keys, half), width) for half in (even, odd)]
    likeness = op("Gemm", *directions, op("Log", joint_size), transB=1, beta=-_SIZE_PENALTY)
    ranking = graph.multi_op("TopK", 2, op("ReduceMax", likeness, ints(1), keepdims=0), ints(len(even)))[1]
    kept = op("Slice", ranking, ints(count), ints(len(even)))
    partners = op("ArgMax", likeness, axis=1, keepdims=0)
    of_even = op("ScatterElements", partners, kept, np.arange(len(odd), tokens.count - count))
    return op("Gather", op("Concat", of_even, np.arange(len(odd)), axis=0), np.argsort([*even, *odd]))
