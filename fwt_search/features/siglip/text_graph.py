"""The text tower: token embeddings → one vector."""

from pathlib import Path

import numpy as np
import onnx

from fwt_exporters.quantize import quantize_rows
from fwt_search.features.siglip.geometry import TEXT_LENGTH, WIDTH
from fwt_search.features.siglip.transformer import LAYERS, Ranges, Tower, read_tensor

_TOKENS = 256_000
_TOKENS_AT_ONCE = 8_000


def build_text_graph(checkpoint: Path, ranges: Ranges | None) -> onnx.ModelProto:
    """`tokens` (1, TEXT_LENGTH, WIDTH) → `vector` (1, WIDTH)."""
    tower = Tower(checkpoint, "text_model", ranges)
    graph = tower.graph
    x = graph.input("tokens", np.float32, (1, TEXT_LENGTH, WIDTH))
    x = graph.op("Add", x, tower.tensor("embeddings.position_embedding.weight"))
    for layer in range(LAYERS):
        x, _ = tower.attention(x, layer)
        if layer == LAYERS - 1:  # Only the last position is read.
            x = graph.op("Gather", x, np.array(TEXT_LENGTH - 1), axis=1)
        x = tower.layer_feed_forward(x, layer)
    x = graph.linear(tower.norm(x, "final_layer_norm"), *tower.parameters("head"), quantized=False)
    return graph.finish({"vector": graph.op("LpNormalization", x), **tower.probes})


def write_token_table(checkpoint: Path, path: Path) -> None:
    """The token embeddings as int8 rows with a scale each, in a file from which a query maps only its own rows."""
    dtype = np.dtype([("levels", np.int8, WIDTH), ("scale", "<f4")])
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.descr, "fortran_order": False, "shape": (_TOKENS,)})
        for start in range(0, _TOKENS, _TOKENS_AT_ONCE):
            rows = slice(start, start + _TOKENS_AT_ONCE)
            block = np.empty(_TOKENS_AT_ONCE, dtype)
            embeddings = read_tensor(checkpoint, "text_model.embeddings.token_embedding.weight", rows)
            block["levels"], block["scale"] = quantize_rows(embeddings)
            file.write(block.tobytes())
