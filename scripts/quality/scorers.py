"""Score a library as it is, through the public API: python -m scripts.quality.scorers SET LIBRARY.

SET is `ade20k`, `coco` or another folder with a `labels.csv`, and LIBRARY holds its photos. It prints one JSON object.
The measures of sentences need a `text.csv` that the library has not been given.
"""

import argparse
import json
import random
import re
from collections.abc import Callable, Iterable
from itertools import combinations, product
from pathlib import Path

import numpy as np

from fwt_search import Library
from scripts.common.photo_sets import DATA, PhotoSet, f1

Scores = dict[str, float]

LEAST_PHOTOS = 5
"""A rarer word, or pair of words, is not judged."""
PAGE = 10
EXCLUSIONS, SENTENCE_PAIRS = 200, 60
NEVER_SHOWN = ("astronaut", "bagpipes", "jellyfish", "kangaroo", "octopus", "penguin", "scorpion", "walrus")
ANIMALS = ("bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra")
MEANINGS = {
    "map": "mean average precision of one word",
    "set_f1": "mean F1 of its result set",
    "phrase_f1": "the same for `WORD in view`, which is outside the vocabulary",
    "exclude_f1": "mean F1 of `a -b`",
    "exclude_ap": "its mean average precision",
    "exclude_p10": "share of its first ten hits that are right",
    "exclude_leak10": "share of them that show `b`",
    "algebra_faults": "pairs where it is not exactly `a` less `b`",
    "absent_share": "share of photos returned for absent things",
    "sure_precision": "precision from probability 0.9 up",
    "rival_share": "share of animal photos that also match a wrong animal",
    "person_f1": "F1 of `person`",
    "person_doubt": "share of photos without people that give `person` 0.2 or more",
    "empty": "share of captions that find nothing",
    "found1": "share that find their photo first",
    "found10": "share that find it among the first ten",
    "wrong_thing": "share of those ten that lack a labelled thing which the caption names",
    "pair_f1": "mean F1 of `A next to a B`",
    "pair_f1_and": "the same for `A AND B`, as a baseline",
}


class Searches:
    """A library's hits as row numbers of a photo set. Photos are told by their names, and any others are left out."""

    def __init__(self, library: Library, photos: PhotoSet) -> None:
        self._library = library
        self._rows = {Path(file).name: row for row, file in enumerate(photos.files)}

    def ranking(self, query: str | None = None, **options: object) -> np.ndarray:
        names = (Path(hit.path).name for hit in self._library.search(query, **options))
        return np.array([self._rows[name] for name in names if name in self._rows], int)

    def matches(self, query: str | None = None, **options: object) -> np.ndarray:
        """(photos,): whether each is a hit."""
        return np.isin(np.arange(len(self._rows)), self.ranking(query, **options))


def mean(values: Iterable[float]) -> float:
    """Of nothing it is 0."""
    return float(np.mean(list(values) or 0))


def average_precision(ranking: np.ndarray, wanted: np.ndarray) -> float:
    """A wanted photo that the ranking lacks has a precision of 0."""
    is_right = wanted[ranking]
    precision = is_right.cumsum() / np.arange(1, len(ranking) + 1)
    return float(precision[is_right].sum() / wanted.sum())


def word_map(library: Library, photos: PhotoSet) -> float:
    search, truth = Searches(library, photos), photos.truth(LEAST_PHOTOS)
    return mean(average_precision(search.ranking(include=word, threshold=0), shown) for word, shown in truth.items())


def score_words(library: Library, photos: PhotoSet) -> Scores:
    search, truth = Searches(library, photos), photos.truth(LEAST_PHOTOS)
    found = {word: search.matches(include=word) for word in truth}
    return {
        "map": word_map(library, photos),
        "set_f1": mean(f1(found[word], shown) for word, shown in truth.items()),
        "phrase_f1": mean(f1(search.matches(include=f"{word} in view"), shown) for word, shown in truth.items()),
        **_of_exclusions(search, truth, found),
        "absent_share": mean(search.matches(include=word).mean() for word in NEVER_SHOWN),
        "sure_precision": mean(x for word in truth for x in truth[word][search.ranking(include=word, threshold=0.9)]),
        "rival_share": _rival_share(truth, found),
        "person_f1": f1(found["person"], truth["person"]),
        "person_doubt": mean(search.matches(include="person", threshold=0.2)[~truth["person"]]),
    }


