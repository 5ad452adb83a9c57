"""The text tower's token embeddings: int8 rows in a file, from which a query maps only its own."""

from bisect import bisect_left
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.quantize import quantize_rows
from fwt_search.features.interface import Floats, Records


def row_dtype(width: int) -> np.dtype[np.void]:
    return np.dtype([("token", "<i4"), ("levels", np.int8, width), ("scale", "<f4")])


def rows_of(tokens: NDArray[np.int64], embeddings: Floats) -> Records:
    rows = np.empty(len(tokens), row_dtype(embeddings.shape[1]))
    rows["token"], (rows["levels"], rows["scale"]) = tokens, quantize_rows(embeddings)
    return rows


def embeddings_of(rows: Records) -> Floats:
    """A text's rows → (1, text length, width)."""
    return np.asarray(rows["levels"] * rows["scale"][:, None])[None]


class TokenTable:
    """Its rows are in the order of their tokens, without those that no text can have."""

    def __init__(self, path: Path) -> None:
        self._rows = np.asarray(np.load(path, mmap_mode="r"))

    def embeddings(self, tokens: NDArray[np.int64]) -> Floats:
        # `searchsorted` would copy the column, and so read the whole file.
        distinct = {token: bisect_left(self._rows["token"], token) for token in set(tokens.tolist())}
        return embeddings_of(self._rows[[distinct[token] for token in tokens.tolist()]])
