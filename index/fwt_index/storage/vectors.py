"""Files of fixed-width rows, such as the code or the summary of each frame."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fwt_index.errors import LibraryError
from fwt_index.records import Docs

Rows = NDArray[np.uint8]
"""(rows, bytes)"""


@dataclass(frozen=True)
class VectorFile:
    """A row means nothing until the catalog refers to it, so a write that is cut short does no harm."""

    path: Path
    width: int

    def write(self, rows: Iterable[tuple[int, bytes]]) -> None:
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()
        with self.path.open("rb+") as file:
            for number, row in rows:
                if len(row) != self.width:
                    raise ValueError(f"{self.path.name} has rows of {self.width} bytes, not {len(row)}")
                if file.tell() != number * self.width:  # A seek empties the buffer.
                    file.seek(number * self.width)
                file.write(row)
            file.flush()
            os.fsync(file.fileno())

    def map(self, count: int) -> Rows:
        """The first `count` rows, read from disk as they are used."""
        if count * self.width == 0:
            return np.empty((count, self.width), np.uint8)
        if self.count() < count:
            raise LibraryError(f"{self.path} is missing or cut short: run `fwt-search index` to fill it again")
        return np.asarray(np.memmap(self.path, np.uint8, "r", shape=(count, self.width)))

    def identity(self) -> int | None:
        """While it is mapped, no other file that takes its path has the same."""
        return self.path.stat().st_ino if self.path.exists() else None

    def count(self) -> int:
        return self.path.stat().st_size // self.width if self.path.exists() else 0


@dataclass(frozen=True)
class Vectors:
    """The codes and summaries of the docs that the present model annotated. It outlasts the read that made it."""

    starts: NDArray[np.int32]
    """(docs,): the row of each doc's first frame in the two arrays below, or -1."""
    counts: NDArray[np.int32]
    """(docs,): how many frames it has there, which may be none."""
    codes: Rows
    summaries: Rows
    code_file: VectorFile
    code_file_identity: int | None
    quota: int
    """The cores that the machine or its container has."""

    @property
    def cores(self) -> int:
        """How many a scan may use. joblib knows this too, but importing it would add a tenth to a phrase's search."""
        return min(self.quota, len(os.sched_getaffinity(0))) if sys.platform == "linux" else self.quota

    def rows_of(self, docs: Docs | list[int]) -> Docs:
        """Those of all their frames, one doc after another."""
        counts = self.counts[docs]
        return np.asarray(np.repeat(self.starts[docs] + counts - counts.cumsum(), counts) + np.arange(counts.sum()))

    def codes_of(self, doc: int) -> Rows:
        return self.codes[self.rows_of([doc])]

    def temporary_codes(self) -> Rows:
        """As `codes`, in a mapping of the caller's own: what is read through it leaves memory with it."""
        # A writer or a restored backup may have deleted the file since, or put another in its place.
        with suppress(LibraryError, FileNotFoundError):
            codes = self.code_file.map(len(self.codes))
            if self.code_file.identity() == self.code_file_identity:
                return codes
        return self.codes
