"""Counting the photos of a result by word, year and folder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fwt_index.probabilities import least_steps
from fwt_index.query.matching.evidence import gather
from fwt_index.query.matching.tally import Tally
from fwt_index.query.results import Facets
from fwt_index.query.tree import Term
from fwt_index.records import Docs
from fwt_index.storage.reads.read import BLOCK
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import tokenize


@dataclass(frozen=True)
class _Block:
    """The ids of the words that match each of some neighbouring docs."""

    starts: NDArray[np.int32]
    """(docs + 1,): indices in `words`."""
    words: NDArray[np.unsignedinteger]

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.words.nbytes

    def words_of(self, indices: Docs) -> NDArray[np.unsignedinteger]:
        starts, stops = self.starts[indices], self.starts[indices + 1]
        lengths = stops - starts
        shifts = np.repeat(stops - lengths.cumsum(dtype=np.int32), lengths)
        return np.asarray(self.words.take(shifts + np.arange(len(shifts), dtype=np.int32)))


def count_facets(snapshot: Snapshot, docs: Docs, threshold: float) -> Facets:
    """Words count from the threshold, or from the floor of the postings if that is higher. `docs` are in order."""
    if not len(docs):
        return Facets({}, {}, {})
    tally = Tally(snapshot, docs)
    folders = ((texts[0], count) for texts, count in tally.texts("folder").items() if texts)
    return Facets(count_words(snapshot, docs, threshold), tally.years(), _commonest_first(folders))


def count_words(snapshot: Snapshot, docs: Docs, threshold: float) -> dict[str, int]:
    if not len(docs):
        return {}
    cut = max(threshold, snapshot.state.model.posting_floor if snapshot.state.model else 0)
    totals = word_totals(snapshot, docs, cut)
    counts = dict(zip(snapshot.words.ids, totals[list(snapshot.words.ids.values())].tolist(), strict=True))

    # What the user has taught or corrected is counted as a search would count it, and may hide a word of the model's.
    for word in snapshot.taught.words:
        same = snapshot.words.lexicon.word(tokenize(word))
        if same and snapshot.lexicon.key(same) in snapshot.taught.words:
            counts.pop(same, None)
    chosen = np.packbits(snapshot.mask(docs))
    for word in snapshot.taught.words.keys() | (snapshot.taught.all_corrections.keys() & counts.keys()):
        counts[word] = int(np.bitwise_count(_matching_bits(snapshot, word, cut) & chosen).sum())
    return _commonest_first(counts.items())


def word_totals(snapshot: Snapshot, docs: Docs, threshold: float) -> NDArray[np.int64]:
    """(word ids,): how many of the docs have each of the model's words, whatever the user has taught."""
    totals = np.zeros(max(snapshot.words.ids.values(), default=0) + 1, np.int64)
    for block, indices in _blocks(snapshot, docs, threshold):
        totals += np.bincount(block.words_of(indices), minlength=len(totals))[: len(totals)]
    return totals


def words_of(snapshot: Snapshot, docs: Docs, threshold: float) -> tuple[Docs, Docs]:
    """A row for each word of each doc, of which there must be some: the index in `docs`, and the word's id."""
    blocks = list(_blocks(snapshot, docs, threshold))
    lengths = np.concatenate([block.starts[indices + 1] - block.starts[indices] for block, indices in blocks])
    words = np.concatenate([block.words_of(indices) for block, indices in blocks]).astype(np.int64)
    is_current = words <= max(snapshot.words.ids.values(), default=0)
    return np.repeat(np.arange(len(docs)), lengths)[is_current], words[is_current]


def _blocks(snapshot: Snapshot, docs: Docs, threshold: float) -> Iterator[tuple[_Block, Docs]]:
    """Each block that holds some of the docs, with their indices in it."""
    least = least_steps(threshold)
    for start in range(0, snapshot.state.next_doc, BLOCK):
        if len(indices := docs[slice(*docs.searchsorted([start, start + BLOCK]))] - start):
            yield snapshot.cached_block(("words", least), start, partial(_block, snapshot, least)), indices


def _matching_bits(snapshot: Snapshot, word: str, cut: float) -> NDArray[np.uint8]:
    return snapshot.cached(("bits", word, cut), lambda: np.packbits(gather(snapshot, Term(word)).matches(cut)))


def _commonest_first(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return dict(sorted((item for item in counts if item[1]), key=lambda item: (-item[1], item[0])))


def _block(snapshot: Snapshot, least: int, start: int, stop: int) -> _Block:
    indices, words = snapshot.sql.arrays(
        f"""SELECT (doc - {start})::USMALLINT, word FROM all_postings WHERE doc >= {start} AND doc < {stop}
            AND (fused >= {least} OR written > 0)"""
    )
    starts = np.append(0, np.bincount(indices, minlength=stop - start).cumsum()).astype(np.int32)
    return _Block(starts, words.astype(np.min_scalar_type(words.max(initial=0)))[indices.argsort(kind="stable")])
