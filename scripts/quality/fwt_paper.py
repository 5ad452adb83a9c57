"""The Feature-Word-Topic paper's results on Corel5k beside ours, and its figure 9 as docs/development/figure9.png.

    python -m scripts.quality.fwt_paper DATA

DATA is the folder of photo sets. Every setting is chosen on the training photos. It takes about four minutes of CPU.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from fwt_search.features.dct import DctFeatures
from fwt_search.models.interface import Text
from fwt_search.models.model import Model
from fwt_search.models.topics import fit_topics
from fwt_search.training import metrics
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.mixtures import scores_of
from fwt_search.training.options import TrainingOptions
from fwt_search.training.paper_context import Validation
from fwt_search.training.run import train_on
from scripts.common.markdown_tables import print_header, print_row
from scripts.common.photo_sets import decoded

FIGURE = Path(__file__).parents[2] / "docs" / "development" / "figure9.png"
PAPER_SIZES = {"photo_components": 4, "word_components": 32}
RUNS = {
    "SML": ("sml", {}),
    "FWT": ("fwt", {}),
    "FWT, luminance and colour as two views": ("fwt", {"views": "luminance,colour"}),
    "SML, the paper's C and L": ("sml", PAPER_SIZES),
    "FWT, the paper's C, L, K and M": ("fwt", PAPER_SIZES | {"topics": 250, "candidates": 20, "rarity": 0}),
}
MEASURES = ("label_map_5", "label_map_20", "label_map", "image_map", "f1")
HEADINGS = ("Label mAP, top 5", "Top 20", "All words", "Image mAP", "F1 at 5")
TOPICS = (10, 25, 50, 100, 150, 200, 250)
LENGTHS = {5: "#0072b2", 10: "#009e73", 20: "#d55e00"}
ATTEMPTS = 3


def main(data: Path) -> None:
    common = TrainingOptions()
    training, test = (load_examples(data / "corel5k" / name, DctFeatures()) for name in ("train.csv", "test.csv"))
    assert training.words == test.words
    print_header("Corel5k, DCT", *HEADINGS, "Training CPU", "Annotation")
    print_row("SML, published", 0.164, *[""] * 6)
    print_row("FWT, published", "", 0.213, *[""] * 5)
    results = {}
    for name, (method, options) in RUNS.items():
        start = time.process_time()
        model = train_on(training, replace(common, method=method), **options)
        seconds = time.process_time() - start
        scored = Validation(scores_of(model.scorer, test, common), test.labels)
        figures = metrics.summary(scored.probabilities(model.context), test.labels)
        times = f"{seconds:.0f} s", f"{milliseconds_a_photo(model, test):.0f} ms"
        print_row(name, *(figures[measure] for measure in MEASURES), *times)
        results[name] = model, scored
    (sml, _), (fwt, scored) = results["SML"], results["FWT"]
    chosen = fwt.context
    print(f"\nFWT chose K = {len(chosen.word_given_topic)}, M = {chosen.candidates} and rarity {chosen.rarity:g}.")
    draw(measures(scored.probabilities(sml.context), test.labels), sweep(fwt, training, scored))


def milliseconds_a_photo(model: Model, photos: Examples) -> float:
    """CPU time from file to words."""
    model.prepare()
    files, start = photos.files[:100], time.process_time()
    for file in files:
        model.annotate(model.encode(decoded(file)), [Text()])
    return 1000 * (time.process_time() - start) / len(files)


def measures(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(lengths, 2): image and label mAP when each photo keeps so many words."""
    kept = (np.where(metrics.top_words(probabilities, truth, length), probabilities, -np.inf) for length in LENGTHS)
    return np.array([(metrics.image_map(x, truth), metrics.label_map(x, truth)) for x in kept])


def sweep(model: Model, training: Examples, test: Validation) -> np.ndarray:
    """(topics, lengths, 2): only K changes, and each point is a mean over seeds."""
    counts = csr_array(training.labels[training.labels.any(axis=1)].astype(float))

    def attempt(topics: int, seed: int) -> np.ndarray:
        context = replace(model.context, word_given_topic=fit_topics(counts, topics, seed=seed))
        return measures(test.probabilities(context), test.truth)

    return np.array([np.mean([attempt(topics, seed) for seed in range(ATTEMPTS)], axis=0) for topics in TOPICS])


def draw(sml: np.ndarray, fwt: np.ndarray) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 2), ("Image mAP", "Label mAP"), strict=True)):
        for row, (length, colour) in enumerate(LENGTHS.items()):
            axes.plot(TOPICS, fwt[:, row, column], "o-", color=colour, label=f"FWT, {length} words a photo")
            axes.axhline(sml[row, column], linestyle="--", color=colour, label=f"SML, {length} words a photo")
        axes.set(title=f"{title} on the Corel5k test photos", xlabel="Topics, K", xticks=TOPICS)
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(FIGURE, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
