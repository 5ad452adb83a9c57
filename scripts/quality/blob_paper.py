"""Print the blob-token paper's tables, measured here.

    python -m scripts.quality.blob_paper DATA [PART...]

DATA holds corel5k, corel_blobs and ade20k. Photos are encoded once, into the feature cache.
"""

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image
from scipy import ndimage
from threadpoolctl import threadpool_limits

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.evaluation.correspondence import correspondence
from fwt_search.evaluation.frequent_words import frequent_word_scores
from fwt_search.evaluation.masks import Masks
from fwt_search.features.interface import Floats
from fwt_search.features.registry import load_features
from fwt_search.models.blobs import BlobContext, BlobScorer
from fwt_search.models.interface import Text
from fwt_search.models.loading import load_model
from fwt_search.models.model import Model
from fwt_search.training.blob_tables import Matrix, TableName, word_given_blob
from fwt_search.training.blobs import BlobOptions, Space, count_blobs, link, train_blobs
from fwt_search.training.clusters import k_means, weighted_k_means
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.options import TrainingOptions
from scripts.common.markdown_tables import print_table
from scripts.common.photo_sets import decoded

PUBLISHED = {
    ("m1", "correlation"): ("0.21 / 0.32 / 0.746", "0.32 / 0.40 / 0.644", "5% / 24%", "6% / 34%"),
    ("m2", "correlation"): ("0.22 / 0.30 / 0.749", "0.28 / 0.38 / 0.681", "4% / 23%", "4% / 34%"),
    ("m1", "svd-correlation"): ("0.21 / 0.32 / 0.745", "0.30 / 0.41 / 0.655", "5% / 24%", "6% / 36%"),
    ("m2", "svd-correlation"): ("0.20 / 0.29 / 0.761", "0.32 / 0.38 / 0.651", "3% / 23%", "4% / 35%"),
    ("m1", "em"): ("0.19 / 0.41 / 0.736", "0.26 / 0.51 / 0.652", "6% / 29%", "7% / 34%"),
    ("m2", "em"): ("0.18 / 0.41 / 0.749", "0.29 / 0.51 / 0.626", "6% / 29%", "8% / 36%"),
    ("m1", "cosine"): ("0.14 / 0.40 / 0.797", "0.26 / 0.53 / 0.652", "10% / 27%", "8% / 35%"),
    ("m2", "cosine"): ("0.11 / 0.34 / 0.835", "0.25 / 0.49 / 0.668", "8% / 27%", "7% / 33%"),
    ("m1", "svd-cosine"): ("0.12 / 0.39 / 0.814", "0.26 / 0.53 / 0.652", "9% / 27%", "7% / 35%"),
    ("m2", "svd-cosine"): ("0.11 / 0.33 / 0.833", "0.26 / 0.50 / 0.655", "6% / 26%", "7% / 33%"),
}
"""The paper's Table 1 for PTK and PTS, then its Table 2 as shares of its 299 regions."""
METHODS = {f"{m.upper()} + {t}": BlobOptions(matrix=m, table=t, annotation="table") for m, t in PUBLISHED}
METHODS["CMRM (default)"] = BlobOptions()
PAPER = dict(zip(METHODS, [*PUBLISHED.values(), ("",) * 4], strict=True))
CLUSTERINGS = ("PTK", "PTS")
STUFF = "wall building sky floor ceiling road grass sidewalk ground water sea field mountain tree plant sand river"
COMMON = TrainingOptions("blob")

Figures = dict[tuple[str, str], list[list[float]]]
"""(method, clustering) → precision, recall and E for each seed."""


def triple(runs: Sequence[Sequence[float]]) -> str:
    return "{:.2f} / {:.2f} / {:.3f}".format(*np.mean(runs, axis=0))


def scorers(bags: Sequence[Floats], words: Matrix, blobs: int, seed: int) -> Iterator[tuple[str, str, BlobScorer]]:
    """Every method on both clusterings, each of which is made once."""
    space = Space.fit(vectors := np.concatenate(bags))
    points, ends = space.points(vectors), np.cumsum([len(bag) for bag in bags])[:-1]
    plain = k_means(points, blobs, seed)
    for clustering, clusters in zip(CLUSTERINGS, (plain, weighted_k_means(points, plain)), strict=True):
        counts = count_blobs(np.split(clusters.assign(points), ends), len(clusters.centroids))
        for method, options in METHODS.items():
            yield method, clustering, link(space, clusters, words, counts, options)


def given_words(scorer: BlobScorer, bags: Sequence[Floats]) -> np.ndarray:
    return count_blobs([scorer.region_words(bag) for bag in bags], scorer.word_given_blob.shape[1]) > 0


