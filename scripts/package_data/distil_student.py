"""The vision graph in PyTorch, with a trainable change of its weights. It follows `vision_graph.py` step by step."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fwt_search.features.siglip import merging, vision_graph
from fwt_search.features.siglip.geometry import BASE, REGIONS
from fwt_search.features.siglip.qualities import Plan
from fwt_search.features.siglip.transformer import read_tensor, tensor_shapes

TOWER = "vision_model."
RANK = 32
POSITIONS = "embeddings.position_embedding.weight"
WIDTH, HEADS = BASE.vision.width, BASE.vision.heads


class Student:
    """`change` holds `NAME.up` and `NAME.down` for a matrix, whose product is added to it, and `NAME` for the rest."""

    def __init__(self, checkpoint: Path, precision: torch.dtype, start: Mapping[str, np.ndarray]) -> None:
        """The large products are taken in `precision`, and `start` is an earlier change or empty."""
        self._precision = precision
        self._weights: dict[str, Tensor] = {}
        self.change = {name: torch.tensor(x).float() for name, x in start.items()}
        for name in sorted(x.removeprefix(TOWER) for x in tensor_shapes(checkpoint) if x.startswith(TOWER)):
            weight = torch.tensor(read_tensor(checkpoint, TOWER + name))
            if weight.ndim == 1 or name in (POSITIONS, "head.probe"):
                self.change.setdefault(name, torch.zeros_like(weight))
            else:
                weight = weight.flatten(1).to(precision)
                outputs, inputs = weight.shape
                self.change.setdefault(f"{name}.down", torch.randn(RANK, inputs) / (3 * inputs) ** 0.5)
                self.change.setdefault(f"{name}.up", torch.zeros(outputs, RANK))
            self._weights[name] = weight
        for tensor in self.change.values():
            tensor.requires_grad_()

    def __call__(self, pixels: Tensor, plan: Plan) -> tuple[Tensor, Tensor]:
        """uint8 (photos, side, side, 3) → vectors (photos, 1 + REGIONS, width), masks (photos, REGIONS, patches)."""
        photos, grid, side = len(pixels), plan.grid, BASE.patch_size
        order = merging.checkerboard(grid)
        patches = (pixels / 127.5 - 1).reshape(photos, grid, side, grid, side, 3).permute(0, 1, 3, 5, 2, 4)
        x = self._linear(patches.reshape(photos, grid**2, -1)[:, order], "embeddings.patch_embedding")
        x = x + self._changed(POSITIONS)[vision_graph._nearest(grid, BASE.grid)[order]]
        sizes = torch.ones(photos, grid**2, 1)
        of_patch = torch.tensor(np.argsort(order)[vision_graph._nearest(BASE.grid, grid)]).expand(photos, -1)
        for number in range(BASE.vision.layers):
            layer = f"encoder.layers.{number}"
            normed = self._norm(x, f"{layer}.layer_norm1").to(self._precision)
            parts = [self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            bias = sizes.log().reshape(photos, 1, 1, -1) * merging._SIZE_IN_ATTENTION
            mixed = _attention(*map(_by_head, parts), bias)
            x = x + self._linear(mixed.transpose(1, 2).flatten(2), f"{layer}.self_attn.out_proj")
            if count := plan.merges.get(number):
                targets = _targets(parts[1].float(), sizes, count)
                x, sizes = _merged(x, sizes, targets, count)
                of_patch = targets.gather(1, of_patch)
            x = self._feed_forward(x, f"{layer}.layer_norm2", f"{layer}.mlp")
        x, spread = self._norm(x, "post_layernorm"), functional.one_hot(of_patch, x.shape[1]).float()
        masks = _clusters(spread @ x)
        return self._pool(x, spread, masks), masks

    def _pool(self, tokens: Tensor, spread: Tensor, masks: Tensor) -> Tensor:
        name = "head.attention.in_proj_weight"
        weights = (self._weights[name] + self.change[f"{name}.up"] @ self.change[f"{name}.down"]).chunk(3)
        biases = self._changed("head.attention.in_proj_bias").chunk(3)
        query = (weights[0] @ self._changed("head.probe").ravel() + biases[0]).reshape(HEADS, -1)
        logit_weight = torch.einsum("hd,hdw->hw", query, weights[1].reshape(HEADS, -1, WIDTH)) / query.shape[1] ** 0.5
        logits = (spread @ (tokens @ logit_weight.T)).transpose(1, 2)[:, :, None]
        in_regions = logits * vision_graph._REGION_SHARPNESS + (masks[:, None] - 1) * 1e4
        values = _by_head(spread @ functional.linear(tokens, weights[2], biases[2]))
        pooled = (torch.cat([logits, in_regions], 2).softmax(-1) @ values).transpose(1, 2).flatten(2)
        pooled = self._linear(pooled, "head.attention.out_proj").float()
        return functional.normalize(self._feed_forward(pooled, "head.layernorm", "head.mlp"), dim=-1)

    def _feed_forward(self, x: Tensor, norm: str, mlp: str) -> Tensor:
        # PyTorch's exact GELU is five times as fast as the graph's tanh form, and differs by less than its rounding.
        hidden = functional.gelu(self._linear(self._norm(x, norm), f"{mlp}.fc1"))
        return x + self._linear(hidden, f"{mlp}.fc2")

    def _linear(self, x: Tensor, layer: str) -> Tensor:
        down, up = (self.change[f"{layer}.weight.{part}"].to(self._precision) for part in ("down", "up"))
        rows, bias = x.flatten(0, 1).to(self._precision), self._changed(f"{layer}.bias").to(self._precision)
        fixed = functional.linear(rows, self._weights[f"{layer}.weight"], bias)
        return fixed.addmm_(rows @ down.T, up.T).unflatten(0, x.shape[:2])

    def _norm(self, x: Tensor, layer: str) -> Tensor:
        gain, shift = (self._changed(f"{layer}.{part}") for part in ("weight", "bias"))
        return functional.layer_norm(x, (WIDTH,), gain, shift, BASE.vision.epsilon)

    def _changed(self, name: str) -> Tensor:
        return self._weights[name] + self.change[name]


def _by_head(x: Tensor) -> Tensor:
    return x.unflatten(2, (HEADS, -1)).transpose(1, 2)


def _attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """PyTorch's own takes several times as long for the gradients."""
    logits = queries.float() @ keys.float().mT * queries.shape[-1] ** -0.5 + bias
    return logits.softmax(-1).to(values.dtype) @ values


