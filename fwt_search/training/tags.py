"""Tags in the topic vocabulary: section 7.5 of the Feature-Word-Topic paper."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, lil_array

from fwt_search.base.arrays import normalized
from fwt_search.features.interface import Floats
from fwt_search.models.text_evidence import read_text
from fwt_search.models.topics import fit_topics, topics_of_photos
from fwt_search.training.examples import Examples
from fwt_search.training.splits import Rows


@dataclass(frozen=True)
class Tags:
    names: tuple[str, ...]
    counts: csr_array
    """(photos, tags)"""

    @classmethod
    def read(cls, examples: Examples, least: int) -> "Tags":
        """Without the labels' own words, which are in the topics already."""
        lexicon = examples.vocabulary.lexicon()
        ids = {word: number for number, word in enumerate(examples.words)}
        said = [x.tokens if (x := read_text(text, lexicon, ids, None)) else frozenset() for text in examples.texts]
        names = tuple(tag for tag in common_tags(said, least) if lexicon.word((tag,)) is None)
        indices = {tag: number for number, tag in enumerate(names)}
        counts = lil_array((len(said), len(names)))
        for photo, tokens in enumerate(said):
            counts[photo, [indices[token] for token in tokens & indices.keys()]] = 1
        return cls(names, counts.tocsr())

    def fit_topics(
        self, labels: NDArray[np.bool_], rows: Rows, topics: int, seed: int, *, joint: bool = False
    ) -> tuple[Floats, Floats]:
        """p(word | topic) and p(tag | topic), from those of the rows that have labels.

        The paper's `joint` fit lets tags pull the topics away from the labels.
        """
        rows = rows[labels[rows].any(axis=1)]
        words, tags = csr_array(labels[rows].astype(np.float64)), self.counts[rows]
        if joint:
            both = fit_topics(hstack([words, tags], format="csr"), topics, seed=seed)
            return both[:, : labels.shape[1]], both[:, labels.shape[1] :]
        word_given_topic = fit_topics(words, topics, seed=seed)
        if not self.names:
            return word_given_topic, np.zeros((topics, 0), np.float32)
        uses = (tags.T @ topics_of_photos(words, word_given_topic)).T
        # One average photo's tags go to every topic, so that a topic of few photos claims no tag.
        return word_given_topic, np.asarray(normalized(uses + tags.mean(axis=0) + 1e-9), np.float32)


def common_tags(said: Sequence[frozenset[str]], least: int) -> list[str]:
    """The paper's filter: 3 to 10 characters, no digit, and used for `least` photos."""
    uses = Counter(token for tokens in said for token in tokens)
    return sorted(x for x in uses if uses[x] >= least and 3 <= len(x) <= 10 and not any(map(str.isdigit, x)))


def tag_cuts(topic_given_photo: Floats, tag_given_topic: Floats, tags: csr_array) -> Floats:
    """(tags,): the p(tag | photo) that best tells, by F1, the photos with each tag from those with other tags."""
    tagged = tags.sum(axis=1) > 0
    topics, columns = topic_given_photo[tagged], tags[tagged].T.tocsr()
    cuts = [_best_cut(topics @ tag, columns[[n]].toarray()[0] > 0) for n, tag in enumerate(tag_given_topic.T)]
    return np.array(cuts, np.float32)


def _best_cut(expected: Floats, truth: NDArray[np.bool_]) -> float:
    """Halfway between the last photo taken and the first left."""
    order = np.lexsort((truth, -expected))
    last = np.argmax(truth[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum()))
    return float(np.append(expected[order], 0)[last : last + 2].mean())
