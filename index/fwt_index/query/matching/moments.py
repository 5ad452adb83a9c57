"""Which frame of a hit fits a query best."""

from collections.abc import Callable, Mapping

import numpy as np

from fwt_index.query.matching import algebra
from fwt_index.query.matching.scan import Scan
from fwt_index.query.tree import Query, Term, leaves
from fwt_index.records import Floats
from fwt_index.storage.moments import Moments
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import term_tokens, tokenize

_LEAST = np.float32(0.01)
"""A term that no frame shows, as one that matched by text, must not hide what the others say."""


def frame_scores(
    snapshot: Snapshot, query: Query, moments: Mapping[int, Moments], scan_of: Callable[[Query, bool], Scan | None]
) -> dict[int, Floats]:
    """By doc, (frames,): the query's score by the pixels of each frame alone. `moments` has the docs to score."""
    if not moments:
        return {}
    docs, counts = np.array(list(moments)), np.array([len(one.times) for one in moments.values()])
    total = int(counts.sum())

    def by_pixels(leaf: Query, excluded: bool) -> Floats | None:
        if scan := scan_of(leaf, excluded):
            found, vectors = np.zeros(total, np.float32), snapshot.vectors
            is_coded = vectors.counts[docs] == counts  # Not while an earlier model's words stand.
            found[np.repeat(is_coded, counts)] = scan.of_rows(vectors, vectors.rows_of(docs[is_coded]))
            return found
        if isinstance(leaf, Term) and leaf.is_visual and (words := _word_ids(snapshot, leaf)):
            return np.concatenate([one.of(words) for one in moments.values()])
        return None

    def of_leaf(leaf: Query, excluded: bool) -> Floats:
        found = known[leaf, excluded]
        return np.full(total, _LEAST, np.float32) if found is None else found.clip(_LEAST, 1 - _LEAST * excluded)

    known = {leaf: by_pixels(*leaf) for leaf in leaves(query)}
    return dict(zip(moments, np.split(algebra.scores(query, of_leaf, total), counts.cumsum()[:-1]), strict=True))


def _word_ids(snapshot: Snapshot, term: Term) -> list[int]:
    lexicon, ids = snapshot.lexicon, snapshot.words.ids
    if term.prefix:
        start = " ".join(term_tokens(term.text))
        words = {word for form, word in lexicon.forms.items() if form.startswith(start)}
    else:
        words = {lexicon.word(tokenize(term.text)) or ""}
    return [ids[word] for word in words if word in ids]
