"""The set of a query with phrases: terms that have no postings, and are looked for in the codes."""

from collections.abc import Callable, Mapping

import numpy as np

from fwt_index.query.matching.algebra import Mask, matches
from fwt_index.query.matching.descriptions import PhraseEvidence
from fwt_index.query.matching.scan import Scan
from fwt_index.query.results import Options
from fwt_index.query.tree import Query
from fwt_index.records import Floats
from fwt_index.storage.id_sets import searched
from fwt_index.storage.snapshot import Snapshot

Leaf = tuple[Query, bool]
"""A part of a query that has no parts, and whether it counts against a photo."""


class PhraseSet:
    """All that decides the set, but for the scans. It needs no lock. `masks` has the leaves that are no phrases."""

    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        options: Options,
        phrases: Mapping[Leaf, tuple[Scan, PhraseEvidence]],
        masks: Mapping[Leaf, Mask],
    ) -> None:
        self._vectors = snapshot.vectors
        self._query = query
        self._options = options
        self._phrases = phrases
        self._masks = masks
        # Only the docs that the rest of the query lets through are ever scanned.
        self._candidates = self._matching(
            lambda _, excluded: np.float32(not excluded), searched(snapshot, options.within)
        )

    def matching(self) -> Mask:
        """Slow the first time."""
        return self._matching(lambda scan, _: scan.over(self._vectors, self._candidates), self._candidates)

    def _matching(self, pixels: Callable[[Scan, bool], Floats | np.float32], among: Mask) -> Mask:
        def of_leaf(leaf: Query, excluded: bool) -> Mask:
            if (leaf, excluded) in self._masks:
                return self._masks[leaf, excluded]
            scan, evidence = self._phrases[leaf, excluded]
            return evidence.with_pixels(pixels(scan, excluded)).matches(self._options.cut(excluded))

        return matches(self._query, of_leaf, among)
