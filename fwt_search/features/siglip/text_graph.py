"""The text tower: token embeddings → one vector."""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from fwt_search.features.interface import Records
from fwt_search.features.siglip.geometry import Geometry
from fwt_search.features.siglip.token_table import row_dtype, rows_of
from fwt_search.features.siglip.transformer import Ranges, Tower, read_tensor

_TOKENS_AT_ONCE = 8_000


def build_text_graph(checkpoint: Path, ranges: Ranges | None, geometry: Geometry) -> onnx.ModelProto:
    """`tokens` (1, text length, width) → `vector` (1, the vision tower's width)."""
    tower = Tower(checkpoint, "text_model", geometry.text, ranges)
    graph = tower.graph
    x = graph.input("tokens", np.float32, (1, geometry.text_length, geometry.text.width))
    x = graph.op("Add", x, tower.tensor("embeddings.position_embedding.weight"))
    for layer in range(geometry.text.layers):
        x, _ = tower.attention(x, layer)
        if layer == geometry.text.layers - 1:  # Only the last position is read.
            x = graph.op("Gather", x, np.array(geometry.text_length - 1), axis=1)
        x = tower.layer_feed_forward(x, layer)
    x = graph.linear(tower.norm(x, "final_layer_norm"), *tower.parameters("head"), quantized=False)
    return graph.finish({"vector": graph.unit(x, geometry.vision.width), **tower.probes})


def token_rows(checkpoint: Path, tokens: NDArray[np.int64]) -> Records:
    """Of tokens in rising order. All that lie between them are read."""
    name, first = "text_model.embeddings.token_embedding.weight", int(tokens[0])
    return rows_of(tokens, read_tensor(checkpoint, name, slice(first, int(tokens[-1]) + 1))[tokens - first])


def write_token_table(checkpoint: Path, tokens: NDArray[np.int64], width: int, path: Path) -> None:
    header = {"descr": row_dtype(width).descr, "fortran_order": False, "shape": (len(tokens),)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            file.write(token_rows(checkpoint, tokens[start : start + _TOKENS_AT_ONCE]).tobytes())
