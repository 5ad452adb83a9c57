"""Which frames of a hit fit a query."""

from collections.abc import Callable, Mapping

import numpy as np

from fwt_index.query.matching import algebra
from fwt_index.query.matching.algebra import Mask
from fwt_index.query.matching.scan import Scan
from fwt_index.query.results import Options
from fwt_index.query.tree import Query, Term, leaves, terms
from fwt_index.records import Floats
from fwt_index.storage.moments import Moments
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import term_tokens, tokenize

ScanOf = Callable[[Query, bool], Scan | None]

_LEAST = np.float32(0.01)
"""A term that no frame shows, as one that matched by text, must not hide what the others say."""


class FrameEvidence:
    """What the pixels say of each part of a query, in each frame of the docs that `moments` has."""

    def __init__(self, snapshot: Snapshot, query: Query, moments: Mapping[int, Moments], scan_of: ScanOf) -> None:
        self._snapshot, self._query, self._moments = snapshot, query, moments
        self._counts = np.array([len(one.times) for one in moments.values()], np.intp)
        self._total = int(self._counts.sum())
        found = {leaf: self._by_pixels(leaf[0], scan_of(*leaf)) for leaf in leaves(query) if moments}
        self._seen = {leaf: probabilities for leaf, probabilities in found.items() if probabilities is not None}

    def best(self) -> dict[int, int]:
        """Each doc's best frame. Among equals it is the first."""
        if not self._moments:
            return {}
        unseen = np.zeros(self._total, np.float32)

        def of_leaf(leaf: Query, excluded: bool) -> Floats:
            return self._seen.get((leaf, excluded), unseen).clip(_LEAST, 1 - _LEAST * excluded)

        scores = np.split(algebra.scores(self._query, of_leaf, self._total), self._counts.cumsum()[:-1])
        return {doc: int(own.argmax()) for doc, own in zip(self._moments, scores, strict=True)}

    def lacking(self, options: Options) -> dict[int, list[Term]]:
        """For each doc with times: the included terms that none of its frames shows, and that text may have."""
        found: dict[int, list[Term]] = {}
        for term, excluded in terms(self._query) if self._moments else ():
            if not excluded and term.scope not in ("seen", "written"):
                seen = self._seen.get((term, False), np.zeros(self._total))
                highest = np.maximum.reduceat(seen, self._counts.cumsum() - self._counts)
                for (doc, moments), probability in zip(self._moments.items(), highest, strict=True):
                    if probability < options.threshold and moments.time(0) is not None:
                        found.setdefault(doc, []).append(term)
        return found

    def matching(self, options: Options) -> Mask:
        """(frames,): those that show what is asked for, or if no one frame does, a part of it."""
        shown = {leaf: seen >= options.cut(leaf[1]) for leaf, seen in self._seen.items()}
        partly = np.any([np.zeros(self._total, bool), *(mask for leaf, mask in shown.items() if not leaf[1])], axis=0)
        fully = algebra.matches(self._query, lambda *leaf: shown.get(leaf, np.full(self._total, not leaf[1])), partly)
        return fully if fully.any() else np.asarray(partly)

    def _by_pixels(self, leaf: Query, scan: Scan | None) -> Floats | None:
        if scan:
            found, vectors = np.zeros(self._total, np.float32), self._snapshot.vectors
            docs = np.array(list(self._moments))
            is_coded = vectors.counts[docs] == self._counts  # Not while an earlier model's words stand.
            found[np.repeat(is_coded, self._counts)] = scan.of_rows(vectors, vectors.rows_of(docs[is_coded]))
            return found
        if isinstance(leaf, Term) and leaf.is_visual and (words := _word_ids(self._snapshot, leaf)):
            return np.concatenate([one.of(words) for one in self._moments.values()])
        return None


def _word_ids(snapshot: Snapshot, term: Term) -> list[int]:
    lexicon, ids = snapshot.lexicon, snapshot.words.ids
    if term.prefix:
        start = " ".join(term_tokens(term.text))
        words = {word for form, word in lexicon.forms.items() if form.startswith(start)}
    else:
        words = {lexicon.word(tokenize(term.text)) or ""}
    return [ids[word] for word in words if word in ids]
