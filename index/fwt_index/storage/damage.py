"""Finding what is damaged in a library's files, and marking it to be made again. The caller holds the write lock."""

import numpy as np

from fwt_index.records import DAMAGED, PERCEPTUAL_HASH_BYTES
from fwt_index.storage import checksums
from fwt_index.storage.database import Database
from fwt_index.storage.sql import Sql, among, quote
from fwt_index.storage.text_upkeep import TextUpkeep
from fwt_index.storage.vectors import VectorFile

_WITHOUT_FILES = "SELECT picture FROM photos WHERE key IS NOT NULL"
"""These cannot be decoded again, so they are better off without a perceptual hash than without a code."""


def find_damage(database: Database) -> dict[str, int]:
    """Rebuilds the text index, and takes bad vectors out of use. Returns how many parts of each kind were bad."""
    _read_catalog(database)
    counts = {"text": TextUpkeep(database).repair()} | _invalidate_bad_vectors(database)
    return {kind: count for kind, count in counts.items() if count}


def invalidate_missing_vectors(database: Database) -> None:
    """Have vectors made again if their files have been cut short or deleted."""
    layout = database.layout
    with database.reading() as snapshot:
        model, generation = snapshot.state.model, snapshot.state.generation
        if model is None:
            return
        codes, summaries = layout.codes(model), layout.summaries(model, generation)
        rows = min(file.count() for file in (codes, summaries) if file.width)
        if min(rows, layout.perceptual_hashes.count()) >= snapshot.state.next_picture:
            return
        no_hash = f"picture >= {layout.perceptual_hashes.count()} AND picture NOT IN ({_WITHOUT_FILES})"
        no_code = f"(picture >= {codes.count()} OR {no_hash}) AND code_identity = {quote(model.code_identity)}"
        no_vectors = f"(picture >= {rows} OR {no_hash}) AND generation = {generation}"
        if not snapshot.sql.rows(
            f"SELECT 1 FROM pictures WHERE {no_code} UNION ALL SELECT 1 FROM photos WHERE {no_vectors} LIMIT 1"
        ):
            return
    with database.catalog.transaction() as sql:
        _invalidate(sql, pictures=no_code, photos=no_vectors)


def _invalidate(sql: Sql, *, pictures: str, photos: str) -> None:
    sql.run(f"UPDATE pictures SET code_identity = NULL WHERE {pictures}")
    sql.run(f"UPDATE photos SET generation = {DAMAGED} WHERE {photos}")


def _read_catalog(database: Database) -> None:
    """DuckDB verifies each block as it reads it."""
    with database.reading() as snapshot:
        for schema in ("main", "model", "annotations"):
            for table in snapshot.sql.tables(schema):
                snapshot.sql.rows(f"SELECT max(hash(COLUMNS(*))) FROM {table}")


def _invalidate_bad_vectors(database: Database) -> dict[str, int]:
    with database.reading() as snapshot:
        model, generation = snapshot.state.model, snapshot.state.generation
        added = snapshot.pictures.without_files()
    if model is None:
        return {}
    layout, coded = database.layout, f"pictures WHERE code_identity = {quote(model.code_identity)}"
    codes = _bad_pictures(database, layout.codes(model), coded)
    hashes = _bad_pictures(database, layout.perceptual_hashes, coded)
    summaries = _bad_pictures(database, layout.summaries(model, generation), f"photos WHERE generation = {generation}")
    if codes or hashes or summaries:
        blank = dict.fromkeys(hashes.intersection(added), bytes(PERCEPTUAL_HASH_BYTES))
        layout.perceptual_hashes.write(blank)
        to_decode = codes | (hashes - blank.keys())
        with database.catalog.transaction() as sql:
            checksums.record(sql, {layout.perceptual_hashes: blank})
            _invalidate(sql, pictures=among("picture", to_decode), photos=among("picture", to_decode | summaries))
    return {"codes": len(codes), "summaries": len(summaries), "sketches": len(hashes)}


def _bad_pictures(database: Database, file: VectorFile, source: str) -> set[int]:
    if not file.width:
        return set()
    with database.reading() as snapshot:
        [needed] = snapshot.sql.arrays(f"SELECT picture FROM {source}")
        recorded = checksums.recorded(snapshot.sql, file)
    return set(needed[~np.isin(needed, checksums.sound_pictures(file, *recorded))].tolist())
