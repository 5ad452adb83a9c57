"""The blob-token paper's ten probability tables (2.2.3).

Each takes counts of `words` (photos, words) and `blobs` (photos, blobs), and gives p(word | blob) as (blobs, words).
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
MatrixName = Literal["m1", "m2"]
TableName = Literal["correlation", "svd-correlation", "em", "cosine", "svd-cosine"]

KEPT_VARIANCE = 0.95
EM_ROUNDS = 30


def word_given_blob(words: Matrix, blobs: Matrix, matrix: MatrixName, table: TableName) -> Matrix:
    """One of the ten: M1 is the counts as they are, M2 their tf-idf."""
    if matrix == "m2":
        words, blobs = tf_idf(words), tf_idf(blobs)
    return _TABLES[table](words, blobs)


def tf_idf(counts: Matrix) -> Matrix:
    """A term's count over the photo's greatest, times log(photos / photos with the term)."""
    rarity = np.log(len(counts) / (counts > 0).sum(axis=0).clip(1))
    # A term that every photo has would otherwise vanish, and could never be found.
    return np.asarray(counts / counts.max(axis=1, keepdims=True).clip(1) * rarity.clip(1e-6))


def correlation(words: Matrix, blobs: Matrix) -> Matrix:
    """CRM"""
    return _distributions(blobs.T @ words)


def cosine(words: Matrix, blobs: Matrix) -> Matrix:
    """CSM. A blob's own length cancels when its row is normalised."""
    lengths = np.linalg.norm(words, axis=0)
    return correlation(words / np.where(lengths > 1e-9, lengths, np.inf), blobs)


def denoised(matrix: Matrix) -> Matrix:
    """U S′ Vᵀ, where S′ keeps the largest singular values that hold KEPT_VARIANCE."""
    variances, directions = np.linalg.eigh(matrix.T @ matrix)  # S² and V, smallest first.
    kept = directions[:, variances.cumsum() > (1 - KEPT_VARIANCE) * variances.sum()]
    return np.asarray(matrix @ (kept @ kept.T))


def translation(words: Matrix, blobs: Matrix, rounds: int = EM_ROUNDS) -> Matrix:
    """EM for the translation model of Duygulu et al.: each word of a photo comes from one of its blobs."""
    table = correlation(words, blobs)
    for _ in range(rounds):
        explained = (blobs @ table).clip(1e-30)
        table = _distributions(table * (blobs.T @ (words / explained)))
    return table


def _distributions(links: Matrix) -> Matrix:
    """Rows that sum to one. A blob that was seen with no word takes the words' overall shares."""
    links = links.clip(0)  # The SVD leaves small negative entries.
    links = np.where(links.any(axis=1, keepdims=True), links, links.sum(axis=0) + 1e-30)
    return np.asarray(links / links.sum(axis=1, keepdims=True))


_TABLES: dict[TableName, Callable[[Matrix, Matrix], Matrix]] = {
    "correlation": correlation,
    "svd-correlation": lambda words, blobs: correlation(denoised(words), denoised(blobs)),
    "em": translation,
    "cosine": cosine,
    "svd-cosine": lambda words, blobs: cosine(denoised(words), denoised(blobs)),
}
