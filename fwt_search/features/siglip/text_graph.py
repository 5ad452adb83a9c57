"""The text tower: token embeddings → one vector."""

from pathlib import Path

import numpy as np
import onnx

from fwt_exporters.quantize import quantize_rows
from fwt_search.features.interface import Records
from fwt_search.features.siglip.geometry import Geometry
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
    return graph.finish({"vector": graph.op("LpNormalization", x), **tower.probes})


def token_rows(checkpoint: Path, geometry: Geometry, start: int, stop: int) -> Records:
    """Token embeddings as int8 rows with a scale each."""
    embeddings = read_tensor(checkpoint, "text_model.embeddings.token_embedding.weight", slice(start, stop))
    rows = np.empty(len(embeddings), _row_dtype(geometry))
    rows["levels"], rows["scale"] = quantize_rows(embeddings)
    return rows


def write_token_table(checkpoint: Path, geometry: Geometry, path: Path) -> None:
    """All tokens' rows, in a file from which a query maps only its own."""
    header = {"descr": _row_dtype(geometry).descr, "fortran_order": False, "shape": (geometry.tokens,)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, geometry.tokens, _TOKENS_AT_ONCE):
            file.write(token_rows(checkpoint, geometry, start, start + _TOKENS_AT_ONCE).tobytes())


def _row_dtype(geometry: Geometry) -> np.dtype[np.void]:
    return np.dtype([("levels", np.int8, geometry.text.width), ("scale", "<f4")])
