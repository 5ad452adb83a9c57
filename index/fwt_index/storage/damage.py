"""Finding what is damaged in a library's files, and marking it to be made again."""

import numpy as np

from fwt_index.records import SKETCH_BYTES
from fwt_index.storage import checksums
from fwt_index.storage.sql import among, quote, quote_name
from fwt_index.storage.store import Store
from fwt_index.storage.vectors import VectorFile
from fwt_index.text.segments import is_intact

DOUBTED = 0
"""The generation of a photo whose code or summary has been lost."""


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


def _read_catalog(store: Store) -> None:
    """DuckDB verifies each block as it reads it."""
    with store.reading() as snapshot:
        for names in snapshot.sql.rows("SELECT schema_name, table_name FROM duckdb_tables()"):
            snapshot.sql.rows(f"SELECT max(hash(COLUMNS(*))) FROM {'.'.join(map(quote_name, names))}")


def _doubt_vectors(store: Store) -> dict[str, int]:
    with store.reading() as snapshot:
        model, generation = snapshot.state.model, snapshot.state.generation
        [added] = snapshot.sql.arrays("SELECT picture FROM photos WHERE key IS NOT NULL")
    if model is None:
        return {}
    layout, coded = store.layout, f"pictures WHERE code_identity = {quote(model.code_identity)}"
    codes = _bad_pictures(store, layout.codes(model), coded)
    sketches = _bad_pictures(store, layout.sketches, coded)
    summaries = _bad_pictures(store, layout.summaries(model, generation), f"photos WHERE generation = {generation}")
    if codes or sketches or summaries:
        # A photo without a file cannot be decoded again, so it is better off without a sketch than without a code.
        blank = dict.fromkeys(sketches.intersection(added.tolist()), bytes(SKETCH_BYTES))
        layout.sketches.write(blank)
        to_decode = codes | (sketches - blank.keys())
        with store.catalog.transaction() as sql:
            checksums.record(sql, layout.sketches, blank)
            sql.run(f"UPDATE pictures SET code_identity = NULL WHERE {among('picture', to_decode)}")
            sql.run(f"UPDATE photos SET generation = {DOUBTED} WHERE {among('picture', to_decode | summaries)}")
    return {"codes": len(codes), "summaries": len(summaries), "sketches": len(sketches)}


def _bad_pictures(store: Store, file: VectorFile, source: str) -> set[int]:
    if not file.width:
        return set()
    with store.reading() as snapshot:
        [needed] = snapshot.sql.arrays(f"SELECT picture FROM {source}")
        recorded = checksums.recorded(snapshot.sql, file)
    return set(needed[~np.isin(needed, checksums.sound_pictures(file, *recorded))].tolist())
