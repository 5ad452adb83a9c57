"""Print the default model's tables of search quality in docs/benchmarks.md.

    python -m scripts.quality.search [--sets SET...] [--only PART...] [--keep DIR]

--keep names a folder in which the indexed libraries are kept for the next run: SET.fwt, SET-fast.fwt and
SET-refined.fwt. Empty it after a change to the encoder. The part `refined` takes most of the time.
"""

import argparse
import csv
import operator
import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fwt_search import Library
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.qualities import BEST_QUALITY
from fwt_search.models.interface import Text
from fwt_search.models.loading import load_model
from fwt_search.models.open_model import OpenModel
from fwt_search.models.siglip_parts import wholes
from scripts.common.markdown_tables import print_table
from scripts.common.photo_sets import DATA, PhotoSet, encoded
from scripts.quality.scorers import (
    LEAST_PHOTOS,
    MEANINGS,
    Scores,
    Searches,
    average_precision,
    mean,
    score_sentences,
    score_vectors,
    score_words,
    word_map,
)

Columns = dict[str, Scores]

PARTS = ("default", "refined", "fast", "topics", "text", "baseline")
CAPTIONED = "coco"
"""Its texts are single sentences, which someone might type."""


class Deaf(OpenModel):
    """Text gives it no context, so that only the index's literal matches are left."""

    identity = "deaf"

    def read(self, text: Text) -> None:
        return None


@dataclass(frozen=True)
class Libraries:
    """The libraries of one photo set. None has seen its labels or its text."""

    folder: Path
    keep: Path

    @cached_property
    def photos(self) -> PhotoSet:
        return PhotoSet.read(self.folder / "labels.csv")

    @contextmanager
    def opened(self, part: str = "default") -> Iterator[Library]:
        name = self.folder.name if part == "default" else f"{self.folder.name}-{part}"
        with Library(self.keep / f"{name}.fwt") as library:
            library.index(self.folder / "images", quality="fast" if part == "fast" else None)
            if part == "refined":
                library.refine()
            yield library

    @contextmanager
    def copy(self) -> Iterator[Library]:
        """Of the default library, to be changed."""
        with tempfile.TemporaryDirectory() as scratch:
            with self.opened() as original:
                path = shutil.copytree(original.path, Path(scratch, "library"))
            with Library(path) as library:
                yield library


def without_topics(libraries: Libraries) -> Scores:
    """A word's own frequency takes the weight that its frequency in the photo's topics had."""
    model = load_model()
    flat = replace(model.context, topic_weight=0, prior_weight=model.context.prior_weight + model.context.topic_weight)
    with libraries.copy() as library:
        library.index(model=OpenModel(model.vocabulary, model.features, model.scorer, flat))
        return score_words(library, libraries.photos)


def with_one_vector(photos: PhotoSet) -> Scores:
    """The same encoder's vector of the whole photo, at the best quality."""
    features = SiglipFeatures(quality=BEST_QUALITY)
    return score_vectors(wholes(encoded(photos.files, features).codes()), features.encoder.embed, photos)


def with_text(libraries: Libraries) -> Columns:
    model, photos = load_model(), libraries.photos.with_text()
    with libraries.copy() as library:
        pixels = word_map(library, photos)
        deaf = Deaf(model.vocabulary, model.features, model.scorer, model.context)
        library.index(model=deaf, text=libraries.folder / "text.csv")
        search, truth = Searches(library, photos), photos.truth(LEAST_PHOTOS)
        text = mean(average_precision(search.ranking(f'text:"{word}"'), truth[word]) for word in truth)
        figures = {"text alone": text, "pixels alone": pixels, "pixels and literal matches": word_map(library, photos)}
        library.index(model=model)
        figures["full fusion"] = word_map(library, photos)
    return {title: {"map": value} for title, value in figures.items()}


def shuffled_text(libraries: Libraries) -> str:
    """Whether text leaks into what the pixels say."""
    photos = libraries.photos
    words, found = list(photos.truth(1)), []
    with libraries.copy() as library:
        for texts in (photos.texts, random.Random(0).sample(photos.texts, len(photos.texts))):
            with Path(library.path).with_name("text.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("file", "text"), *zip(photos.files, texts, strict=True)])
            library.index(text=file.name)
            found.append([[library.search(f'{scope}"{x}"') for x in words] for scope in ("seen:", "")])
    seen, plain = (sum(map(operator.ne, *searches)) for searches in zip(*found, strict=True))
    return f"With the texts shuffled, of {len(words)} words `seen:` changes for {seen}, and a plain search for {plain}."


def measure(libraries: Libraries, parts: list[str]) -> dict[str, Columns]:
    photos, words, sentences = libraries.photos, {}, {}
    for part in (x for x in parts if x in ("default", "refined", "fast")):
        with libraries.opened(part) as library:
            words[part] = score_words(library, photos)
            if part == "default":
                words["unseen half"] = score_words(library, photos.part(slice(1, None, 2)))
            if libraries.folder.name == CAPTIONED and part != "fast":
                sentences[part] = score_sentences(library, photos)
    if "topics" in parts:
        words["without topics"] = without_topics(libraries)
    baseline = {"one vector": with_one_vector(photos)} if "baseline" in parts else {}
    text = with_text(libraries) if "text" in parts else {}
    return {"Words": words, "Baseline": baseline, "With text": text, "Sentences": sentences}


def print_scores(title: str, of_sets: dict[str, Columns]) -> None:
    """Each cell has a figure for each set."""

    def cell(column: str, measure: str) -> str:
        figures = (columns[column][measure] for columns in of_sets.values())
        return " / ".join(f"{x:.4f}" if 0 < x < 0.01 else f"{x:.3f}" if x % 1 else f"{x:g}" for x in figures)

    columns = next(iter(of_sets.values()))
    rows = [(f"`{name}`", MEANINGS[name], *(cell(x, name) for x in columns)) for name in next(iter(columns.values()))]
    print_table(title, (" / ".join(of_sets), "Meaning", *columns), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", default=("ade20k", "coco"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = {name: Libraries(DATA / name, options.keep or Path(scratch)) for name in options.sets}
        tables = {name: measure(libraries, options.only) for name, libraries in sets.items()}
        for title in tables[options.sets[0]]:
            if of_sets := {name: tables[name][title] for name in sets if tables[name][title]}:
                print_scores(title, of_sets)
        if "text" in options.only and CAPTIONED in sets:
            print(f"\n{shuffled_text(sets[CAPTIONED])}")


if __name__ == "__main__":
    main()