def _of_exclusions(search: Searches, truth: dict[str, np.ndarray], found: dict[str, np.ndarray]) -> Scores:
    rows, faults = [], 0
    for a, b in _exclusions(truth):
        wanted = truth[a] & ~truth[b]
        kept, ranking = search.matches(include=a, exclude=b), search.ranking(include=a, exclude=b, threshold=0)
        right, leaked = (shown[ranking[:PAGE]].sum() / PAGE for shown in (wanted, truth[b]))
        rows.append((f1(kept, wanted), average_precision(ranking, wanted), right, leaked))
        faults += not np.array_equal(kept, found[a] & ~found[b])
    names = ("exclude_f1", "exclude_ap", "exclude_p10", "exclude_leak10")
    return {**dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True)), "algebra_faults": faults}


def score_vectors(vectors: np.ndarray, embed: Callable[[str], np.ndarray], photos: PhotoSet) -> Scores:
    """A baseline that ranks by one vector a photo, and subtracts an excluded word's vector as rclip does."""
    truth = photos.truth(LEAST_PHOTOS)
    likeness = {word: vectors @ embed(word) for word in truth}
    rankings = {(a, b): np.argsort(likeness[b] - likeness[a]) for a, b in _exclusions(truth)}
    return {
        "map": mean(average_precision(np.argsort(-likeness[word]), shown) for word, shown in truth.items()),
        "exclude_ap": mean(average_precision(ranking, truth[a] & ~truth[b]) for (a, b), ranking in rankings.items()),
        "exclude_leak10": mean(truth[b][ranking[:PAGE]].mean() for (_, b), ranking in rankings.items()),
    }


def _exclusions(truth: dict[str, np.ndarray]) -> list[tuple[str, str]]:
    """A fixed sample of the pairs in which `b` divides the photos of `a`: each part has a quarter of them or more."""

    def divides(shown: np.ndarray, other: np.ndarray) -> bool:
        smaller = min((shown & other).sum(), (shown & ~other).sum())
        return smaller >= max(4, len(shown) // 100, shown.sum() / 4)

    pairs = [(a, b) for a, b in product(truth, repeat=2) if divides(truth[a], truth[b])]
    return random.Random(0).sample(pairs, min(EXCLUSIONS, len(pairs)))


def _rival_share(truth: dict[str, np.ndarray], found: dict[str, np.ndarray]) -> float:
    if not (animals := [word for word in ANIMALS if word in truth]):
        return 0.0
    shown, matched = (np.array([photos[word] for word in animals]) for photos in (truth, found))
    return mean((matched & ~shown).any(axis=0)[shown.any(axis=0)])


def score_sentences(library: Library, photos: PhotoSet) -> Scores:
    search, truth = Searches(library, photos), photos.truth(1)
    pages, lacks_thing = {}, []
    for row, (text, words) in enumerate(zip(photos.texts, photos.keywords, strict=True)):
        if not text:
            continue
        typed = re.sub("[^a-z]+", " ", text.lower()).strip()
        pages[row] = search.ranking(typed, limit=PAGE).tolist()
        if named := [truth[word] for word in words if f" {word} " in f" {typed} " or f" {word}s " in f" {typed} "]:
            lacks_thing.extend(~np.all(named, axis=0)[pages[row]])
    pairs = [(a, b) for a, b in combinations(truth, 2) if (truth[a] & truth[b]).sum() >= LEAST_PHOTOS]
    pairs = pairs[:: len(pairs) // SENTENCE_PAIRS or 1]

    def pair_f1(form: str) -> float:
        return mean(f1(search.matches(form.format(a, b)), truth[a] & truth[b]) for a, b in pairs)

    return {
        "empty": mean(not page for page in pages.values()),
        "found1": mean(row in page[:1] for row, page in pages.items()),
        "found10": mean(row in page for row, page in pages.items()),
        "wrong_thing": mean(lacks_thing),
        "pair_f1": pair_f1("{} next to a {}"),
        "pair_f1_and": pair_f1('"{}" AND "{}"'),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("library", type=Path)
    parser.add_argument("--sentences", action="store_true", help="score sentences instead of words")
    options = parser.parse_args()
    photos = PhotoSet.read(DATA / options.set / "labels.csv")
    with Library(options.library, read_only=True) as library:
        scores = (score_sentences if options.sentences else score_words)(library, photos)
    print(json.dumps({name: round(value, 4) for name, value in scores.items()}))


if __name__ == "__main__":
    main()
