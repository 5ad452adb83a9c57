"""The figures of trained models: the default training on Corel5k and ADE20K, then the Feature-Word-Topic paper's.

python -m scripts.quality.training DATA
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwt_index.records import PhotoRecord
from fwt_search.evaluation.run import evaluate_on, scores_and_truth
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.loading import load_model
from fwt_search.models.model import Model
from fwt_search.models.stored import text_of
from fwt_search.training import metrics
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.regions import fit_examples, with_context
from fwt_search.training.run import train_on
from fwt_search.training.splits import split_rows
from scripts.common.markdown_tables import print_header, print_row
from scripts.common.photo_sets import PhotoSet, encoded
from scripts.quality import fwt_paper

COLUMNS = ("label_map", "label_map_5", "label_map_20", "image_map", "precision", "recall", "f1", "n_plus", "match_f1")
COMMON = TrainingOptions()


def print_figures(name: str, model: Model, test: Examples) -> None:
    figures = evaluate_on(model, test, COMMON, text=False)
    print_row(name, *(figures[column] for column in COLUMNS))


def compare(name: str, training: Examples, test: Examples) -> None:
    start, clock = time.process_time(), time.perf_counter()
    fitted = fit_examples(training, COMMON)
    model = with_context(training, fitted, TopicOptions(), COMMON)
    spent = f"{time.process_time() - start:.0f} s of CPU, {time.perf_counter() - clock:.0f} s by the clock"
    topics = model.context.topics
    print(f"\n{name}: {spent}; K = {len(topics.word_given_topic)}, M = {topics.candidates}")
    print_header(name, *COLUMNS)
    default = load_model()
    usual = replace(test, code_files=encoded(test.files, default.features).code_files)
    print_figures("Default model, not trained", default, usual)
    print_figures("Default training", model, test)
    print_figures("on the default model's codes", model, usual)
    print_figures("without topics", with_context(training, fitted, TopicOptions(topics=1), COMMON), test)
    model.context = replace(model.context, floors=np.zeros_like(model.context.floors))
    print_figures("without floors", model, test)


def with_and_without_text(photos: Examples) -> None:
    """As the paper's Table II. Each half of the photos with text is judged by a model trained on all other photos."""
    described = np.flatnonzero([bool(text.sentences) for text in photos.texts])
    found: dict[str, list[np.ndarray]] = {"Text alone": [], "Trained model alone": [], "Both": []}
    truth = []
    for half in (described[::2], described[1::2]):
        model, test = train_on(photos.subset(np.setdiff1d(range(len(photos)), half)), COMMON), photos.subset(half)
        found["Text alone"].append(np.array([model.read(text).mentions for text in test.texts]))
        found["Trained model alone"].append(scores_and_truth(model, test, COMMON, text=False)[0])
        found["Both"].append(scores_and_truth(model, test, COMMON)[0])
        truth.append(test.labels)
    print()
    print_header(f"ADE20K, {len(described)} photos with text", "label_map", "image_map")
    for name, halves in found.items():
        scores = np.vstack(halves)
        print_row(name, metrics.label_map(scores, np.vstack(truth)), metrics.image_map(scores, np.vstack(truth)))


def default_training(data: Path) -> None:
    features, scenes = SiglipFeatures(quality="best"), data / "ade20k" / "labels.csv"
    compare("Corel5k", *(load_examples(data / "corel5k" / name, features) for name in ("train.csv", "test.csv")))
    photos = load_examples(scenes, features)
    compare("ADE20K, 700 + 300 photos", *map(photos.subset, split_rows(photos.labels, 300, seed=0)))
    with_and_without_text(
        replace(photos, texts=tuple(text_of(PhotoRecord(caption=text)) for text in PhotoSet.read(scenes).texts))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    default_training(folder)
    fwt_paper.main(folder)
