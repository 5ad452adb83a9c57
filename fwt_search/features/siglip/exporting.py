"""Turning a checkpoint into the files that the encoder runs from."""

import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from fwt_exporters.graph import SharedConstants
from fwt_search.base.cache import cached_file
from fwt_search.base.progress import Progress, Step
from fwt_search.features.siglip.checkpoint import TOKENIZER, Checkpoint
from fwt_search.features.siglip.qualities import PLANS, plan_of
from fwt_search.features.siglip.text_graph import build_text_graph, write_token_table
from fwt_search.features.siglip.tokenizer import Tokenizer
from fwt_search.features.siglip.transformer import Ranges
from fwt_search.features.siglip.vision_graph import build_vision_graph


def export(checkpoint: Checkpoint, ranges: Ranges, folder: Path, *, offline: bool, progress: Progress | None) -> None:
    """Everything at once, so that no later use needs the network. Files that are there already are kept."""
    geometry = checkpoint.geometry
    tokenizer, weights = checkpoint.files(offline=offline, progress=progress)
    vision = {x: partial(build_vision_graph, weights, ranges, geometry, plan_of(x, checkpoint)) for x in PLANS}
    tokens = np.arange(geometry.tokens)
    if checkpoint.tokenizer == TOKENIZER:
        tokens = Tokenizer(tokenizer, geometry.text_length).without_capitals()
    steps: tuple[Callable[[], object], ...] = (
        partial(_write_tower, folder, "vision", vision),
        partial(_write_tower, folder, "text", {"phrase": partial(build_text_graph, weights, ranges, geometry)}),
        partial(cached_file, folder / "tokens.npy", partial(write_token_table, weights, tokens, geometry.text.width)),
        partial(cached_file, folder / checkpoint.tokenizer.name, partial(shutil.copyfile, tokenizer)),
    )
    for done, step in enumerate(steps, 1):
        step()
        if progress:
            progress(Step("Converting the model", done, len(steps)))
    shutil.rmtree(checkpoint.downloads, ignore_errors=True)


def _write_tower(folder: Path, tower: str, builders: Mapping[str, Callable[[], onnx.ModelProto]]) -> None:
    """`TOWER.NAME.onnx` for each graph, and `TOWER.weights` for all. They are only of use together."""
    weights, graphs = folder / f"{tower}.weights", {folder / f"{tower}.{x}.onnx": builders[x] for x in builders}

    def write(draft: Path) -> None:
        with draft.open("wb") as file:
            constants = SharedConstants(weights.name, file)
            for path, build in graphs.items():
                constants.take_from(graph := build())
                path.unlink(missing_ok=True)
                cached_file(path, partial(onnx.save_model, graph, format="protobuf"))

    cached_file(weights, write, *graphs)
