"""Whether words are in the right regions: section 3.2.2 of the blob-token paper."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath
from fwt_search.evaluation.masks import Masks
from fwt_search.evaluation.terms import NO_WORD, word_ids
from fwt_search.features.interface import Bag
from fwt_search.models.blobs import BlobScorer
from fwt_search.models.interface import Text
from fwt_search.models.locations import is_part
from fwt_search.models.model import Model
from fwt_search.training.examples import Examples
from fwt_search.training.options import TrainingOptions


def correspondence(model: Model, examples: Examples, masks: AnyPath, options: TrainingOptions) -> dict[str, float]:
    """The paper's Table 2 as counts of `regions`; and how often `locate` points at a word that was rightly given."""
    truth = Masks.read(masks)
    paths = truth.paths(examples.files)
    class_words = word_ids(model, ("", *truth.classes))
    if (class_words == NO_WORD).all():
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
        right_place=int((parts & (predicted == actual) & (actual != NO_WORD)).sum()),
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
        return np.full(len(bag.vectors), NO_WORD)
    return np.asarray(given[np.argmax([model.scorer.region_scores(bag.vectors, word) for word in given], axis=0)])


def _true_words(bag: Bag, words: NDArray[np.intp]) -> NDArray[np.intp]:
    """(regions,): the word that covers most of each region, judged at the middles of its cells."""
    rows, columns = (
        ((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip(bag.masks.shape[1:], words.shape, strict=True)
    )
    cells = words[np.ix_(rows, columns)]
    return np.array([np.bincount(cells[mask] + 1, minlength=1).argmax() - 1 for mask in bag.masks])
