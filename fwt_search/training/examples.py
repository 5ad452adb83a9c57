"""Labelled photos with their features. Codes stay on disk, so memory does not grow with the patches of the set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath
from fwt_search.features.interface import Bag, Features, Records
from fwt_search.models.interface import Text, Vocabulary
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import photo_file
from fwt_search.training.feature_cache import FeatureCache, read_code
from fwt_search.training.labels import Labelled, read_labels, searched_as
from fwt_search.training.options import TrainingOptions


@dataclass(frozen=True)
class Examples:
    words: tuple[str, ...]
    """In alphabetical order."""
    labels: NDArray[np.bool_]
    """(photos, words). A photo may have no word, and in a subset a word may have no photo."""
    texts: tuple[Text, ...]
    files: tuple[str, ...]
    features: Features
    code_files: tuple[Path, ...]

    def __len__(self) -> int:
        return len(self.files)

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @property
    def frequencies(self) -> NDArray[np.int64]:
        """(words,): how many photos have each word."""
        return np.asarray(self.labels.sum(axis=0), np.int64)

    def code(self, photo: int) -> np.void:
        return read_code(self.code_files[photo], self.features)

    def codes(self) -> Records:
        """(photos,): all in memory at once."""
        return np.array([self.code(photo) for photo in range(len(self))])

    def bag(self, photo: int) -> Bag:
        return self.features.bag(self.code(photo))

    def bags(self) -> Iterator[Bag]:
        """One at a time. To use every core, give `TrainingOptions.map` a function that calls `bag`."""
        return map(self.bag, range(len(self)))

    def subset(self, photos: Sequence[int] | NDArray[np.integer]) -> "Examples":
        """These photos, with the same words."""
        rows = np.asarray(photos, np.intp)
        return replace(
            self,
            labels=self.labels[rows],
            texts=tuple(self.texts[row] for row in rows),
            files=tuple(self.files[row] for row in rows),
            code_files=tuple(self.code_files[row] for row in rows),
        )

    def new_to(self, vocabulary: Vocabulary) -> "Examples":
        """The same photos, with only the words that the vocabulary lacks."""
        known = set(map(searched_as, vocabulary.words))
        new = [number for number, word in enumerate(self.words) if searched_as(word) not in known]
        if not new:
            raise InputError("the labels have no word that the model lacks")
        return replace(self, words=tuple(self.words[number] for number in new), labels=self.labels[:, new])


def load_examples(labels: AnyPath, features: Features, options: TrainingOptions | None = None) -> Examples:
    """Read a labels file or folder, and encode the photos that the cache does not hold yet."""
    options = options or TrainingOptions()
    return encode_examples(read_labels(labels, options), features, options)


def encode_examples(photos: Sequence[Labelled], features: Features, options: TrainingOptions) -> Examples:
    cache = FeatureCache(features)

    def encode(photo: Labelled) -> Path:
        try:
            return cache.fill(read_photo(photo_file(photo.file)))
        except UnreadablePhotoError as error:
            raise InputError(f"{photo.file}: {error}; repair it or leave it out") from error

    code_files = tuple(options.map("Encoding photos", encode, photos))
    words = tuple(sorted({word for photo in photos for word in photo.words}))
    ids = {word: number for number, word in enumerate(words)}
    labels = np.zeros((len(photos), len(words)), bool)
    for row, photo in zip(labels, photos, strict=True):
        row[[ids[word] for word in photo.words]] = True
    texts, files = tuple(photo.text for photo in photos), tuple(photo.file for photo in photos)
    return Examples(words, labels, texts, files, features, code_files)
