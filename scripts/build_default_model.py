"""Make the package data of the default model.

    python scripts/build_default_model.py DATA [STEP...]

DATA is the folder of labelled photo sets (docs/benchmarks.md). Each step needs the ones before it:

probe        saturation.onnx: a product that overflows on CPUs without VNNI
ranges       ranges.npz: the range of each layer norm's channels, for int8. Raise `encoder.VERSION` with it.
embeddings   embeddings.npz: the vocabulary's text embeddings. Run it after editing vocabulary.txt.
codec        codec.npz: the mean and main directions of region vectors. Raise `encoder.VERSION` with it.
topics       topics.npz: pLSA on scenes.txt
calibration  calibration.json: a few weights that all words share

Only the calibration reads labels, and only those of every second photo: the others stay unseen.
"""

import json
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy.sparse import csr_array

from calibration import calibrate
from fwt_exporters.graph import Graph
from fwt_exporters.quantize import quantize_rows
from fwt_search.arrays import unit
from fwt_search.cache import cache_folder
from fwt_search.features.siglip.checkpoint import WEIGHTS, fetch
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.features.siglip.encoder import RANGES_FILE, Encoder, pixels_of
from fwt_search.features.siglip.features import CODEC_FILE, QUALITIES, SiglipFeatures
from fwt_search.features.siglip.text_graph import build_text_graph
from fwt_search.features.siglip.vision_graph import build_vision_graph
from fwt_search.models import builtin
from fwt_search.models.open_model import embed_phrase
from fwt_search.models.topics import fit_topics
from fwt_search.models.vocabulary import build_vocabulary, content_lines, split_list
from fwt_search.runtime import open_session
from photo_sets import PhotoSet, decoded

TOPICS = 200
PARENT_SHARE = 0.2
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


def on_every_core(function: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(pool.map(function, values))


def probe(data: Path) -> None:
    graph = Graph("saturation")
    product = graph.op("MatMulInteger", graph.input("levels", np.uint8, (8, 32)), np.full((32, 32), 127, np.int8))
    (builtin.DATA / "saturation.onnx").write_bytes(graph.finish({"product": product}).SerializeToString())


def ranges(data: Path) -> None:
    weights = fetch(WEIGHTS, cache_folder() / "build")
    photos = [
        *PhotoSet.read(data / "corel5k/train.csv").files[::400],
        *PhotoSet.read(data / "ade20k/labels.csv").files[::200],
        *sorted((data / "camera").iterdir()),
    ]
    measured = {}

    def measure(graph: Any, inputs: list[dict[str, Any]]) -> None:
        names = [output.name for output in graph.graph.output if "norm" in output.name]
        session = open_session(graph.SerializeToString())
        for name, *values in zip(names, *(session.run(names, x) for x in inputs), strict=True):
            rows = np.vstack([x.reshape(-1, x.shape[-1]) for x in values])
            measured[name] = np.array([rows.min(axis=0), rows.max(axis=0)])

    unmerged = np.array(QUALITIES["best"])
    measure(build_vision_graph(weights, None), [{"pixels": pixels_of(decoded(x)), "merges": unmerged} for x in photos])
    measure(build_text_graph(weights, None), [{"tokens": Encoder().token_embeddings(x)} for x in SAMPLE_TEXTS])
    np.savez_compressed(RANGES_FILE, **measured)


def embeddings(data: Path) -> None:
    encoder = Encoder()
    entries = builtin.builtin_entries()
    vectors = on_every_core(lambda entry: embed_phrase(encoder, entry.description), entries)
    own = {entry.word: vector for entry, vector in zip(entries, vectors, strict=True)}
    # A kind leans towards its parents, so that an empty café is less of a `waiter`, and so less of a `person`.
    leaning = [own[x.word] + sum(PARENT_SHARE / len(x.parents) * own[parent] for parent in x.parents) for x in entries]
    levels, scales = quantize_rows(unit(np.array(leaning)))
    np.savez(builtin.EMBEDDINGS_FILE, levels=levels, scales=scales)


def codec(data: Path) -> None:
    features = SiglipFeatures()
    photos = [
        *PhotoSet.read(data / "corel5k/train.csv").files[::10],
        *PhotoSet.read(data / "ade20k/labels.csv").files[::2],
        *PhotoSet.read(data / "coco/labels.csv").files[::2],
    ]
    regions = on_every_core(lambda path: features.encoder.regions(decoded(path), features.merges)[0][1:], photos)
    fitted = RegionCodec.fit(np.vstack(regions), builtin.builtin_embeddings())
    np.savez(CODEC_FILE, **{name: array.astype(np.float16) for name, array in vars(fitted).items()})


def topics(data: Path) -> None:
    vocabulary = build_vocabulary(builtin.builtin_entries())
    ids = {word: number for number, word in enumerate(vocabulary.words)}
    scenes = [split_list(line) for line in content_lines((builtin.DATA / "scenes.txt").read_text(encoding="utf-8"))]
    counts = np.zeros((len(scenes), len(ids)))
    for row, scene in zip(counts, scenes, strict=True):
        row[[ids[x] for word in scene for x in (word, *vocabulary.broader.get(word, ()))]] = 1
    word_given_topic = fit_topics(csr_array(counts), TOPICS)
    totals = counts.sum(axis=0) + 0.5
    np.savez_compressed(
        builtin.TOPICS_FILE,
        word_given_topic=np.where(word_given_topic < 1e-6, 0, word_given_topic),
        word_prior=(totals / totals.sum()).astype(np.float32),
    )


def calibration(data: Path) -> None:
    sets = [PhotoSet.read(data / name / "labels.csv").part(slice(0, None, 2)) for name in ("ade20k", "coco")]
    weights = calibrate(builtin.builtin_model(SiglipFeatures()), sets)
    builtin.CALIBRATION_FILE.write_text(json.dumps(weights, indent=2) + "\n")


STEPS = {step.__name__: step for step in (probe, ranges, embeddings, codec, topics, calibration)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(STEPS):
        sys.exit(__doc__)
    for name in sys.argv[2:] or STEPS:
        print(name, file=sys.stderr)
        STEPS[name](Path(sys.argv[1]))
