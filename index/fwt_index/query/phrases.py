"""The set of a query with phrases: terms that have no postings, and are looked for in the codes."""

from collections.abc import Callable, Mapping

import numpy as np

from fwt_index.query.algebra import Mask, matches
from fwt_index.query.results import Options
from fwt_index.query.scan import Scan
from fwt_index.query.tree import Query, leaves
from fwt_index.storage.snapshot import Snapshot

Leaf = tuple[Query, bool]
"""A part of a query that has no parts, and whether it counts against a photo."""


class PhraseSet:
    """All that decides the set, but for the scans. It needs no lock.

    `mask_if(leaf, excluded, probability)` is what a leaf matches, were that a phrase's probability in every photo.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        options: Options,
        scans: Mapping[Leaf, Scan],
        mask_if: Callable[[Query, bool, float], Mask],
    ) -> None:
        self._scans = scans
        self._vectors = snapshot.vectors
        self._query = query
        self._options = options
        self._sure = {leaf: mask_if(*leaf, 0) for leaf in leaves(query)}
        self._possible = self._sure | {leaf: mask_if(*leaf, 1) for leaf in scans}
        # Only the docs that the rest of the query lets through are ever scanned.
        self._candidates = matches(query, self._at_best, snapshot.present)

    def matching(self) -> Mask:
        """Slow the first time."""

        def decided(leaf: Query, excluded: bool) -> Mask:
            if not (scan := self._scans.get((leaf, excluded))):
                return self._sure[leaf, excluded]
            seen = scan.over(self._vectors, self._candidates) >= np.float32(self._options.cut(excluded))
            return self._sure[leaf, excluded] | (seen & self._possible[leaf, excluded])

        return matches(self._query, decided, self._candidates)

    def _at_best(self, leaf: Query, excluded: bool) -> Mask:
        return (self._sure if excluded else self._possible)[leaf, excluded]
