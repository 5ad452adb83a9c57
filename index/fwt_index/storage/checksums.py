"""A checksum for each row of the vector files, kept in the catalog, by which damage is found."""

import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fwt_index.storage.sql import Sql
from fwt_index.storage.vectors import VectorFile


def record(sql: Sql, written: Mapping[VectorFile, Mapping[int, bytes]]) -> None:
    """A row that is written again gets a further checksum, and any of them will do."""
    for file, rows in written.items():
        if rows and file.width:
            columns = {
                "picture": np.fromiter(rows, np.int32),
                "checksum": np.fromiter(map(zlib.crc32, rows.values()), np.uint32),
            }
            sql.append("checksums", columns, f"'{file.path.name}' AS file")


def recorded(sql: Sql, file: VectorFile) -> list[NDArray[np.int64]]:
    """Pictures and checksums."""
    return sql.arrays("SELECT picture::BIGINT, checksum::BIGINT FROM checksums WHERE file = ?", file.path.name)


def sound_pictures(file: VectorFile, pictures: NDArray[np.int64], checksums: NDArray[np.int64]) -> NDArray[np.int64]:
    """Those whose rows are there and match. It reads the whole file."""
    found = np.fromiter(map(zlib.crc32, file.map(file.count())), np.int64)
    there = pictures < len(found)
    return np.asarray(pictures[there][found[pictures[there]] == checksums[there]])
