"""Storing a batch of photos. Files are written and synced first; the catalog's commit makes them count."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count

import numpy as np

from fwt_index.errors import LibraryError
from fwt_index.probabilities import probability_steps
from fwt_index.records import PERCEPTUAL_HASH_BYTES, AnnotatedPhoto, Frame, Reading, StoredPhoto
from fwt_index.storage import postings, readings
from fwt_index.storage.damage import invalidate_vectors
from fwt_index.storage.database import Database
from fwt_index.storage.moments import packed_moments
from fwt_index.storage.removal import delete_photos, delete_thumbnails
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import STRINGS, Sql, among, blob, quote_name
from fwt_index.storage.vector_upkeep import record_checksums
from fwt_index.storage.vectors import VectorFile
from fwt_index.text.fields import PhotoText
from fwt_index.text.segments import write_segment


def write_batch(database: Database, photos: Sequence[AnnotatedPhoto], identity: str, read: Sequence[Reading]) -> None:
    """The caller holds the write lock."""
    invalidate_vectors(database, verify=False)  # Rows that are written beyond lost ones would hide the loss.
    with database.reading() as snapshot:
        state, lexicon, vocabulary = snapshot.state, snapshot.words.lexicon, snapshot.words.ids
        if not state.has_model(identity):
            raise LibraryError("the library's model was changed meanwhile: try again")
        photos, displaced = _settled(snapshot, photos)
        if not photos:
            return
        frames, spellings = _Frames(snapshot, photos), snapshot.words.spellings
        lines = readings.lines_by_fingerprint(snapshot, (photo.fingerprint for photo in photos), read)
    word_ids = np.fromiter(vocabulary.values(), np.int32)
    new_ids, docs = count(state.next_id), range(state.next_doc, state.next_doc + len(photos))
    new_rows = [
        vars(photo.record)
        | {"id": photo.record.id or next(new_ids), "doc": doc, "generation": state.generation}
        | frames.add(photo, doc)
        | {"moments": (moments := packed_moments(photo, word_ids)) and blob(moments)}
        for doc, photo in zip(docs, photos, strict=True)
    ]
    for file, rows in frames.vectors.items():
        file.write(sorted(rows.items()))
    database.layout.thumbnails.write({photo.fingerprint: photo.thumbnail for photo in photos if photo.thumbnail})

    texts = [PhotoText(photo.record, lines.get(photo.fingerprint, ())) for photo in photos]
    mentions = [text.mentions(lexicon) for text in texts]
    words = postings.postings_of(docs.start, [photo.annotation for photo in photos], mentions, vocabulary)
    segment = write_segment(database.layout.text, zip(docs, texts, strict=True), docs, words, spellings)

    with database.catalog.transaction() as sql:
        _replace_photos(sql, new_rows, photos)
        frames.record(sql)
        postings.insert(sql, words)
        readings.insert(sql, read)
        _append_annotation_tables(sql, docs, photos)
        sql.insert("text_segments", [asdict(segment)])
        sql.run("UPDATE state SET next_id = ?, next_doc = ?", next(new_ids), docs.stop)
    delete_thumbnails(database, displaced)


class _Frames:
    """Where a batch's pictures and frames go. A code is never written over: frames that differ get new rows."""

    def __init__(self, snapshot: Snapshot, photos: Sequence[AnnotatedPhoto]) -> None:
        self._state = state = snapshot.state
        self._next_picture, self._next_row = state.next_picture, state.next_row
        known = snapshot.pictures.find(photo.fingerprint for photo in photos)
        self._pictures = {fingerprint: picture for fingerprint, (picture, _) in known.items()}
        self._stored = _stored_frames(snapshot, self._pictures.values()) if known else {}
        self._codes, self._summaries = snapshot.frames.code_file(), snapshot.frames.summary_file()
        self._hashes = snapshot.layout.perceptual_hashes
        self._new_pictures: dict[int, dict[str, object]] = {}
        self._new_frames: list[dict[str, object]] = []
        self.vectors: dict[VectorFile, dict[int, bytes]] = {self._codes: {}, self._summaries: {}, self._hashes: {}}

    def add(self, photo: AnnotatedPhoto, doc: int) -> dict[str, int]:
        """Returns the photo's picture and encoding."""
        if not photo.frames:
            raise ValueError("a photo needs a frame")
        picture = self._pictures.setdefault(photo.fingerprint, self._next_picture)
        if photo.perceptual_hash or picture == self._next_picture:
            self.vectors[self._hashes][picture] = photo.perceptual_hash or bytes(PERCEPTUAL_HASH_BYTES)
        self._next_picture = max(self._next_picture, picture + 1)
        encoding, start = self._stored.setdefault((picture, photo.frames), (doc, self._next_row))
        rows = range(start, start + len(photo.frames))
        if photo.annotation.summaries or encoding == doc:  # Without any, stored frames keep theirs.
            self.vectors[self._summaries].update(zip(rows, photo.annotation.summaries, strict=True))
        if encoding == doc:
            self._next_row = rows.stop
            for row, frame in zip(rows, photo.frames, strict=True):
                self.vectors[self._codes][row] = frame.code
                described = {name: value for name, value in vars(frame).items() if name != "code"}
                self._new_frames.append(described | {"encoding": doc, "file": self._state.code_file, "row": row})
        if encoding == doc or photo.perceptual_hash:
            fingerprint = blob(photo.fingerprint)
            self._new_pictures[picture] = {"picture": picture, "fingerprint": fingerprint, "encoding": encoding}
        return {"picture": picture, "encoding": encoding}

    def record(self, sql: Sql) -> None:
        if known := [picture for picture in self._new_pictures if picture < self._state.next_picture]:
            sql.run(f"DELETE FROM pictures WHERE {among('picture', known)}")
        sql.insert("pictures", list(self._new_pictures.values()))
        sql.insert("frames", self._new_frames)
        for file, rows in self.vectors.items():
            record_checksums(sql, file, rows)
        sql.run("UPDATE state SET next_picture = ?, next_row = ?", self._next_picture, self._next_row)


