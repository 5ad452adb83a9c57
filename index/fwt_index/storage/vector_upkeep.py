"""Registering, compacting and deleting the vector files. The caller holds the write lock."""

import shutil
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fwt_index.storage.database import Database
from fwt_index.storage.sql import STRINGS, Sql, quote
from fwt_index.storage.vectors import VectorFile


def register(sql: Sql, code_identity: str | None = None) -> str:
    """The name of a new file for such codes, or else for summaries."""
    name = f"{'summaries' if code_identity is None else 'codes'}-{uuid.uuid4().hex[:12]}.bin"
    sql.run("INSERT INTO vector_files VALUES (?, ?)", name, code_identity)
    return name


def record_checksums(sql: Sql, file: VectorFile, rows: Mapping[int, bytes]) -> None:
    """A row that is written again gets a further checksum, and any of them will do."""
    if rows and file.width:
        checksums = np.fromiter(map(zlib.crc32, rows.values()), np.uint32)
        sql.append(
            "checksums", {"row": np.fromiter(rows, np.int32), "checksum": checksums}, f"{quote(file.path.name)} AS file"
        )


def compact(database: Database, dead_share: float) -> None:
    """Copy the frames to new files, if enough rows are dead and the disk has room. Readers keep the old ones."""
    with database.reading() as snapshot:
        state, here = snapshot.state, f"file = {quote(snapshot.state.code_file or '')}"
        count = snapshot.sql.value(f"SELECT count(*) FROM frames WHERE {here}")
        if state.model is None or state.next_row - count <= dead_share * count:
            return
        [rows] = snapshot.sql.arrays(f"SELECT row FROM frames WHERE {here} ORDER BY row")
        files = snapshot.frames.code_file(), snapshot.frames.summary_file()
    if shutil.disk_usage(database.layout.folder).free < (1 + dead_share) * count * sum(x.width for x in files):
        return
    with database.catalog.transaction() as sql:
        names = register(sql, state.model.code_identity), register(sql)
    for file, name in zip(files, names, strict=True):
        old = file.map(file.count())  # What it lacks at its end, the copy lacks too.
        kept = (old[row].tobytes() for row in rows[rows < len(old)])
        replace(file, path=file.path.with_name(name)).write(enumerate(kept))
    moves = f"(SELECT row, row_number() OVER (ORDER BY row) - 1 AS new FROM frames WHERE {here}) AS moves"
    with database.catalog.transaction() as sql:
        for file, name in zip(files, names, strict=True):
            copied = f"SELECT {quote(name)}, new, checksum FROM checksums JOIN {moves} USING (row) WHERE file = ?"
            sql.run(f"INSERT INTO checksums {copied} ORDER BY new", file.path.name)
        sql.run(f"UPDATE frames SET file = ?, row = new FROM {moves} WHERE {here} AND frames.row = moves.row", names[0])
        sql.run("UPDATE state SET code_file = ?, summary_file = ?, next_row = ?", *names, count)
    delete_unused(database)


def delete_unused(database: Database) -> None:
    """The registered files that are no longer written to, and that no photo has its frames in."""
    with database.reading() as snapshot:
        query = "SELECT file FROM vector_files, state WHERE file NOT IN (code_file, summary_file)"
        used = "SELECT file FROM frames SEMI JOIN photos USING (encoding)"
        unused = snapshot.sql.rows(query) and snapshot.sql.rows(f"{query} EXCEPT {used}")
    deleted = []
    for (name,) in unused:
        with suppress(PermissionError):  # Windows refuses while a reader maps it: it goes next time.
            (database.layout.vectors / name).unlink(missing_ok=True)
            deleted.append(name)
    if deleted:
        with database.catalog.transaction() as sql:
            for table in ("frames", "checksums", "vector_files"):
                sql.run(f"DELETE FROM {table} WHERE file IN {STRINGS}", deleted)
