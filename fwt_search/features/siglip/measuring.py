"""Running a checkpoint in float32, to measure what its int8 graphs need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from fwt_search.base.errors import ModelError
from fwt_search.base.progress import Progress, Step
from fwt_search.base.runtime import open_session
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.checkpoint import Checkpoint
from fwt_search.features.siglip.encoder import Encoder, pixels_of
from fwt_search.features.siglip.geometry import Geometry
from fwt_search.features.siglip.qualities import BEST_QUALITY, plan_of
from fwt_search.features.siglip.text_graph import build_text_graph, token_rows
from fwt_search.features.siglip.token_table import embeddings_of
from fwt_search.features.siglip.tokenizer import Tokenizer
from fwt_search.features.siglip.transformer import tensor_shapes
from fwt_search.features.siglip.vision_graph import build_vision_graph

SAMPLE_TEXTS = (
    "a dog",
    "sunset",
    "wall",
    "img 2031",
    "serengeti",
    "a photo of a red vintage car.",
    "a photo of a birthday party.",
    "a fork in the background",
    "two children are playing football in a park near the old church on a sunny afternoon",
)


@dataclass(frozen=True)
class FloatRun:
    ranges: dict[str, Floats]
    vectors: Floats
    """(photos + texts, width): what the towers give without quantisation or merging."""

    def agreement(self, encoder: Encoder, images: Sequence[Image]) -> float:
        """The mean cosine between these vectors and the int8 ones, in the tower that agrees less."""
        ours = [*(encoder.regions(image, BEST_QUALITY)[0][0] for image in images), *map(encoder.embed, SAMPLE_TEXTS)]
        return min(float(tower.mean()) for tower in np.split(np.vecdot(ours, self.vectors), [len(images)]))


def run_in_float(
    checkpoint: Checkpoint, images: Sequence[Image], *, offline: bool = False, progress: Progress | None = None
) -> FloatRun:
    geometry = checkpoint.geometry
    tokenizer_file, weights = checkpoint.files(offline=offline, progress=progress)
    _check_shapes(weights, geometry)
    texts = [{"tokens": x} for x in _sample_embeddings(tokenizer_file, weights, geometry)]
    photos = [{"pixels": pixels_of(image, geometry, geometry.grid)} for image in images]
    ranges: dict[str, Floats] = {}
    vectors: list[Floats] = []

    def measure(graph: bytes, inputs: Iterable[dict[str, Any]]) -> None:
        session = open_session(graph)
        main, *names = (output.name for output in session.get_outputs() if output.name != "layout")
        for given in inputs:
            result, *probes = session.run([main, *names], given)
            vectors.append(result[0])
            for name, values in zip(names, probes, strict=True):
                rows = np.vstack([values.reshape(-1, values.shape[-1]), *ranges.get(name, ())])
                ranges[name] = np.array([rows.min(axis=0), rows.max(axis=0)])
            if progress:
                progress(Step("Measuring the model", len(vectors), len(photos) + len(texts)))

    measure(build_vision_graph(weights, None, geometry, plan_of(BEST_QUALITY, checkpoint)).SerializeToString(), photos)
    measure(build_text_graph(weights, None, geometry).SerializeToString(), texts)
    if not np.isfinite(vectors).all():
        raise ModelError(f"the weights in {weights} are damaged: they give no finite vectors")
    return FloatRun(ranges, np.array(vectors))


def _sample_embeddings(tokenizer_file: Path, weights: Path, geometry: Geometry) -> list[Floats]:
    try:
        tokenizer = Tokenizer(tokenizer_file, geometry.text_length)
    except (RuntimeError, OSError) as error:
        raise ModelError(f"{tokenizer_file} is no SentencePiece model") from error
    if not 0 < len(tokenizer) <= geometry.tokens:
        raise ModelError(f"{tokenizer_file} is another model's: it has {len(tokenizer)} tokens, not {geometry.tokens}")
    rows = ([token_rows(weights, token) for token in tokenizer.ids(text)[:, None]] for text in SAMPLE_TEXTS)
    return [embeddings_of(np.concatenate(text)) for text in rows]


def _check_shapes(weights: Path, geometry: Geometry) -> None:
    """A configuration that names too few layers would otherwise give wrong vectors without a sign."""
    shapes, vision, text = tensor_shapes(weights), geometry.vision, geometry.text
    expected: dict[str, list[int] | None] = {
        "vision_model.embeddings.patch_embedding.weight": [vision.width, 3, geometry.patch_size, geometry.patch_size],
        "vision_model.embeddings.position_embedding.weight": [geometry.patches, vision.width],
        "text_model.embeddings.token_embedding.weight": [geometry.tokens, text.width],
        "text_model.embeddings.position_embedding.weight": [geometry.text_length, text.width],
        "text_model.head.weight": [vision.width, text.width],
    }
    for name, tower in (("vision_model", vision), ("text_model", text)):
        expected[f"{name}.encoder.layers.{tower.layers - 1}.layer_norm1.weight"] = [tower.width]
        expected[f"{name}.encoder.layers.{tower.layers}.layer_norm1.weight"] = None
    for name, shape in expected.items():
        if (found := shapes.get(name)) != shape:
            raise ModelError(
                f"{weights} does not fit its config.json: {name} is {found or 'absent'}, not {shape or 'absent'}"
            )
