"""The labelled photo sets. docs/development/photo-sets.md says where they come from and how they are laid out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from PIL.Image import Image

from fwt_search.features.interface import Features
from fwt_search.features.siglip.geometry import BASE
from fwt_search.models.interface import Text
from fwt_search.photos.read import read_photo
from fwt_search.photos.tables import read_table
from fwt_search.photos.walk import photo_file
from fwt_search.training.examples import Examples, encode_examples
from fwt_search.training.labels import Labelled, read_labels
from fwt_search.training.options import TrainingOptions

DATA = Path(os.environ.get("FWT_SEARCH_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data").resolve()


def encoded(files: Sequence[str], features: Features) -> Examples:
    """Without their labels and text."""
    return encode_examples([Labelled(file, (), Text()) for file in files], features, TrainingOptions())


def decoded(path: str | Path) -> Image:
    return read_photo(photo_file(str(path))).decode(BASE.image_size)


def f1(found: np.ndarray, truth: np.ndarray) -> float:
    """Of one set of photos."""
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


@dataclass(frozen=True)
class PhotoSet:
    files: list[str]
    keywords: list[list[str]]
    texts: list[str]

    @classmethod
    def read(cls, labels: Path) -> "PhotoSet":
        photos = read_labels(labels, TrainingOptions())
        captions = labels.with_name("text.csv")
        texts = {x.file: x.values["text"] for x in read_table(captions, ("file", "text"))} if captions.exists() else {}
        return cls([x.file for x in photos], [list(x.words) for x in photos], [texts.get(x.file, "") for x in photos])

    def part(self, rows: slice) -> "PhotoSet":
        return PhotoSet(self.files[rows], self.keywords[rows], self.texts[rows])

    def with_text(self) -> "PhotoSet":
        columns = self.files, self.keywords, self.texts
        return PhotoSet(*(list(compress(column, self.texts)) for column in columns))

    def truth(self, least: int) -> dict[str, np.ndarray]:
        """For each word in so many photos or more: which photos show it."""
        counts = Counter(word for words in self.keywords for word in words)
        return {word: np.array([word in x for x in self.keywords]) for word in sorted(counts) if counts[word] >= least}