def print_weighting(figures: Figures) -> None:
    gains = np.array([np.subtract(figures[method, "PTK"], figures[method, "PTS"])[:, 2] for method in METHODS])[:10]
    by_seed = ", ".join(f"{-gain:+.3f}" for gain in gains.mean(axis=0))
    print(f"\nPTS has the lower E in {np.sum(gains > 0)} of {gains.size} runs of the ten tables.", end=" ")
    print(f"Its mean E less PTK's, by seed: {by_seed}.")


def bags_of(examples: Examples) -> list[Floats]:
    return [bag.vectors for bag in examples.bags()]


def corel(data: Path, name: str, seeds: int) -> None:
    """Table 1."""
    features = load_features(name)
    train, test = (load_examples(data / "corel5k" / f"{part}_374.csv", features) for part in ("train", "test"))
    truth = np.array(
        [[word in words for word in train.words] for words in map(set, np.where(test.labels, test.words, ""))]
    )
    train_bags, test_bags = bags_of(train), bags_of(test)
    figures: Figures = defaultdict(list)
    for seed in range(seeds):
        for method, clustering, scorer in scorers(train_bags, train.labels.astype(float), 500, seed):
            scores = frequent_word_scores(given_words(scorer, test_bags), truth, train.frequencies)
            figures[method, clustering].append(list(scores.values()))
    rows = [(x, triple(figures[x, "PTK"]), PAPER[x][0], triple(figures[x, "PTS"]), PAPER[x][1]) for x in METHODS]
    title = f"Table 1, `{name}` on Corel5k: precision / recall / E, the mean of {seeds} seeds."
    print_table(title, ("Method", "PTK", "Paper", "PTS", "Paper"), rows)
    print_weighting(figures)
    print("The default's E, by seed:", ", ".join(f"{run[2]:.3f}" for run in figures["CMRM (default)", "PTS"]) + ".")


def original_tokens(data: Path, seeds: int) -> None:
    rows = [
        list(csv.DictReader((data / "corel_blobs" / f"{x}.csv").read_text("utf-8").splitlines()))
        for x in ("train", "test")
    ]

    def counts(column: str) -> list[Matrix]:
        cells = [[row[column].split(";") for row in part] for part in rows]
        terms = sorted({term for photo in cells[0] for term in photo if term})
        return [np.array([[photo.count(term) for term in terms] for photo in part], float) for part in cells]

    (train_words, test_words), (train_blobs, test_blobs) = counts("keywords"), counts("blobs")
    table_rows = []
    for method, (matrix, table) in zip(METHODS, PUBLISHED, strict=False):
        own_words = word_given_blob(train_words, train_blobs, matrix, table).argmax(axis=1)
        given = test_blobs @ np.eye(train_words.shape[1])[own_words] > 0
        scores = frequent_word_scores(given, test_words > 0, train_words.sum(axis=0))
        table_rows.append((method, triple([list(scores.values())]), PAPER[method][0]))
    print_table("The original K-means tokens: precision / recall / E.", ("Method", "Here", "Paper (PTK)"), table_rows)
    original_features(data / "corel_blobs", test_words, seeds)


def original_features(folder: Path, words: Matrix, seeds: int) -> None:
    """Only the test photos' features survive, so the two clusterings are compared by cross-validation on those."""
    ends = np.loadtxt(folder / "test_region_counts.txt", int).cumsum()[:-1]
    bags = np.split(np.loadtxt(folder / "test_region_features.txt", np.float32), ends)
    folds = np.arange(len(bags)) % 5
    figures: Figures = defaultdict(list)
    for seed in range(seeds):
        given: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(words.shape, bool))
        for fold in range(5):
            fitting, held = ([bags[x] for x in np.flatnonzero(rows)] for rows in (folds != fold, folds == fold))
            for method, clustering, scorer in scorers(fitting, words[folds != fold], 100, seed):
                given[method, clustering][folds == fold] = given_words(scorer, held)
        for key, found in given.items():
            figures[key].append(list(frequent_word_scores(found, words > 0, words.sum(axis=0)).values()))
    title = f"The original features of the 500 test photos: 100 blobs, five folds, the mean of {seeds} seeds."
    print_table(title, ("Method", *CLUSTERINGS), [(x, *(triple(figures[x, c]) for c in CLUSTERINGS)) for x in METHODS])
    print_weighting(figures)


def halves(data: Path, name: str) -> tuple[Examples, Examples]:
    """ADE20K's even rows are for training and tuning, and its odd rows for measuring."""
    examples = load_examples(data / "ade20k" / "labels.csv", load_features(name))
    return examples.subset(range(0, len(examples), 2)), examples.subset(range(1, len(examples), 2))


def in_place(figures: dict[str, float]) -> str:
    return f"{figures['right_place'] / figures['regions']:.0%} / {figures['right_anywhere'] / figures['regions']:.0%}"


