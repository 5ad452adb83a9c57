"""Write tests/stored/models: a small model file of each kind, and what each says of fixed codes.

    python -m scripts.testing.write_stored_examples

Files of the present format must keep opening, so run this only with a new `files.VERSION`, or for a new kind of model.
The models are trained on crops of scikit-image's public-domain and CC0 photos.
"""

import csv
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

import fwt_search
from fwt_search.features.registry import load_features
from fwt_search.models.builtin import builtin_model
from fwt_search.models.files import save_model
from fwt_search.models.model import Model
from fwt_search.models.trained_scorer import Frame, outline
from fwt_search.training.examples import load_examples
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.regions import fit_examples, with_context

TESTS = Path(__file__).parents[2] / "tests"
sys.path.append(str(TESTS / "support"))

from stored_models import CODES, FOLDER, RESULTS, results_of  # noqa: E402

SUBJECTS = {
    "chelsea.png": ("cat;whiskers", "Indoors at home"),
    "coffee.png": ("coffee;cup", "Breakfast at home"),
    "rocket.jpg": ("rocket;sky", "Launch day"),
    "astronaut.png": ("astronaut", "Before the launch"),
}
CROPS = 6
SMALL_MIXTURES = {"photo_components": 3, "word_components": 3}
OPTIONS = {
    "sml.npz": {"method": "sml", "features": "dct", **SMALL_MIXTURES},
    "fwt.npz": {"features": "segments", "views": "0-11,12-29", "candidates": 5, "tag_photos": 3, **SMALL_MIXTURES},
    "blob-cmrm.npz": {"method": "blob", "features": "segments", "blobs": 16},
    "blob-table.onnx": {"method": "blob", "features": "segments", "blobs": 16, "annotation": "table"},
}
UNSEEN = {"siglip": list(SUBJECTS), "segments": list(SUBJECTS), "dct": ["coffee.png"]}
"""The whole photos whose codes are stored. One DCT code is as large as all the others."""


def sample(name: str) -> Image.Image:
    with Image.open(Path(skimage.data.__file__).with_name(name)) as image:
        return image.convert("RGB")


def write_labels(folder: Path) -> Path:
    random, rows = np.random.default_rng(0), [("file", "keywords", "text")]
    for name, (keywords, text) in SUBJECTS.items():
        image = sample(name)
        for number in range(CROPS):
            box = (random.uniform(0, 0.3, 4) * (1, 1, -1, -1) + (0, 0, 1, 1)) * (image.size * 2)
            image.crop(tuple(box)).resize((192, 128)).save(folder / (file := f"{number}-{name}"))
            rows.append((file, keywords, text))
    with (labels := folder / "labels.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return labels


def train_siglip(labels: Path) -> Model:
    """The default training, on a frame of a few built-in words and axes: the usual one takes megabytes."""
    examples, common = load_examples(labels, load_features("siglip", best=True)), TrainingOptions()
    outlines = outline(np.array([bag.vectors for bag in examples.bags()]))
    axes = np.linalg.svd(outlines - outlines.mean(axis=0), full_matrices=False).Vh[:6]
    default = replace(builtin_model(examples.features).scorer, rivals=None)
    frame = Frame(replace(default, embeddings=default.embeddings[::200].copy()), outlines.mean(axis=0), axes.T.copy())
    return with_context(examples, fit_examples(examples, common, frame), TopicOptions(tag_photos=3), common)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        labels = write_labels(Path(temporary))
        models = {name: fwt_search.train(labels, **options) for name, options in OPTIONS.items()}
        models["siglip.npz"] = train_siglip(labels)
    codes = {
        kind: np.concatenate([load_features(kind).encode(sample(name)) for name in names])
        for kind, names in UNSEEN.items()
    }
    np.savez_compressed(CODES, **codes)
    lines = []
    for name, model in models.items():
        save_model(model, FOLDER / name)
        lines.append(json.dumps({"file": name, **results_of(model, codes[model.features.name])}) + "\n")
    RESULTS.write_text("".join(lines), "ascii")


if __name__ == "__main__":
    main()
