"""Finding what is damaged in a library's files, and marking it to be made again. The caller holds the write lock."""

import zlib

import numpy as np

from fwt_index.records import DAMAGED, PERCEPTUAL_HASH_BYTES
from fwt_index.storage.database import Database
from fwt_index.storage.sql import among, quote
from fwt_index.storage.text_upkeep import TextUpkeep
from fwt_index.storage.vector_upkeep import record_checksums
from fwt_index.storage.vectors import VectorFile


def find_damage(database: Database) -> dict[str, int]:
    """Rebuilds the text index, and takes bad vectors out of use. Returns how many parts of each kind were bad."""
    with database.reading() as snapshot:
        for schema in ("main", "model", "annotations"):
            for table in snapshot.sql.tables(schema):  # DuckDB verifies each block as it reads it.
                snapshot.sql.rows(f"SELECT max(hash(COLUMNS(*))) FROM {table}")
    counts = {"text": TextUpkeep(database).repair()} | invalidate_vectors(database, verify=True)
    return {kind: count for kind, count in counts.items() if count}


def invalidate_vectors(database: Database, *, verify: bool) -> dict[str, int]:
    """Have the rows made again that their files lack and, with `verify`, those that fail their checksums."""
    with database.reading() as snapshot:
        if (state := snapshot.state).model is None:
            return {}
        names = snapshot.sql.rows(f"SELECT file FROM vector_files WHERE {snapshot.frames.readable}")
        code_files = {name: snapshot.frames.code_file(name) for (name,) in names}
        summary_file, hash_file = snapshot.frames.summary_file(), database.layout.perceptual_hashes

    def bad_rows(file: VectorFile, query: str, end: int | None) -> set[int]:
        is_whole = end is not None and file.count() >= end
        return set() if not file.width or (is_whole and not verify) else _bad_rows(database, file, query, verify)

    codes = {
        name: bad_rows(
            file,
            f"SELECT row FROM frames WHERE file = {quote(name)}",
            state.next_row if name == state.code_file else None,
        )
        for name, file in code_files.items()
    }
    annotated = f"encoding IN (SELECT encoding FROM photos WHERE generation = {state.generation})"
    summaries = bad_rows(summary_file, f"SELECT row FROM frames WHERE {annotated}", state.next_row)
    hashes = bad_rows(hash_file, "SELECT picture FROM pictures SEMI JOIN frames USING (encoding)", state.next_picture)
    if any(codes.values()) or summaries or hashes:
        with database.reading() as snapshot:
            # These cannot be decoded again, so they are better off without a perceptual hash than without a code.
            blank = dict.fromkeys(hashes.intersection(snapshot.pictures.without_files()), bytes(PERCEPTUAL_HASH_BYTES))
        hash_file.write(blank.items())
        unhashed = among("picture", hashes - blank.keys())
        lost = [_encodings(name, rows) for name, rows in codes.items()]
        lost += [f"SELECT encoding FROM {table} WHERE {unhashed}" for table in ("photos", "pictures")]
        to_decode = f"encoding IN ({' UNION '.join(lost)})"
        to_annotate = f"{to_decode} OR encoding IN ({_encodings(state.code_file, summaries)})"
        with database.catalog.transaction() as sql:
            record_checksums(sql, hash_file, blank)
            sql.run(f"UPDATE photos SET generation = {DAMAGED} WHERE {to_annotate}")
            sql.run(f"DELETE FROM frames WHERE {to_decode}")
    return {"codes": sum(map(len, codes.values())), "summaries": len(summaries), "sketches": len(hashes)}


def _encodings(file: str, rows: set[int]) -> str:
    return f"SELECT encoding FROM frames WHERE file = {quote(file)} AND {among('row', rows)}"


def _bad_rows(database: Database, file: VectorFile, query: str, verify: bool) -> set[int]:
    with database.reading() as snapshot:
        [needed] = snapshot.sql.arrays(query)
        if not verify:
            return set(needed[needed >= file.count()].tolist())
        recorded = f"SELECT row, checksum FROM checksums WHERE file = ? AND row < {file.count()}"
        rows, checksums = snapshot.sql.arrays(recorded, file.path.name)
    found = np.fromiter(map(zlib.crc32, file.map(file.count())), np.uint32)
    return set(np.setdiff1d(needed, rows[found[rows] == checksums]).tolist())