def places(data: Path) -> None:
    """Table 2."""
    masks, (train, test) = data / "ade20k" / "masks", halves(data, "segments")
    found = {}
    for method, clustering, scorer in scorers(bags_of(train), train.labels.astype(float), 500, 0):
        model = Model(train.vocabulary, train.features, scorer, BlobContext())
        found[method, clustering] = correspondence(model, test, masks, COMMON)
    rows = [(x, in_place(found[x, "PTK"]), PAPER[x][2], in_place(found[x, "PTS"]), PAPER[x][3]) for x in METHODS]
    title = "Table 2, `segments` on ADE20K: regions with the right word in the right place / anywhere."
    print_table(title, ("Method", "PTK", "Paper", "PTS", "Paper"), rows)

    train, test = halves(data, "siglip")
    models = {
        "Blobs, `segments`": found["CMRM (default)", "PTS"],
        "Blobs, `siglip`": correspondence(train_blobs(train, BlobOptions(), COMMON), test, masks, COMMON),
        "The default model": correspondence(load_model(), test, masks, COMMON),
    }
    header = ("Model", "Right place / anywhere", "Right words", "Point on the thing", "Centre on the thing")
    rows = [
        (name, in_place(x), x["located"], f"{x['point_on_thing']:.1%}", f"{x['centre_on_thing']:.1%}")
        for name, x in models.items()
    ]
    print_table("Where `locate` points, for the words that a model gives rightly.", header, rows)
    large_subjects(test.files, Masks.read(masks))


def close_ups(files: Sequence[str], masks: Masks) -> Iterator[tuple[Image.Image, str, np.ndarray]]:
    """Crops around each class's largest thing, with random margins, in which it fills a fifth or more."""
    random = np.random.default_rng(0)
    for file, path in zip(files, masks.paths(files), strict=True):
        values = masks.load(path)
        for value in np.unique(values[values > 0]):
            if (word := masks.classes[value - 1]) in STUFF.split():
                continue
            pieces, _ = ndimage.label(values == value)
            spans = ndimage.find_objects(pieces)[np.bincount(pieces.ravel())[1:].argmax()]
            starts, sizes = np.array([(span.start, span.stop - span.start) for span in spans]).T
            before, after = (random.uniform(0, 0.4, (2, 2)) * sizes).astype(int)
            (top, left), (bottom, right) = (starts - before).clip(0), (starts + sizes + after).clip(0, values.shape)
            thing = values[top:bottom, left:right] == value
            if sizes.min() >= min(values.shape) / 5 and sizes.max() < 2.5 * sizes.min() and thing.mean() > 0.2:
                yield decoded(file).resize(values.shape[::-1]).crop((left, top, right, bottom)), word, thing


def large_subjects(files: Sequence[str], masks: Masks) -> None:
    model, hits = load_model(), []
    for image, name, thing in close_ups(files, masks):
        word, code = model.lexicon.key(name), model.encode(image)
        said, number = model.annotate(code, [Text()]), model.word_id(word)
        if number is not None and said.seen[0, number] >= MATCH_PROBABILITY:
            points = (model.locate(code, said.summaries, word)[0].point, (0.5, 0.5))
            hits.append([thing[int(y * thing.shape[0]), int(x * thing.shape[1])] for x, y in points])
    point, centre = np.mean(hits, axis=0)
    print(
        f"\nOn {len(hits)} crops of one large subject, the point is on it in {point:.1%}, the centre in {centre:.1%}."
    )


def speed(data: Path) -> None:
    train = load_examples(data / "corel5k" / "train_374.csv", load_features("segments"))
    images, bags = [decoded(file) for file in train.files[::20]], bags_of(train)
    start = time.process_time()
    for image in images:
        train.features.encode(image)
    encoded = time.process_time()
    space = Space.fit(vectors := np.concatenate(bags))
    clusters = weighted_k_means(points := space.points(vectors), k_means(points, 500, 0))
    counts = count_blobs([clusters.assign(space.points(bag)) for bag in bags], len(clusters.centroids))
    clustered = time.process_time()
    for matrix, table in product(("m1", "m2"), get_args(TableName)):
        word_given_blob(train.labels.astype(float), counts, matrix, table)
    rows = [
        ("Segmentation and features, a Corel photo", f"{1000 * (encoded - start) / len(images):.1f} ms"),
        (f"{len(points):,} regions into 500 blobs, PTK then PTS", f"{clustered - encoded:.1f} s"),
        ("All ten tables", f"{time.process_time() - clustered:.1f} s"),
    ]
    print_table("Speed.", ("Step", "CPU time, one core"), rows)


def main() -> None:
    parts = {
        "segments": lambda: corel(arguments.data, "segments", arguments.seeds),
        "tokens": lambda: original_tokens(arguments.data, arguments.seeds),
        "siglip": lambda: corel(arguments.data, "siglip", arguments.seeds),
        "places": lambda: places(arguments.data),
        "speed": lambda: speed(arguments.data),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    with threadpool_limits(1):
        for part in arguments.parts or parts:
            parts[part]()


if __name__ == "__main__":
    main()