def _settled(snapshot: Snapshot, photos: Sequence[AnnotatedPhoto]) -> tuple[list[AnnotatedPhoto], list[StoredPhoto]]:
    """The photos that still count, each key with its photo's id; and the photos that those with keys displace."""
    current = [photo for photo in photos if photo.revises is None or snapshot.present[photo.revises]]
    keyed = {photo.record.key: photo for photo in current if photo.record.key is not None}
    displaced = snapshot.photos.with_keys(list(keyed))
    for old in displaced:
        photo = keyed[key := old.record.key or ""]
        keyed[key] = replace(photo, record=replace(photo.record, id=old.record.id))
    return [*(photo for photo in current if photo.record.key is None), *keyed.values()], displaced


def _stored_frames(snapshot: Snapshot, pictures: Iterable[int]) -> dict[tuple[int, tuple[Frame, ...]], tuple[int, int]]:
    """The encoding and the first row of what the code file has of these pictures, by picture and frames."""
    chosen = among("picture", pictures)
    owners = " UNION ".join(f"SELECT encoding, picture FROM {name} WHERE {chosen}" for name in ("photos", "pictures"))
    query = f"SELECT picture, encoding, min(row) FROM frames JOIN ({owners}) USING (encoding) WHERE file = ?"
    rows = snapshot.sql.rows(f"{query} GROUP BY ALL ORDER BY ALL", snapshot.state.code_file)
    frames = snapshot.frames.of(encoding for _, encoding, _ in rows)
    return {(picture, frames.get(encoding, ())): (encoding, start) for picture, encoding, start in rows}


def _replace_photos(sql: Sql, rows: Sequence[Mapping[str, object]], photos: Sequence[AnnotatedPhoto]) -> None:
    if replaced := [photo.record.id for photo in photos if photo.record.id]:
        delete_photos(sql, among("id", replaced))
        sql.run(f"DELETE FROM vanished WHERE {among('id', replaced)}")
    sql.insert("photos", rows)
    sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [photo.record.path for photo in photos])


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