@torch.no_grad()
def _targets(keys: Tensor, sizes: Tensor, count: int) -> Tensor:
    """(photos, tokens): each one's index after `count` even tokens have joined odd ones."""
    keys, (photos, tokens, _) = functional.normalize(keys, dim=-1), keys.shape
    joint_size = sizes[:, ::2] + sizes[:, 1::2].mT
    best, partners = (keys[:, ::2] @ keys[:, 1::2].mT - merging._SIZE_PENALTY * joint_size.log()).max(-1)
    kept = best.argsort(descending=True)[:, count:]
    targets = torch.empty(photos, tokens, dtype=torch.long)
    targets[:, ::2] = partners.scatter(1, kept, torch.arange(tokens // 2, tokens - count).expand(photos, -1))
    targets[:, 1::2] = torch.arange(tokens // 2)
    return targets


def _merged(x: Tensor, sizes: Tensor, targets: Tensor, count: int) -> tuple[Tensor, Tensor]:
    members, weighted = functional.one_hot(targets, x.shape[1] - count).float().mT, x * sizes
    sizes = members @ sizes
    lengths = members @ weighted.norm(dim=-1, keepdim=True) / sizes
    return functional.normalize(members @ weighted, dim=-1) * lengths, sizes


@torch.no_grad()
def _clusters(patches: Tensor) -> Tensor:
    directions = functional.normalize(patches - patches.mean(1, keepdim=True), dim=-1)
    positions = torch.cartesian_prod(*[torch.arange(BASE.grid)] * 2) * vision_graph._POSITION_WEIGHT / (BASE.grid - 1)
    kernel = directions @ directions.mT + positions @ positions.T
    masks = tiles = torch.tensor(BASE.starting_regions).float().expand(len(patches), -1, -1)
    for _ in range(vision_graph._CLUSTERING_ROUNDS):
        shares = functional.normalize(masks, p=1, dim=-1)
        products = shares @ kernel
        layout = (2 * products - (products * shares).sum(-1, keepdim=True)).argmax(1)
        members = functional.one_hot(layout, REGIONS).float().mT
        masks = torch.where(members.any(-1, keepdim=True), members, tiles)
    return masks
