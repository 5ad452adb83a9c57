"""The vision tower: pixels → one vector for the whole photo and one for each region."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from fwt_exporters.graph import Graph, Operand, ints
from fwt_search.features.siglip.geometry import REGIONS, Geometry
from fwt_search.features.siglip.merging import Tokens, checkerboard, merge
from fwt_search.features.siglip.qualities import Plan
from fwt_search.features.siglip.transformer import Ranges, Tower

DISTILLED_FILE = Path(__file__).parents[2] / "data" / "distilled.npz"

_POSITION_WEIGHT = 0.4
"""How much nearness in the photo counts in clustering, against likeness."""
_CLUSTERING_ROUNDS = 4
_REGION_SHARPNESS = 0.4
"""Pooling attention is flattened inside a region, so that all of it counts, not only what is salient in the photo."""


def build_vision_graph(checkpoint: Path, ranges: Ranges | None, geometry: Geometry, plan: Plan) -> onnx.ModelProto:
    """`pixels` (side, side, 3) → `vectors` (1 + REGIONS, width) and `layout` (patches,)."""
    share = plan.distilled_share
    parts = np.load(DISTILLED_FILE) if share else {}
    change = {name: x.astype(np.float32) * (1 if name.endswith(".down") else share) for name, x in parts.items()}
    tower = Tower(checkpoint, "vision_model", geometry.vision, ranges, change)
    graph, width = tower.graph, tower.shape.width
    tokens = _embed(tower, geometry, plan.grid)
    for layer in range(tower.shape.layers):
        values, keys = tower.attention(tokens.values, layer, tokens.attention_bias)
        tokens = replace(tokens, values=values)
        if count := plan.merges.get(layer):
            tokens = merge(graph, tokens, keys, count, width)
        tokens = replace(tokens, values=tower.layer_feed_forward(tokens.values, layer))
    flat = graph.reshape(tokens.values, -1, width)
    layout, masks = _cluster(graph, geometry, tower.norm(flat, "post_layernorm"), tokens.of_patch)
    vectors = _pool(tower, geometry, flat, tokens.of_patch, masks)
    return graph.finish({"vectors": vectors, "layout": layout, **tower.probes})


def _embed(tower: Tower, geometry: Geometry, grid: int) -> Tokens:
    graph, side, order = tower.graph, geometry.patch_size, checkerboard(grid)
    pixels = graph.input("pixels", np.uint8, (grid * side, grid * side, 3))
    patches = graph.op("Transpose", graph.reshape(pixels, grid, side, grid, side * 3), perm=[0, 2, 1, 3])
    patches = graph.op("Gather", graph.reshape(patches, 1, grid**2, -1), order, axis=1)
    weight, bias = tower.parameters("embeddings.patch_embedding")
    weight = weight.transpose(0, 2, 3, 1).reshape(tower.shape.width, -1)
    # On a smaller grid, the nearest trained position is better than a blend of several.
    positions = tower.tensor("embeddings.position_embedding.weight")[_nearest(grid, geometry.grid)[order]]
    values = tower.linear_of_pixels(patches, weight, bias)
    sizes, of_patch = np.ones((grid**2, 1), np.float32), np.argsort(order)[_nearest(geometry.grid, grid)]
    return Tokens(graph.op("Add", values, positions), grid**2, sizes, of_patch)


def _nearest(grid: int, other: int) -> NDArray[np.int64]:
    """(grid²,): the patch of the other grid that lies under the middle of each of this one's."""
    lines = (2 * np.arange(grid) + 1) * other // (2 * grid)
    return np.asarray(lines[:, None] * other + lines).ravel()


def _cluster(graph: Graph, geometry: Geometry, tokens: str, of_patch: Operand) -> tuple[str, str]:
    """K-means on the patches' likeness and nearness → each patch's region, and masks (REGIONS, patches)."""
    op, grid = graph.op, geometry.grid
    mean = op("ReduceMean", op("Gather", tokens, of_patch), ints(0))
    directions = graph.unit(op("Sub", tokens, mean), geometry.vision.width)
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
    return graph.unit(tower.feed_forward(pooled, "head.layernorm", "head.mlp"), width)
