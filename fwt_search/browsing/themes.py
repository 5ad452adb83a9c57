"""A collection's themes: groups of photos that share their words, each under the word that is surest in it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from fwt_index.ids import PhotoId
from fwt_index.query import Theme, rarities, theme_of, word_totals
from fwt_index.records import MATCH_PROBABILITY
from fwt_index.storage import Snapshot
from fwt_search.base.reports import Topic

_MOST_THEMES = 36
_SAMPLE = 2_000
_EXAMPLES = 6
_MOST_WORDS = 12
_ALIKE = 0.15
"""The mean cosine to a word's other photos from which a photo counts for making them a group."""
_MOST_OVERLAP = 0.5
"""The share of a theme's photos that earlier themes may hold."""
_TELLING = 0.25
"""The least share of a word's photos that a group must hold to be named by it."""
_SURE = 0.65
"""The least mean probability, over a theme's photos, of any further word in its name."""
_BREADTH = 0.03
"""A broad word is as probable as its likeliest kind, so it loses a little for their number: `kitchen`, not `room`."""

Mask = NDArray[np.bool_]


def themes(snapshot: Snapshot) -> list[Topic]:
    """The largest first."""
    docs = np.flatnonzero(snapshot.present)
    if len(docs) < (fewest := max(2, round(len(docs) ** 0.25))):
        return []
    sample = _Sample(snapshot, docs)
    found: list[Topic] = []
    covered = np.zeros_like(snapshot.present)
    for group in sample.groups():
        for number in sample.names(group)[:1]:
            theme = theme_of(snapshot, number)
            if len(theme.docs) >= fewest and covered[theme.docs].mean() <= _MOST_OVERLAP:
                covered[theme.docs] = True
                found.append(Topic(number, sample.shares(number, theme), len(theme.docs), _examples(snapshot, theme)))
        if len(found) == _MOST_THEMES:
            break
    return sorted(found, key=lambda topic: (-topic.photos, topic.number))


class _Sample:
    """Some of the photos with their words. It is drawn by a hash of the id, so a new photo hardly changes it."""

    def __init__(self, snapshot: Snapshot, docs: NDArray[np.intp]) -> None:
        self._snapshot, self._rarities = snapshot, rarities(snapshot)
        self._spellings = snapshot.words.spellings
        self._docs = np.sort(docs[np.argsort(snapshot.ids[docs].astype(np.uint32) * np.uint32(2654435761))[:_SAMPLE]])
        rows, words, probabilities = snapshot.words.matching_in(self._docs)
        shape = (len(self._docs), len(self._rarities))
        self._table = csr_array((probabilities.astype(np.float32), (self._docs.searchsorted(rows), words)), shape=shape)
        self._totals = np.bincount(words, minlength=shape[1])
        kinds = Counter(word for broader in snapshot.lexicon.broader.values() for word in broader)
        self._narrowness = np.array([1 + kinds[self._spellings.get(x, "")] for x in range(shape[1])]) ** -_BREADTH

    def groups(self) -> Iterator[Mask]:
        """Greedily, the photos of the word that has the most which are alike and in no earlier group."""
        vectors = (self._table > 0) @ diags_array(self._rarities.astype(np.float32))
        vectors = diags_array(1 / np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)) @ vectors
        probabilities = self._table[:, np.flatnonzero(self._totals > 1)].toarray()
        sizes = (has := probabilities > 0).sum(axis=0)
        worth = probabilities**2 * ((vectors @ (vectors.T @ has) - 1) / (sizes - 1) - _ALIKE)
        gains, fresh, covered = worth.sum(axis=0), sizes, np.zeros(len(has), bool)
        while (offers := np.where(fresh > (1 - _MOST_OVERLAP) * sizes, gains, 0)).max(initial=0) > 0:
            yield (group := has[:, offers.argmax()])
            added, covered = group & ~covered, group | covered
            gains, fresh = gains - worth[added].sum(axis=0), fresh - has[added].sum(axis=0)

    def names(self, group: Mask) -> list[int]:
        """The ids of the words that most of the group has and the rest lack, the surest first."""
        table = self._table[np.flatnonzero(group)]
        inside = (table > 0).sum(axis=0)
        words = np.flatnonzero((inside > group.sum() / 2) & (inside >= _TELLING * self._totals))
        sureness = table.sum(axis=0) * self._narrowness
        return [int(word) for word in words[np.argsort(-sureness[words], kind="stable")]]

    def shares(self, number: int, theme: Theme) -> dict[str, float]:
        """Its own word, and its other names that are sure and are neither broader words nor kinds of it."""
        word, inside = self._spellings[number], word_totals(self._snapshot, theme.docs, MATCH_PROBABILITY)
        broader, group = self._snapshot.lexicon.broader, np.isin(self._docs, theme.docs)
        related = {word, *broader.get(word, ()), *(kind for kind, its in broader.items() if word in its)}
        is_sure = self._table[np.flatnonzero(group)].sum(axis=0) >= _SURE * group.sum()
        others = [x for x in self.names(group) if is_sure[x] and self._spellings[x] not in related]
        return {word: 1.0} | {self._spellings[x]: int(inside[x]) / len(theme.docs) for x in others[: _MOST_WORDS - 1]}


def _examples(snapshot: Snapshot, theme: Theme) -> tuple[PhotoId, ...]:
    docs = theme.docs[np.lexsort((snapshot.ids[theme.docs], -theme.scores))[:_EXAMPLES]].tolist()
    ids = {stored.doc: stored.record.photo_id for stored in snapshot.photos.with_docs(docs)}
    return tuple(ids[doc] for doc in docs)
