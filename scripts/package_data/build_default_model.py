"""Make the package data of the default model.

    python -m scripts.package_data.build_default_model DATA [STEP...]

DATA is the folder of labelled photo sets (docs/development/photo-sets.md). Each step needs the ones before it:

products     transpose.onnx and multiply.onnx: the two steps of a scan that NumPy is slow at
ranges       ranges.npz: the range of each layer norm's channels, for int8. Raise `encoder._GRAPHS` with it.
embeddings   embeddings.npz: the vocabulary's text embeddings. Run it after editing vocabulary.txt.
codec        codec.npz: the mean and main directions of region vectors. Raise `encoder.VERSION` with it.
topics       topics.npz: pLSA on scenes.txt
calibration  calibration.json: a few weights that all words share, and the spread of cosines that they suit
doubts       doubts.npy: how much each word and its family are hinted at by photos at large

Only the calibration reads labels, and only those of every second photo: the others stay unseen.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from fwt_exporters.graph import Graph
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.features.siglip.encoder import RANGES_FILE, Encoder
from fwt_search.features.siglip.features import CODEC_FILE, SiglipFeatures
from fwt_search.features.siglip.measuring import run_in_float
from fwt_search.models import builtin
from fwt_search.models.interface import Text
from fwt_search.models.open_model import OpenModel
from fwt_search.models.topics import fit_topics, word_prior
from fwt_search.models.vocabulary import build_vocabulary, content_lines, split_list
from fwt_search.training.conversion import region_vectors, spread, write_embeddings
from fwt_search.training.options import TrainingOptions
from scripts.common.photo_sets import PhotoSet, decoded
from scripts.package_data.calibration import calibrate

TOPICS = 200
USUAL_QUANTILE = 0.25
"""A word's usual probability is that in a photo without it. Half of all photos may show an animal, or the sky."""
USUAL_LOGIT = -2.9
"""The most that it may be, once the word's doubt is taken off: a probability of 0.05."""


def sample_regions(data: Path, step: int = 1) -> np.ndarray:
    photos = [
        *PhotoSet.read(data / "corel5k/train.csv").files[::10],
        *PhotoSet.read(data / "ade20k/labels.csv").files[::2],
        *PhotoSet.read(data / "coco/labels.csv").files[::2],
    ]
    return region_vectors(Encoder(), [decoded(path) for path in photos[::step]], TrainingOptions())


def products(data: Path) -> None:
    graph = Graph("transpose")
    turned = graph.op("Transpose", graph.input("rows", np.uint8, ("rows", "columns")))
    (builtin.DATA / "transpose.onnx").write_bytes(graph.finish({"turned": turned}).SerializeToString())

    graph = Graph("multiply")
    left = graph.input("left", np.uint8, ("rows", "terms"))
    right = graph.input("right", np.int8, ("batch", "terms", "columns"))
    product = graph.op("MatMulInteger", left, right, graph.input("zero", np.uint8, ()))
    (builtin.DATA / "multiply.onnx").write_bytes(graph.finish({"product": product}).SerializeToString())


def ranges(data: Path) -> None:
    photos = [
        *PhotoSet.read(data / "corel5k/train.csv").files[::400],
        *PhotoSet.read(data / "ade20k/labels.csv").files[::200],
        *sorted((data / "camera").iterdir()),
    ]
    np.savez_compressed(RANGES_FILE, **run_in_float(DEFAULT_CHECKPOINT, [decoded(x) for x in photos]).ranges)


def embeddings(data: Path) -> None:
    write_embeddings(Encoder(), builtin.EMBEDDINGS_FILE, TrainingOptions())


def codec(data: Path) -> None:
    fitted = RegionCodec.fit(sample_regions(data), builtin.builtin_embeddings())
    np.savez(CODEC_FILE, **{name: array.astype(np.float16) for name, array in vars(fitted).items()})


def topics(data: Path) -> None:
    vocabulary = build_vocabulary(builtin.builtin_entries())
    ids = {word: number for number, word in enumerate(vocabulary.words)}
    scenes = [split_list(line) for line in content_lines((builtin.DATA / "scenes.txt").read_text(encoding="utf-8"))]
    counts = np.zeros((len(scenes), len(ids)))
    for row, scene in zip(counts, scenes, strict=True):
        row[[ids[x] for word in scene for x in (word, *vocabulary.broader.get(word, ()))]] = 1
    word_given_topic = fit_topics(csr_array(counts), TOPICS)
    np.savez_compressed(
        builtin.TOPICS_FILE,
        word_given_topic=np.where(word_given_topic < 1e-6, 0, word_given_topic),
        word_prior=word_prior(counts.sum(axis=0)),
    )


def calibration(data: Path) -> None:
    sets = [PhotoSet.read(data / name / "labels.csv").part(slice(0, None, 2)) for name in ("ade20k", "coco")]
    weights = calibrate(builtin.builtin_model(SiglipFeatures()), sets)
    usual = round(spread(sample_regions(data, step=10), builtin.builtin_embeddings()), 4)
    fitted = {**builtin.builtin_calibration(), **weights, "spread": usual}
    builtin.CALIBRATION_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


def doubts(data: Path) -> None:
    model = builtin.builtin_model(SiglipFeatures())
    photos = [*sorted((data / "distil").iterdir())[::8], *PhotoSet.read(data / "corel5k/train.csv").files[::24]]
    codes = TrainingOptions().map("Encoding photos", lambda path: model.encode(decoded(path)), photos)
    np.save(builtin.DOUBTS_FILE, fit_doubts(model, np.concatenate(list(codes))))


def fit_doubts(model: OpenModel, codes: np.ndarray) -> np.ndarray:
    """A broad word is its likeliest kind, so a large family is hinted at everywhere. Its kinds share its doubt."""
    plain = OpenModel(model.vocabulary, model.features, model.scorer, replace(model.context, doubts=None))
    usual = logit(np.quantile(plain.annotate(codes, [Text()] * len(codes)).seen, USUAL_QUANTILE, axis=0))
    for word, kinds in enumerate(model.hierarchy.kinds):
        usual[kinds] = np.maximum(usual[kinds], usual[word])
    return (usual - USUAL_LOGIT).clip(0).round(2).astype(np.float32)


STEPS = {step.__name__: step for step in (products, ranges, embeddings, codec, topics, calibration, doubts)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(STEPS):
        sys.exit(__doc__)
    for name in sys.argv[2:] or STEPS:
        print(name, file=sys.stderr)
        STEPS[name](Path(sys.argv[1]))
