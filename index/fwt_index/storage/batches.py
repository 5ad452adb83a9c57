"""Storing a batch of photos. Files are written and synced first; the catalog's commit makes them count."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count

import numpy as np

from fwt_index.errors import LibraryError
from fwt_index.records import PERCEPTUAL_HASH_BYTES, AnnotatedPhoto, ModelInfo, StoredPhoto, probability_steps
from fwt_index.storage import checksums, postings
from fwt_index.storage.damage import invalidate_missing_vectors
from fwt_index.storage.database import Database
from fwt_index.storage.removal import delete_photos, delete_thumbnails
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import STRINGS, Sql, among, blob, quote_name
from fwt_index.storage.vectors import VectorFile
from fwt_index.text.fields import PhotoText
from fwt_index.text.segments import write_segment


def write_batch(database: Database, photos: Sequence[AnnotatedPhoto], identity: str) -> dict[bytes, int]:
    """The caller holds the write lock. Returns the picture of each fingerprint."""
    invalidate_missing_vectors(database)  # Rows that are written beyond lost ones would hide the loss.
    with database.reading() as snapshot:
        state, lexicon, vocabulary = snapshot.state, snapshot.words.lexicon, snapshot.words.ids
        photos, displaced = _settled(snapshot, photos)
        known = snapshot.pictures.find(photo.fingerprint for photo in photos)
    if (model := state.model) is None or model.identity != identity:
        raise LibraryError("the library's model was changed meanwhile: try again")
    if not photos:
        return {}

    new_pictures, new_ids = count(state.next_picture), count(state.next_id)
    picture_of = {
        fingerprint: known[fingerprint][0] if fingerprint in known else next(new_pictures)
        for fingerprint in dict.fromkeys(photo.fingerprint for photo in photos)
    }
    coded = {picture for picture, code_identity in known.values() if code_identity == model.code_identity}
    coded -= {picture_of[x.fingerprint] for x in photos if x.perceptual_hash}  # Decoded anew, perhaps differently.
    vectors = _vector_rows(snapshot, model, {picture_of[photo.fingerprint]: photo for photo in photos}, coded)
    hashes = {picture_of[x.fingerprint]: x.perceptual_hash for x in photos if x.perceptual_hash}
    vectors[database.layout.perceptual_hashes] |= hashes
    for file, rows in vectors.items():
        file.write(rows)
    database.layout.thumbnails.write({photo.fingerprint: photo.thumbnail for photo in photos if photo.thumbnail})

    docs = range(state.next_doc, state.next_doc + len(photos))
    texts = [PhotoText(photo.record) for photo in photos]
    written = [text.written(lexicon) for text in texts]
    words = postings.postings_of(docs.start, [photo.annotation for photo in photos], written, vocabulary)
    spelling = {id_: word for word, id_ in vocabulary.items()}
    segment = write_segment(database.layout.text, zip(docs, texts, strict=True), docs, words, spelling)

    new_rows = [
        vars(photo.record)
        | {"id": photo.record.id or next(new_ids), "doc": doc}
        | {"picture": picture_of[photo.fingerprint], "generation": state.generation}
        for doc, photo in zip(docs, photos, strict=True)
    ]
    encoded = {picture: fingerprint for fingerprint, picture in picture_of.items() if picture not in coded}
    with database.catalog.transaction() as sql:
        _replace_photos(sql, new_rows, photos)
        _replace_pictures(sql, encoded, model.code_identity, first_new=state.next_picture)
        postings.insert(sql, words)
        _append_annotation_tables(sql, docs, photos)
        sql.insert("text_segments", [asdict(segment)])
        checksums.record(sql, vectors)
        counters = (next(new_ids), next(new_pictures), docs.stop)
        sql.run("UPDATE state SET next_id = ?, next_picture = ?, next_doc = ?", *counters)
    delete_thumbnails(database, displaced)
    return picture_of


def _settled(snapshot: Snapshot, photos: Sequence[AnnotatedPhoto]) -> tuple[list[AnnotatedPhoto], list[StoredPhoto]]:
    """The photos that still count, each key with its photo's id; and the photos that those with keys displace."""
    current = [photo for photo in photos if photo.revises is None or snapshot.present[photo.revises]]
    keyed = {photo.record.key: photo for photo in current if photo.record.key is not None}
    displaced = snapshot.photos.with_keys(list(keyed))
    for old in displaced:
        photo = keyed[key := old.record.key or ""]
        keyed[key] = replace(photo, record=replace(photo.record, id=old.record.id))
    return [*(photo for photo in current if photo.record.key is None), *keyed.values()], displaced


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


def _replace_photos(sql: Sql, rows: Sequence[Mapping[str, object]], photos: Sequence[AnnotatedPhoto]) -> None:
    if replaced := [photo.record.id for photo in photos if photo.record.id]:
        delete_photos(sql, among("id", replaced))
        sql.run(f"DELETE FROM vanished WHERE {among('id', replaced)}")
    sql.insert("photos", rows)
    sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [photo.record.path for photo in photos])


def _replace_pictures(sql: Sql, fingerprints: Mapping[int, bytes], code_identity: str, *, first_new: int) -> None:
    if known := [picture for picture in fingerprints if picture < first_new]:
        sql.run(f"DELETE FROM pictures WHERE {among('picture', known)}")
    rows = [
        {"picture": picture, "fingerprint": blob(fingerprint), "code_identity": code_identity}
        for picture, fingerprint in fingerprints.items()
    ]
    sql.insert("pictures", rows)


def _append_annotation_tables(sql: Sql, docs: range, photos: Sequence[AnnotatedPhoto]) -> None:
    parts = defaultdict(list)
    for doc, photo in zip(docs, photos, strict=True):
        for name, table in photo.annotation.tables.items():
            parts[name].append({"doc": np.full(len(next(iter(table.values()))), doc, np.int32), **table})
    for name, tables in parts.items():
        columns = {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
        if name == "topics":
            columns["probability"] = probability_steps(columns["probability"])
        if len(columns["doc"]):
            sql.append(f"annotations.{quote_name(name)}", columns)
