"""One read of one commit, and the caches that its subjects share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Docs
from fwt_index.storage.cache import Cache
from fwt_index.storage.layout import Layout
from fwt_index.storage.sql import Sql
from fwt_index.storage.state import State
from fwt_index.text.segments import OpenSegments, Segment, TextIndex

T = TypeVar("T")

BLOCK = 65_536
"""Docs that are loaded together. Their indices fill 16 bits, which NumPy sorts in linear time."""


@dataclass(frozen=True)
class Read:
    """Usable only inside `Store.reading`. Arrays over docs have an element for every doc, replaced or not."""

    sql: Sql
    state: State
    layout: Layout
    cache: Cache
    cross_commit_cache: Cache
    opened: OpenSegments

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for each commit."""
        return self.cache.computed(key, compute)

    def cached_for_model(self, key: str, compute: Callable[[], T]) -> T:
        return self.cross_commit_cache.computed((key, self.state.generation), compute)

    def block_cache(self, start: int) -> Cache:
        """What is known of a block outlasts the commit, unless docs are still being added to it."""
        return self.cross_commit_cache if start + BLOCK <= self.state.next_doc else self.cache

    def cached_block(self, key: Hashable, start: int, load: Callable[[int, int], T]) -> T:
        """`load` is given the first doc and the one after the last."""
        stop = min(start + BLOCK, self.state.next_doc)
        return self.block_cache(start).computed((key, start), lambda: load(start, stop))

    def column(self, expression: str, dtype: type[np.generic], missing: int = 0) -> NDArray[Any]:
        """(docs,): an expression over the table `photos`."""

        def load() -> NDArray[Any]:
            docs, values = self.sql.arrays(f"SELECT doc, coalesce({expression}, {missing}) AS value FROM photos")
            column = np.full(self.state.next_doc, missing, dtype)
            column[docs] = values
            return column

        return self.cached(("column", expression), load)

    def mask(self, docs: Docs) -> NDArray[np.bool_]:
        """(docs,): true for the docs that are listed."""
        mask = np.zeros(self.state.next_doc, bool)
        mask[docs] = True
        return mask

    @property
    def ids(self) -> NDArray[np.int32]:
        """(docs,): 0 for a doc that has been replaced or removed."""
        return self.column("id", np.int32)

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.cached("present", lambda: self.ids > 0)

    @property
    def text(self) -> TextIndex:
        def load() -> TextIndex:
            segments = [Segment(*row) for row in self.sql.rows("FROM text_segments ORDER BY start")]
            self.opened.close(keep=segments)
            return TextIndex(segments, self.opened)

        return self.cached("text", load)


class Subject:
    def __init__(self, read: Read) -> None:
        self._read, self._sql, self._state = read, read.sql, read.state
