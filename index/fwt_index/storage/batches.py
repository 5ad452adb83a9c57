"""Storing a batch of photos. Files are written and synced first; the catalog's commit makes them count."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count

import numpy as np

from fwt_index.errors import LibraryError
from fwt_index.records import PERCEPTUAL_HASH_BYTES, AnnotatedPhoto, ModelInfo, probability_steps
from fwt_index.storage import checksums, postings
from fwt_index.storage.damage import invalidate_missing_vectors
from fwt_index.storage.database import Database
from fwt_index.storage.removal import delete_photos, delete_thumbnails
from fwt_index.storage.snapshot import Snapshot, StoredPhoto
from fwt_index.storage.sql import STRINGS, Sql, among, blob, quote_name
from fwt_index.storage.vectors import VectorFile
from fwt_index.text.fields import PhotoText
from fwt_index.text.segments import write_segment


def put_photos(database: Database, entries: Sequence[AnnotatedPhoto], identity: str) -> dict[bytes, int]:
    """The caller holds the write lock. Returns the picture of each fingerprint."""
    invalidate_missing_vectors(database)  # Rows that are written beyond lost ones would hide the loss.
    with database.reading() as snapshot:
        state, lexicon, vocabulary = snapshot.state, snapshot.model_lexicon, snapshot.word_ids
        entries, displaced = _settled(snapshot, entries)
        known = snapshot.pictures(entry.fingerprint for entry in entries)
    if (model := state.model) is None or model.identity != identity:
        raise LibraryError("the library's model was changed meanwhile: try again")
    if not entries:
        return {}

    new_pictures, new_ids = count(state.next_picture), count(state.next_id)
    picture_of = {
        fingerprint: known[fingerprint][0] if fingerprint in known else next(new_pictures)
        for fingerprint in dict.fromkeys(entry.fingerprint for entry in entries)
    }
    coded = {picture for picture, code_identity in known.values() if code_identity == model.code_identity}
    vectors = _vector_rows(snapshot, model, {picture_of[entry.fingerprint]: entry for entry in entries}, coded)
    hashes = {picture_of[x.fingerprint]: x.perceptual_hash for x in entries if x.perceptual_hash}
    vectors[database.layout.perceptual_hashes] |= hashes
    for file, rows in vectors.items():
        file.write(rows)
    database.layout.thumbnails.write({entry.fingerprint: entry.thumbnail for entry in entries if entry.thumbnail})

    docs = range(state.next_doc, state.next_doc + len(entries))
    texts = [PhotoText.of(entry.record) for entry in entries]
    written = [text.written(lexicon) for text in texts]
    words = postings.postings_of(docs.start, [entry.annotation for entry in entries], written, vocabulary)
    spelling = {id_: word for word, id_ in vocabulary.items()}
    segment = write_segment(database.layout.text, zip(docs, texts, strict=True), docs, words, spelling)

    photos = [
        vars(entry.record)
        | {"id": entry.record.id or next(new_ids), "doc": doc}
        | {"picture": picture_of[entry.fingerprint], "generation": state.generation}
        for doc, entry in zip(docs, entries, strict=True)
    ]
    encoded = {picture: fingerprint for fingerprint, picture in picture_of.items() if picture not in coded}
    with database.catalog.transaction() as sql:
        _put_rows(sql, photos, entries)
        _put_pictures(sql, encoded, model.code_identity, first_new=state.next_picture)
        postings.put(sql, words)
        _put_annotation_tables(sql, docs, entries)
        sql.insert("text_segments", [asdict(segment)])
        checksums.record(sql, vectors)
        counters = (next(new_ids), next(new_pictures), docs.stop)
        sql.run("UPDATE state SET next_id = ?, next_picture = ?, next_doc = ?", *counters)
    delete_thumbnails(database, displaced)
    return picture_of


def _settled(snapshot: Snapshot, entries: Sequence[AnnotatedPhoto]) -> tuple[list[AnnotatedPhoto], list[StoredPhoto]]:
    """The entries that still count, each key with its photo's id; and the photos that those with keys displace."""
    current = [entry for entry in entries if entry.revises is None or snapshot.present[entry.revises]]
    keyed = {entry.record.key: entry for entry in current if entry.record.key is not None}
    displaced = snapshot.with_keys(list(keyed))
    for old in displaced:
        entry = keyed[key := old.record.key or ""]
        keyed[key] = replace(entry, record=replace(entry.record, id=old.record.id))
    return [*(entry for entry in current if entry.record.key is None), *keyed.values()], displaced


def _vector_rows(
    snapshot: Snapshot, model: ModelInfo, by_picture: Mapping[int, AnnotatedPhoto], coded: set[int]
) -> dict[VectorFile, dict[int, bytes]]:
    """What to write to each file. A new picture's perceptual hash is blank."""
    layout, state = snapshot.layout, snapshot.state
    return {
        layout.codes(model): {picture: x.code for picture, x in by_picture.items() if picture not in coded},
        layout.summaries(model, state.generation): {picture: x.annotation.summary for picture, x in by_picture.items()},
        layout.perceptual_hashes: {x: bytes(PERCEPTUAL_HASH_BYTES) for x in by_picture if x >= state.next_picture},
    }


def _put_rows(sql: Sql, photos: Sequence[Mapping[str, object]], entries: Sequence[AnnotatedPhoto]) -> None:
    if replaced := [entry.record.id for entry in entries if entry.record.id]:
        delete_photos(sql, among("id", replaced))
        sql.run(f"DELETE FROM vanished WHERE {among('id', replaced)}")
    sql.insert("photos", photos)
    sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [entry.record.path for entry in entries])


def _put_pictures(sql: Sql, fingerprints: Mapping[int, bytes], code_identity: str, *, first_new: int) -> None:
    if known := [picture for picture in fingerprints if picture < first_new]:
        sql.run(f"DELETE FROM pictures WHERE {among('picture', known)}")
    rows = [
        {"picture": picture, "fingerprint": blob(fingerprint), "code_identity": code_identity}
        for picture, fingerprint in fingerprints.items()
    ]
    sql.insert("pictures", rows)


def _put_annotation_tables(sql: Sql, docs: range, entries: Sequence[AnnotatedPhoto]) -> None:
    parts = defaultdict(list)
    for doc, entry in zip(docs, entries, strict=True):
        for name, table in entry.annotation.tables.items():
            parts[name].append({"doc": np.full(len(next(iter(table.values()))), doc, np.int32), **table})
    for name, tables in parts.items():
        columns = {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
        if name == "topics":
            columns["probability"] = probability_steps(columns["probability"])
        if len(columns["doc"]):
            sql.append(f"annotations.{quote_name(name)}", columns)
