"""The set of a query with phrases: terms that have no postings, and are looked for in the codes."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.algebra import Mask, matches
from fwt_index.query.results import Options
from fwt_index.query.scan import Scan
from fwt_index.query.tree import Query, leaves
from fwt_index.records import Docs
from fwt_index.storage.snapshot import Snapshot

Leaf = tuple[Query, bool]
"""A part of a query that has no parts, and whether it counts against a photo."""


class PhraseSet:
    """All that decides the set, but for the scans. It needs no lock, and outlasts its commit and a closed library.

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
        self.scans = scans
        self.vectors = snapshot.vectors
        self._query = query
        self._options = options
        # As bits, since results hold on to them until their total is read.
        self._sure = {leaf: np.packbits(mask_if(*leaf, 0)) for leaf in leaves(query)}
        self._possible = self._sure | {leaf: np.packbits(mask_if(*leaf, 1)) for leaf in scans}
        self._candidates = np.packbits(matches(query, self._at_best, snapshot.present))

    @property
    def candidates(self) -> Mask:
        """The docs that the rest of the query lets through. No other is ever scanned."""
        return self._unpacked(self._candidates)

    def matching(self, among: Docs | None = None) -> Mask:
        """Slow the first time."""
        candidates = self.candidates
        if among is not None:
            candidates, possible = np.zeros_like(candidates), candidates
            candidates[among] = possible[among]

        def decided(leaf: Query, excluded: bool) -> Mask:
            mask = self._unpacked(self._sure[leaf, excluded])
            if scan := self.scans.get((leaf, excluded)):
                seen = scan.over(self.vectors, candidates) >= np.float32(self._options.cut(excluded))
                mask |= seen & self._unpacked(self._possible[leaf, excluded])
            return mask

        return matches(self._query, decided, candidates)

    def count(self) -> int:
        return int(np.count_nonzero(self.matching()))

    def _at_best(self, leaf: Query, excluded: bool) -> Mask:
        return self._unpacked((self._sure if excluded else self._possible)[leaf, excluded])

    def _unpacked(self, bits: NDArray[np.uint8]) -> Mask:
        return np.unpackbits(bits, count=len(self.vectors.pictures)).view(bool)
