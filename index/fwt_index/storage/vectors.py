"""Files of fixed-width rows, one row for each picture: the model's codes and its summaries."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fwt_index.errors import LibraryError

Rows = NDArray[np.uint8]
"""(pictures, bytes)"""


@dataclass(frozen=True)
class VectorFile:
    """A row means nothing until the catalog refers to it, so a write that is cut short does no harm."""

    path: Path
    width: int

    def write(self, rows: Mapping[int, bytes]) -> None:
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()
        with self.path.open("rb+") as file:
            for picture, row in sorted(rows.items()):
                if len(row) != self.width:
                    raise ValueError(f"{self.path.name} has rows of {self.width} bytes, not {len(row)}")
                file.seek(picture * self.width)
                file.write(row)
            file.flush()
            os.fsync(file.fileno())

    def read(self, picture: int) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            file.seek(picture * self.width)
            return file.read(self.width)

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

    generation: int
    pictures: NDArray[np.int32]
    """(docs,): each doc's row in the two arrays below, or -1."""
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

    def temporary_codes(self) -> Rows:
        """As `codes`, in a mapping of the caller's own: what is read through it leaves memory with it."""
        # A change of model or a restored backup may have deleted the file since, or put another in its place.
        with suppress(LibraryError, FileNotFoundError):
            codes = self.code_file.map(len(self.codes))
            if self.code_file.identity() == self.code_file_identity:
                return codes
        return self.codes
