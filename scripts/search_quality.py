"""Print the quality tables of docs/benchmarks.md for the default model.

    python scripts/search_quality.py DATA SCORER

DATA is the folder of photo sets, and SCORER the file `score_search.py`.
"""

import csv
import operator
import random
import runpy
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from fwt_search import Library
from fwt_search.models.interface import Text
from fwt_search.models.loading import load_model
from fwt_search.models.open_model import OpenModel
from photo_sets import PhotoSet

SETS = ("ade20k", "coco")


class Deaf(OpenModel):
    """Text gives it no context, so that only the index's literal matches are left."""

    identity = "deaf"

    def read(self, text: Text) -> None:
        return None


class TextOnly:
    """A library that answers every word with `text:`."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def search(self, include: list[str], exclude: list[str], **options: object) -> object:
        terms = [*(f'text:"{word}"' for word in include), *(f'-text:"{word}"' for word in exclude)]
        return self._library.search(" ".join(terms))


def measure(folder: Path, score: object) -> dict[str, dict[str, float]]:
    photos = PhotoSet.read(folder / "labels.csv")
    labels = {Path(file).name: ";".join(words) for file, words in zip(photos.files, photos.keywords, strict=True)}
    with_text = {name: words for (name, words), text in zip(labels.items(), photos.texts, strict=True) if text}
    model = load_model()
    parts = model.vocabulary, model.features, model.scorer
    # Without topics, a word's own frequency takes the weight that its frequency in the photo's topics had.
    flat = replace(model.context, topic_weight=0, prior_weight=model.context.prior_weight + model.context.topic_weight)
    rows = {}
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        library.index(folder / "images", model=model)
        rows["default"] = score(library, labels)
        rows["photos unseen by the calibration"] = score(library, dict(list(labels.items())[1::2]))
        rows["with text: pixels alone"] = score(library, with_text)
        library.index(model=OpenModel(*parts, flat))
        rows["without topics"] = score(library, labels)
        library.index(model=Deaf(*parts, model.context), text=folder / "text.csv")
        rows["with text: text alone"] = score(TextOnly(library), with_text)
        rows["with text: pixels and literal matches"] = score(library, with_text)
        library.index(model=model)
        rows["with text: full fusion"] = score(library, with_text)
    return dict(sorted(rows.items(), key=lambda row: row[0].startswith("with text")))


def shuffled_text(folder: Path) -> str:
    """Whether text leaks into what the pixels say."""
    photos = PhotoSet.read(folder / "labels.csv")
    words, found = list(photos.truth(1)), []
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        for texts in (photos.texts, random.Random(0).sample(photos.texts, len(photos.texts))):
            with Path(scratch, "text.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("file", "text"), *zip(photos.files, texts, strict=True)])
            library.index(folder / "images", text=file.name)
            found.append([[library.search(f'{scope}"{x}"', limit=None) for x in words] for scope in ("seen:", "")])
    seen, plain = (sum(map(operator.ne, *searches)) for searches in zip(*found, strict=True))
    return f"With the texts shuffled, of {len(words)} words `seen:` changes for {seen}, and a plain search for {plain}."


def main(data: Path, scorer: str) -> None:
    score = runpy.run_path(scorer)["score"]
    for name in SETS:
        rows = measure(data / name, score)
        print(f"\n| {name} | {' | '.join(rows['default'])} |\n{'| --- ' * (1 + len(rows['default']))}|")
        for title, scores in rows.items():
            print(f"| {title} | {' | '.join(f'{round(value, 4):g}' for value in scores.values())} |", flush=True)
    print(f"\n{shuffled_text(data / SETS[-1])}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
