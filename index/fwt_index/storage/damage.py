"""Finding what is damaged in a library's files, and marking it to be made again."""

import numpy as np

from fwt_index.records import SKETCH_BYTES
from fwt_index.storage import checksums
from fwt_index.storage.sql import Sql, among, quote
from fwt_index.storage.store import Store
from fwt_index.storage.vectors import VectorFile
from fwt_index.text.segments import is_intact

DOUBTED = 0
"""The generation of a photo whose code or summary has been lost."""

_WITHOUT_FILES = "SELECT picture FROM photos WHERE key IS NOT NULL"
"""These cannot be decoded again, so they are better off without a sketch than without a code."""


def find_damage(store: Store) -> dict[str, int]:
    """Rebuilds the text index, and takes bad vectors out of use. Returns how many parts of each kind were bad."""
    with store.writing() as writer:
        _read_catalog(store)
        with store.reading() as snapshot:
            segments = snapshot.text.segments
        counts = {"text": sum(not is_intact(store.layout.text, segment) for segment in segments)}
        writer.text.repair()
        counts |= _doubt_vectors(store)
    return {kind: count for kind, count in counts.items() if count}


def doubt_missing_vectors(store: Store) -> None:
    """Have vectors made again if their files have been cut short or deleted. The caller holds the write lock."""
    layout = store.layout
    with store.reading() as snapshot:
        model, generation = snapshot.state.model, snapshot.state.generation
        if model is None:
            return
        codes, summaries = layout.codes(model), layout.summaries(model, generation)
        rows = min(file.count() for file in (codes, summaries) if file.width)
        if min(rows, layout.sketches.count()) >= snapshot.state.next_picture:
            return
        no_sketch = f"picture >= {layout.sketches.count()} AND picture NOT IN ({_WITHOUT_FILES})"
        no_code = f"(picture >= {codes.count()} OR {no_sketch}) AND code_identity = {quote(model.code_identity)}"
        no_vectors = f"(picture >= {rows} OR {no_sketch}) AND generation = {generation}"
        if not snapshot.sql.rows(
            f"SELECT 1 FROM pictures WHERE {no_code} UNION ALL SELECT 1 FROM photos WHERE {no_vectors} LIMIT 1"
        ):
            return
    with store.catalog.transaction() as sql:
        _doubt(sql, pictures=no_code, photos=no_vectors)


def _doubt(sql: Sql, *, pictures: str, photos: str) -> None:
    sql.run(f"UPDATE pictures SET code_identity = NULL WHERE {pictures}")
    sql.run(f"UPDATE photos SET generation = {DOUBTED} WHERE {photos}")


def _read_catalog(store: Store) -> None:
    """DuckDB verifies each block as it reads it."""
    with store.reading() as snapshot:
        for schema in ("main", "model", "annotations"):
            for table in snapshot.sql.tables(schema):
                snapshot.sql.rows(f"SELECT max(hash(COLUMNS(*))) FROM {table}")


def _doubt_vectors(store: Store) -> dict[str, int]:
    with store.reading() as snapshot:
        model, generation = snapshot.state.model, snapshot.state.generation
        [added] = snapshot.sql.arrays(_WITHOUT_FILES)
    if model is None:
        return {}
    layout, coded = store.layout, f"pictures WHERE code_identity = {quote(model.code_identity)}"
    codes = _bad_pictures(store, layout.codes(model), coded)
    sketches = _bad_pictures(store, layout.sketches, coded)
    summaries = _bad_pictures(store, layout.summaries(model, generation), f"photos WHERE generation = {generation}")
    if codes or sketches or summaries:
        blank = dict.fromkeys(sketches.intersection(added.tolist()), bytes(SKETCH_BYTES))
        layout.sketches.write(blank)
        to_decode = codes | (sketches - blank.keys())
        with store.catalog.transaction() as sql:
            checksums.record(sql, {layout.sketches: blank})
            _doubt(sql, pictures=among("picture", to_decode), photos=among("picture", to_decode | summaries))
    return {"codes": len(codes), "summaries": len(summaries), "sketches": len(sketches)}


def _bad_pictures(store: Store, file: VectorFile, source: str) -> set[int]:
    if not file.width:
        return set()
    with store.reading() as snapshot:
        [needed] = snapshot.sql.arrays(f"SELECT picture FROM {source}")
        recorded = checksums.recorded(snapshot.sql, file)
    return set(needed[~np.isin(needed, checksums.sound_pictures(file, *recorded))].tolist())
