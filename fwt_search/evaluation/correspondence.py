"""The measures of the blob-token paper: annotation at one word a region (3.2.1), and words in their places (3.2.2)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.errors import InputError
from fwt_search.evaluation.metrics import Truth, annotation_scores
from fwt_search.features.interface import Bag
from fwt_search.models.blobs import BlobScorer
from fwt_search.models.interface import Text
from fwt_search.models.model import Model
from fwt_search.models.places import is_part
from fwt_search.paths import AnyPath
from fwt_search.training.examples import Examples, TrainingOptions
from fwt_search.training.labels import as_words

FREQUENT = 20
_NO_WORD = -1


def frequent20(model: Model, examples: Examples, options: TrainingOptions) -> dict[str, float]:
    """`frequent20_precision`, `_recall` and `_e` for a blob model; nothing for any other."""
    if not isinstance(scorer := model.scorer, BlobScorer) or model.frequencies is None:
        return {}
    given, truth = np.zeros((2, len(examples), len(model.vocabulary.words)), bool)
    found = options.map("Labelling regions", lambda x: scorer.region_words(examples.bag(x).vectors), range(len(given)))
    for photo, words in enumerate(found):
        given[photo, words] = True
    for word, photos in zip(_word_ids(model, examples.words), examples.labels.T, strict=True):
        if word != _NO_WORD:
            truth[:, word] |= photos
    return frequent_word_scores(given, truth, model.frequencies)


def frequent_word_scores(given: Truth, truth: Truth, frequencies: NDArray[np.integer]) -> dict[str, float]:
    """Over the words most frequent in training; nothing if no photo has any of them. E = 1 − 2 / (1/p + 1/r)."""
    words = np.argsort(-frequencies, kind="stable")[:FREQUENT]
    if not truth[:, words].any():
        return {}
    scores = annotation_scores(given[:, words], truth[:, words])
    precision, recall, f1 = scores["precision"], scores["recall"], scores["f1"]
    return {"frequent20_precision": precision, "frequent20_recall": recall, "frequent20_e": 1 - f1}


@dataclass(frozen=True)
class Masks:
    """A folder with a PNG for each photo, named like it. Value k marks line k of `classes.txt`; 0 marks nothing."""

    folder: Path
    classes: tuple[str, ...]

    @classmethod
    def read(cls, folder: AnyPath) -> "Masks":
        """`classes.txt` lies in the folder or beside it."""
        path = Path(folder).expanduser().absolute()
        if not path.is_dir():
            raise InputError(f"{path} is not a folder of masks")
        listing = next((x for x in (path / "classes.txt", path.parent / "classes.txt") if x.is_file()), None)
        if listing is None:
            raise InputError(f"there is no classes.txt in or beside {path}: line k names the masks' value k")
        try:
            lines = listing.read_text(encoding="utf-8-sig").split("\n")
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read {listing} as UTF-8 text: {error}") from error
        return cls(path, tuple("".join(as_words([line])) for line in "\n".join(lines).rstrip().split("\n")))

    def paths(self, photos: Sequence[str]) -> list[Path]:
        paths = [self.folder / f"{Path(photo).stem}.png" for photo in photos]
        for path, count in Counter(paths).items():
            if count > 1:
                raise InputError(f"{count} photos share the mask {path}: give them different names")
            if not path.is_file():
                raise InputError(f"cannot find the mask {path}")
        return paths

    def load(self, path: Path) -> NDArray[np.integer]:
        """(height, width)"""
        try:
            with Image.open(path, formats=["PNG"]) as image:
                values = np.asarray(image).astype(np.int32)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"cannot read the mask {path}: {error}") from error
        if values.ndim != 2:
            raise InputError(f"{path} is in colour: a mask holds one class number for each pixel")
        if values.max() > len(self.classes):
            raise InputError(f"{path} holds the value {values.max()}, but classes.txt has {len(self.classes)} lines")
        return values


def correspondence(model: Model, examples: Examples, masks: AnyPath, options: TrainingOptions) -> dict[str, float]:
    """The paper's Table 2 as counts of `regions`; and how often `locate` points at a word that was rightly given."""
    truth = Masks.read(masks)
    paths = truth.paths(examples.files)
    class_words = _word_ids(model, ("", *truth.classes))
    if (class_words == _NO_WORD).all():
        raise InputError(f"the model knows none of the classes of {truth.folder}")

    def judge(photo: int) -> Counter[str]:
        return _judge(model, np.array([examples.code(photo)]), class_words[truth.load(paths[photo])], class_words)

    total = sum(options.map("Comparing with masks", judge, range(len(examples))), Counter[str]())
    counts = {name: total[name] for name in ("regions", "right_place", "right_anywhere", "located")}
    return counts | {name: total[name] / max(total["located"], 1) for name in ("point_on_thing", "centre_on_thing")}


def _judge(model: Model, code: NDArray[np.void], words: NDArray[np.intp], known: NDArray[np.intp]) -> Counter[str]:
    """`words` (height, width) is the true word of each pixel; `known`, the words that masks can show."""
    annotations = model.annotate(code, [Text()])
    given = np.intersect1d(np.flatnonzero(annotations.seen[0] >= MATCH_PROBABILITY), known)
    present = np.flatnonzero(np.bincount(words.ravel() + 1)[1:])
    bag = model.features.bag(code[0])
    predicted, actual = _region_words(model, bag, given), _true_words(bag, words)
    parts = is_part(bag.masks)
    counts = Counter(
        regions=int(parts.sum()),
        right_place=int((parts & (predicted == actual) & (actual != _NO_WORD)).sum()),
        right_anywhere=int((parts & np.isin(predicted, present)).sum()),
    )
    for word in np.intersect1d(given, present):
        for location in model.locate(code, annotations.summaries, model.vocabulary.words[word]) or ():
            for name, (x, y) in (("point_on_thing", location.point), ("centre_on_thing", (0.5, 0.5))):
                counts[name] += int(words[int(y * words.shape[0]), int(x * words.shape[1])] == word)
            counts["located"] += 1
    return counts


def _region_words(model: Model, bag: Bag, given: NDArray[np.intp]) -> NDArray[np.intp]:
    """(regions,): each region's best among the words given to the photo."""
    if isinstance(model.scorer, BlobScorer):
        return model.scorer.region_words(bag.vectors)
    if not len(given):
        return np.full(len(bag.vectors), _NO_WORD)
    return np.asarray(given[np.argmax([model.scorer.region_scores(bag.vectors, word) for word in given], axis=0)])


def _true_words(bag: Bag, words: NDArray[np.intp]) -> NDArray[np.intp]:
    """(regions,): the word that covers most of each region, judged at the middles of its cells."""
    rows, columns = (
        ((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip(bag.masks.shape[1:], words.shape, strict=True)
    )
    cells = words[np.ix_(rows, columns)]
    return np.array([np.bincount(cells[mask] + 1, minlength=1).argmax() - 1 for mask in bag.masks])


def _word_ids(model: Model, names: Sequence[str]) -> NDArray[np.intp]:
    """The model's word for each name, through its synonyms and plurals."""
    ids = [model.word_id(name) for name in names]
    folded = [
        model.word_id(model.lexicon.key(name)) if name and x is None else x for name, x in zip(names, ids, strict=True)
    ]
    return np.array([_NO_WORD if word is None else word for word in folded], np.intp)
