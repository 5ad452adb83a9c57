"""The vision tower: pixels → one vector for the whole photo and one for each region."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from fwt_exporters.graph import Graph, Operand, ints
from fwt_search.features.siglip.geometry import BASE, REGIONS, Geometry
from fwt_search.features.siglip.transformer import Ranges, Tower

_SIZE_PENALTY = 0.02
"""Holds back the merging of tokens that already stand for many patches."""
_POSITION_WEIGHT = 0.4
"""How much nearness in the photo counts in clustering, against likeness."""
_CLUSTERING_ROUNDS = 4
_REGION_SHARPNESS = 0.4
"""Pooling attention is flattened inside a region, so that all of it counts, not only what is salient in the photo."""


@dataclass(frozen=True)
class _Tokens:
    values: str
    """(1, tokens, width)"""
    sizes: Operand
    """(tokens, 1): the number of patches in each token."""
    of_patch: Operand
    """(patches,): the token that each patch has gone into."""


def build_vision_graph(checkpoint: Path, ranges: Ranges | None, geometry: Geometry = BASE) -> onnx.ModelProto:
    """`pixels`, and `merges` (tokens to merge in each merge layer) → `vectors` (1 + REGIONS, width), `layout`."""
    tower = Tower(checkpoint, "vision_model", geometry.vision, ranges)
    graph, side, merge_layers = tower.graph, geometry.grid * geometry.patch_size, geometry.merge_layers
    tokens = _embed(tower, geometry, graph.input("pixels", np.uint8, (side, side, 3)))
    merges = graph.input("merges", np.int64, (len(merge_layers),))
    for layer in range(tower.shape.layers):
        values, keys = tower.attention(tokens.values, layer)
        tokens = _Tokens(values, tokens.sizes, tokens.of_patch)
        if layer in merge_layers:
            count = graph.op("Gather", merges, ints(merge_layers.index(layer)))
            tokens = _merge(graph, geometry, tokens, keys, count)
        tokens = _Tokens(tower.layer_feed_forward(tokens.values, layer), tokens.sizes, tokens.of_patch)
    flat = graph.reshape(tokens.values, -1, tower.shape.width)
    layout, masks = _cluster(graph, geometry, tower.norm(flat, "post_layernorm"), tokens.of_patch)
    vectors = _pool(tower, geometry, flat, tokens.of_patch, masks)
    return graph.finish({"vectors": vectors, "layout": layout, **tower.probes})


def _embed(tower: Tower, geometry: Geometry, pixels: str) -> _Tokens:
    graph, grid, side, width = tower.graph, geometry.grid, geometry.patch_size, tower.shape.width
    # Rows run left and right in turn, so that even and odd tokens form a checkerboard for merging.
    order = np.concatenate([row[:: (-1) ** n] for n, row in enumerate(np.arange(geometry.patches).reshape(grid, grid))])
    patches = graph.op("Transpose", graph.reshape(pixels, grid, side, grid, side * 3), perm=[0, 2, 1, 3])
    patches = graph.op("Gather", graph.reshape(patches, 1, geometry.patches, -1), order, axis=1)
    weight, bias = tower.parameters("embeddings.patch_embedding")
    weight = weight.transpose(0, 2, 3, 1).reshape(width, -1)
    # The scaling of pixels to -1..1 is folded into this layer.
    bias = tower.tensor("embeddings.position_embedding.weight")[order] + bias - weight.sum(axis=1)
    values = graph.linear(graph.op("Cast", patches, to=onnx.TensorProto.FLOAT), weight / 127.5, bias, quantized=False)
    return _Tokens(values, np.ones((geometry.patches, 1), np.float32), np.argsort(order))


def _merge(graph: Graph, geometry: Geometry, tokens: _Tokens, keys: str, count: str) -> _Tokens:
    """Token merging (Bolya et al. 2023): the `count` even tokens most like an odd one, by their keys, join it."""
    op, width, end = graph.op, geometry.vision.width, ints(geometry.patches)

    def alternate(x: Operand, first: int) -> str:
        return op("Slice", x, ints(first), end, ints(0), ints(2))

    keys = op("LpNormalization", graph.reshape(keys, -1, width))
    joint_size = op("Add", alternate(tokens.sizes, 0), graph.reshape(alternate(tokens.sizes, 1), 1, -1))
    penalty = op("Log", joint_size)
    likeness = op("Gemm", alternate(keys, 0), alternate(keys, 1), penalty, transB=1, beta=-_SIZE_PENALTY)
    evens, odds = op("Shape", likeness, end=1), op("Shape", likeness, start=1)
    ranking = graph.multi_op("TopK", 2, op("ReduceMax", likeness, ints(1), keepdims=0), evens)[1]
    kept = op("Slice", ranking, count, end)

    # The odd tokens come first in the result, then the even ones that stay.
    total = op("Sub", op("Add", evens, odds), count)
    places = np.arange(geometry.patches)
    partners = op("ArgMax", likeness, axis=1, keepdims=0)
    even_targets = op("ScatterElements", partners, kept, op("Slice", places, odds, total))
    targets = op("Concat", even_targets, op("Slice", places, ints(0), odds), axis=0)
    interleaving = op("Add", places // 2, op("Mul", places % 2, evens))
    targets = op("Gather", targets, op("Slice", interleaving, ints(0), op("Add", evens, odds)))

    def summed(x: Operand, columns: int) -> str:
        zeros = op("ConstantOfShape", op("Concat", total, ints(columns), axis=0))
        return op("ScatterND", zeros, graph.reshape(targets, -1, 1), x, reduction="add")

    weighted = op("Mul", graph.reshape(tokens.values, -1, width), tokens.sizes)
    sizes = summed(tokens.sizes, 1)
    # A plain mean is shorter than its parts, which later layers have never seen; so it gets their mean length.
    lengths = op("Div", summed(op("ReduceL2", weighted, ints(1)), 1), sizes)
    values = op("Mul", op("LpNormalization", summed(weighted, width)), lengths)
    return _Tokens(graph.reshape(values, 1, -1, width), sizes, op("Gather", targets, tokens.of_patch))


def _cluster(graph: Graph, geometry: Geometry, tokens: str, of_patch: Operand) -> tuple[str, str]:
    """K-means on the patches' likeness and nearness → each patch's region, and masks (REGIONS, patches)."""
    op, grid = graph.op, geometry.grid
    mean = op("ReduceMean", op("Gather", tokens, of_patch), ints(0))
    directions = op("LpNormalization", op("Sub", tokens, mean))
    kernel = op("Gather", op("Gather", op("Gemm", directions, directions, transB=1), of_patch), of_patch, axis=1)
    positions = np.stack(np.divmod(np.arange(geometry.patches), grid), axis=1) * _POSITION_WEIGHT / (grid - 1)
    kernel = op("Add", kernel, (positions @ positions.T).astype(np.float32))

    tiles = geometry.starting_regions.astype(np.float32)
    masks: Operand = tiles
    for _ in range(_CLUSTERING_ROUNDS):
        shares = op("LpNormalization", masks, p=1)
        products = op("MatMul", shares, kernel)
        squares = op("ReduceSum", op("Mul", products, shares), ints(1))
        layout = op("ArgMax", op("Sub", op("Add", products, products), squares), axis=0, keepdims=0)
        members = op("Cast", op("Equal", layout, np.arange(REGIONS)[:, None]), to=onnx.TensorProto.FLOAT)
        masks = filled = op("Where", op("Greater", op("ReduceMax", members, ints(1)), np.float32(0)), members, tiles)
    return layout, filled


def _pool(tower: Tower, geometry: Geometry, tokens: str, of_patch: Operand, masks: str) -> str:
    """The attention-pooling head, once over all patches and once inside each mask."""
    graph, op, width, heads = tower.graph, tower.graph.op, tower.shape.width, tower.shape.heads
    query_weight, key_weight, value_weight = np.split(tower.tensor("head.attention.in_proj_weight"), 3)
    query_bias, _, value_bias = np.split(tower.tensor("head.attention.in_proj_bias"), 3)
    # The head has one fixed query, so its attention logits are linear in the tokens.
    query = (query_weight @ tower.tensor("head.probe").ravel() + query_bias).reshape(heads, -1)
    logit_weight = np.einsum("hd,hdw->hw", query, key_weight.reshape(heads, -1, width)) / query.shape[1] ** 0.5
    logits = op("Gemm", logit_weight, tower.norm(tokens, "post_layernorm"), transB=1)
    logits = graph.reshape(op("Gather", logits, of_patch, axis=1), heads, 1, geometry.patches)
    outside = op("Mul", op("Sub", masks, np.float32(1)), np.float32(1e4))
    region_logits = op("Add", op("Mul", logits, np.float32(_REGION_SHARPNESS)), outside)
    attention = op("Softmax", op("Concat", logits, region_logits, axis=1))

    values = op("Gather", tower.normed_linear(tokens, "post_layernorm", value_weight, value_bias), of_patch)
    values = op("Transpose", graph.reshape(values, geometry.patches, heads, -1), perm=[1, 0, 2])
    pooled = graph.reshape(op("Transpose", op("MatMul", attention, values), perm=[1, 0, 2]), -1, width)
    pooled = graph.linear(pooled, *tower.parameters("head.attention.out_proj"), quantized=False)
    return op("LpNormalization", tower.feed_forward(pooled, "head.layernorm", "head.mlp"))
