"""Counting the photos of a result by word, year and folder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.evidence import gather
from fwt_index.query.tree import Term
from fwt_index.records import PROBABILITY_STEPS, Docs
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.fields import Field
from fwt_index.text.tokens import tokenize


@dataclass(frozen=True)
class Facets:
    """How many photos of a result, on all its pages, have each value."""

    words: dict[str, int]
    """The commonest first. A count is the total of the same search with that word required."""
    years: dict[int, int]
    """The newest first, without undated photos."""
    folders: dict[str, int]
    """The folder that each file lies directly in, the fullest first."""


@dataclass(frozen=True)
class _Pairs:
    """Which docs have which values."""

    values: Sequence[str]
    places: NDArray[np.int32]
    """(pairs,): places in `values`."""
    docs: NDArray[np.int32]

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + self.docs.nbytes

    def count(self, chosen: NDArray[np.bool_]) -> dict[str, int]:
        counts = np.bincount(self.places[chosen[self.docs]])
        found = {self.values[place]: int(counts[place]) for place in np.flatnonzero(counts).tolist()}
        return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def count_facets(snapshot: Snapshot, docs: Docs, threshold: float) -> Facets:
    """Words count from the threshold, or from the floor of the postings if that is higher."""
    if not len(docs):
        return Facets({}, {}, {})
    chosen = snapshot.mask(docs)
    years = np.bincount(snapshot.column("year(taken)", np.int16)[docs])
    return Facets(
        count_words(snapshot, docs, threshold),
        {int(year): int(years[year]) for year in np.flatnonzero(years)[::-1] if year},
        snapshot.cached("folder pairs", lambda: _folder_pairs(snapshot)).count(chosen),
    )


def count_words(snapshot: Snapshot, docs: Docs, threshold: float) -> dict[str, int]:
    if not len(docs):
        return {}
    return snapshot.cached(("word pairs", threshold), lambda: _word_pairs(snapshot, threshold)).count(
        snapshot.mask(docs)
    )


def _word_pairs(snapshot: Snapshot, threshold: float) -> _Pairs:
    vocabulary = dict(snapshot.sql.rows("SELECT word, id FROM words ORDER BY id"))
    size = snapshot.state.next_doc
    ids, docs = snapshot.sql.arrays(
        f"""SELECT word, doc FROM all_postings WHERE fused >= {round(threshold * PROBABILITY_STEPS, 6)}
            AND word IN (SELECT id FROM words WHERE place IS NOT NULL)"""
    )
    pairs = [ids.astype(np.int64) * size + docs]
    for field in (Field.MENTIONED, Field.TAGGED):
        written = snapshot.text.starting_with(field, "") & vocabulary.keys()
        pairs += [vocabulary[word] * size + snapshot.text.with_any(field, [word]) for word in written]
    verdicts = {
        vocabulary[word] * size + doc: present
        for word, corrections in snapshot.all_corrections.items()
        if word in vocabulary
        for doc, present in corrections
    }
    pairs.append(np.array(list(verdicts), np.int64))
    ruled_out = np.array([pair for pair, present in verdicts.items() if not present], np.int64)
    found = np.sort(np.concatenate(pairs))  # Many times as fast as `np.unique`, which hashes.
    found = found[(np.diff(found, prepend=-1) > 0) & ~np.isin(found, ruled_out)]
    # The user's own words, and those that they hide, are counted as a search would count them.
    same = (snapshot.model_lexicon.word(tokenize(word)) for word in snapshot.own_words)
    hidden = [vocabulary[word] for word in same if word and snapshot.lexicon.key(word) in snapshot.own_words]
    pairs = [found[~np.isin(found // size, hidden)]]
    cut = max(threshold, snapshot.state.model.posting_floor if snapshot.state.model else 0)
    for word in snapshot.own_words:
        matching = np.flatnonzero(gather(snapshot, Term(word)).matches(cut))
        pairs.append(vocabulary.setdefault(word, len(vocabulary)) * size + matching)
    places, docs = np.divmod(np.concatenate(pairs), size)
    return _Pairs(list(vocabulary), places.astype(np.int32), docs.astype(np.int32))


def _folder_pairs(snapshot: Snapshot) -> _Pairs:
    files = "(SELECT doc, parse_dirpath(path, 'system') AS folder FROM photos WHERE path IS NOT NULL)"
    folders = [folder for (folder,) in snapshot.sql.rows(f"SELECT DISTINCT folder FROM {files} ORDER BY folder")]
    places, docs = snapshot.sql.arrays(f"SELECT (dense_rank() OVER (ORDER BY folder) - 1)::INTEGER, doc FROM {files}")
    return _Pairs(folders, places, docs)
