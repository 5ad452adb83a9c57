"""Every change to a library. Files are written and synced first; the catalog's commit makes them count."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from fwt_index.errors import LibraryError
from fwt_index.records import (
    MATCH_PROBABILITY,
    SKETCH_BYTES,
    Entry,
    ModelInfo,
    Root,
    Skipped,
    Table,
)
from fwt_index.storage import checksums, postings
from fwt_index.storage.own import OwnWriter, put_corrections
from fwt_index.storage.snapshot import Snapshot, Stored
from fwt_index.storage.sql import STRINGS, Sql, among, below, blob, quote, quote_name
from fwt_index.storage.text_upkeep import TextUpkeep
from fwt_index.text.fields import document
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.segments import write_segment

if TYPE_CHECKING:
    from fwt_index.storage.store import Store

PURGE_SHARE = 0.25
"""What replaced and removed docs leave behind is purged once they are this share of the photos."""


class Writer:
    """Made by `Store.writing`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._layout = store.layout
        self._transaction = store.catalog.transaction
        self.text = TextUpkeep(store)
        self.own = OwnWriter(store)

    def adopt(self, model: ModelInfo, words: Sequence[str], lexicon: Lexicon, tables: Mapping[str, Table]) -> None:
        """Make this the library's model. A photo keeps its old words until it is put again."""
        with self._transaction() as sql:
            ids = dict(sql.rows("SELECT word, id FROM words"))
            for word in words:
                ids.setdefault(word, len(ids))
            places = {word: place for place, word in enumerate(words)}
            sql.run("DELETE FROM words; DELETE FROM lexicon")
            sql.insert("words", [{"id": id_, "word": word, "place": places.get(word)} for word, id_ in ids.items()])
            sql.run("INSERT INTO lexicon VALUES (?)", json.dumps(asdict(lexicon)))
            for table in (*_tables(sql, "model"), *_tables(sql, "annotations")):
                sql.run(f"DROP TABLE {table}")
            for name, columns in tables.items():
                sql.append(f"model.{quote_name(name)}", columns)
            sql.run("UPDATE state SET generation = generation + 1, model = ?", json.dumps(asdict(model)))

    def set_model_source(self, model: ModelInfo) -> None:
        """Record that the same model is now loaded from elsewhere."""
        with self._transaction() as sql:
            sql.run("UPDATE state SET model = ?", json.dumps(asdict(model)))

    def put(self, entries: Sequence[Entry], identity: str) -> dict[bytes, int]:
        """Add or replace photos that the model `identity` annotated. Returns the picture of each fingerprint."""
        with self._store.reading() as snapshot:
            state, lexicon = snapshot.state, snapshot.model_lexicon
            entries, displaced = _settled(snapshot, entries)
            known = snapshot.pictures(entry.fingerprint for entry in entries)
            vocabulary = snapshot.word_ids
        if (model := state.model) is None or model.identity != identity:
            raise LibraryError("the library's model was changed meanwhile: try again")
        if not entries:
            return {}

        new_pictures, new_ids = count(state.next_picture), count(state.next_id)
        pictures = {
            fingerprint: known[fingerprint][0] if fingerprint in known else next(new_pictures)
            for fingerprint in dict.fromkeys(entry.fingerprint for entry in entries)
        }
        encoded = {key for key in pictures if key not in known or known[key][1] != model.code_identity}
        codes = {pictures[entry.fingerprint]: entry.code for entry in entries if entry.fingerprint in encoded}
        sketches = {pictures[entry.fingerprint]: entry.sketch for entry in entries if entry.sketch}
        blank = {pictures[key]: bytes(SKETCH_BYTES) for key in pictures if key not in known}
        summaries = {pictures[entry.fingerprint]: entry.annotation.summary for entry in entries}
        vectors = {self._layout.codes(model): codes, self._layout.sketches: blank | sketches}
        vectors[self._layout.summaries(model, state.generation)] = summaries
        for file, rows in vectors.items():
            file.write(rows)
        self._layout.thumbnails.write({entry.fingerprint: entry.thumbnail for entry in entries if entry.thumbnail})

        by_doc = dict(enumerate(entries, state.next_doc))
        words = list(vocabulary)
        documents = {doc: document(entry.record, _matching(entry, words), lexicon) for doc, entry in by_doc.items()}
        segment = write_segment(self._layout.text, state.next_doc, documents.items())

        photos = [
            vars(entry.record)
            | {"id": entry.record.id or next(new_ids), "doc": doc}
            | {"picture": pictures[entry.fingerprint], "generation": state.generation}
            for doc, entry in by_doc.items()
        ]
        with self._transaction() as sql:
            if replaced := [entry.record.id for entry in entries if entry.record.id]:
                _delete_photos(sql, among("id", replaced))
                sql.run(f"DELETE FROM vanished WHERE {among('id', replaced)}")
            sql.insert("photos", photos)
            sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [entry.record.path for entry in entries])
            _put_pictures(sql, {picture: key for key, picture in pictures.items() if key in encoded}, model)
            postings.put_postings(sql, {doc: entry.annotation for doc, entry in by_doc.items()}, documents, vocabulary)
            _put_annotation_tables(sql, by_doc)
            sql.insert("text_segments", [asdict(segment)])
            for file, rows in vectors.items():
                checksums.record(sql, file, rows)
            counters = (next(new_ids), next(new_pictures), state.next_doc + len(entries))
            sql.run("UPDATE state SET next_id = ?, next_picture = ?, next_doc = ?", *counters)
        self._delete_thumbnails(displaced)
        return pictures

    def erase(self, photos: Sequence[Stored]) -> None:
        """Take photos out for good."""
        with self._transaction() as sql:
            _delete_photos(sql, among("doc", (photo.doc for photo in photos)))
        self._delete_thumbnails(photos)

    def remove(self, ids: Collection[int]) -> None:
        """Take photos out of searches, but keep what recognises them if they come back."""
        with self._transaction() as sql:
            sql.run(
                f"INSERT INTO vanished SELECT id, picture, path, supplied_text FROM photos WHERE {among('id', ids)}"
            )
            _delete_photos(sql, among("id", ids))

    def skip(self, files: Sequence[Skipped], *, clear: Collection[str] = ()) -> None:
        """List files as unreadable, and take others off the list."""
        with self._transaction() as sql:
            sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [*clear, *(file.path for file in files)])
            sql.insert("skipped", [asdict(file) for file in files])

    def set_roots(self, roots: Sequence[Root]) -> None:
        with self._transaction() as sql:
            sql.run("DELETE FROM roots")
            sql.insert("roots", [asdict(root) for root in roots])

    def supply_texts(self, texts: Mapping[str, str | None]) -> None:
        """Set the text for each path, or drop it. It counts from when the photo is next put."""
        with self._transaction() as sql:
            sql.run(f"DELETE FROM supplied_texts WHERE path IN {STRINGS}", list(texts))
            sql.insert("supplied_texts", [{"path": path, "text": text} for path, text in texts.items() if text])

    def correct(self, term: str, verdicts: Mapping[bytes, bool | None]) -> None:
        """Decide, by fingerprint, whether pictures show a term. None takes a decision back."""
        with self._store.reading() as snapshot:
            term = snapshot.lexicon.key(term)
        with self._transaction() as sql:
            put_corrections(sql, term, verdicts)

    def forget(self, folders: Sequence[str] | None) -> int:
        """Erase the folders' photos, or else all vanished photos. Corrections stay. Returns how many went."""
        with self._transaction() as sql:
            chosen = "true" if folders is None else below(folders)
            forgotten = int(sql.value(f"DELETE FROM vanished WHERE {chosen}"))
            if folders is not None:
                forgotten += _delete_photos(sql, chosen)
                sql.run(f"DELETE FROM roots WHERE {chosen}; DELETE FROM skipped WHERE {chosen}")
            used = "(SELECT {0} FROM photos WHERE {0} IS NOT NULL UNION ALL SELECT {0} FROM vanished)"
            sql.run(f"DELETE FROM supplied_texts WHERE {chosen} AND path NOT IN {used.format('path')}")
            sql.run(f"DELETE FROM pictures WHERE picture NOT IN {used.format('picture')}")
        self.tidy(dead_share=0)
        return forgotten

    def doubt_missing_vectors(self) -> None:
        """Have codes and summaries made again if their files have been cut short or deleted."""
        with self._store.reading() as snapshot:
            model, generation = snapshot.state.model, snapshot.state.generation
            assert model is not None
            codes, summaries = self._layout.codes(model), self._layout.summaries(model, generation)
            # A photo without a file cannot be decoded again, so it is better off without a sketch than without a code.
            no_sketch = f"""picture >= {self._layout.sketches.count()}
                            AND picture NOT IN (SELECT picture FROM photos WHERE key IS NOT NULL)"""
            no_code = f"(picture >= {codes.count()} OR {no_sketch}) AND code_identity = {quote(model.code_identity)}"
            rows = min(file.count() for file in (codes, summaries) if file.width)
            no_vectors = f"(picture >= {rows} OR {no_sketch}) AND generation = {generation}"
            if not snapshot.sql.rows(
                f"SELECT 1 FROM pictures WHERE {no_code} UNION ALL SELECT 1 FROM photos WHERE {no_vectors} LIMIT 1"
            ):
                return
        with self._transaction() as sql:
            sql.run(f"UPDATE pictures SET code_identity = NULL WHERE {no_code}")
            sql.run(f"UPDATE photos SET generation = 0 WHERE {no_vectors}")

    def tidy(self, *, dead_share: float = PURGE_SHARE) -> None:
        """Purge what nothing refers to any more, and merge what is small."""
        with self._store.reading() as snapshot:
            state, photos, outdated = snapshot.state, snapshot.count(), snapshot.outdated
        if state.dead_docs > dead_share * photos:
            self.text.purge(dead_share=dead_share)
            with self._transaction() as sql:
                for table in (*postings.TABLES, "own_postings", "own_themes", *_tables(sql, "annotations")):
                    sql.run(f"DELETE FROM {table} WHERE doc NOT IN (SELECT doc FROM photos)")
                sql.run("UPDATE state SET dead_docs = 0")
        self.text.merge(final=True)
        if state.model is not None and not outdated:
            self._delete_other_vectors(state.model, state.generation)

    def _delete_thumbnails(self, gone: Sequence[Stored]) -> None:
        if pictures := {photo.picture for photo in gone}:
            with self._store.reading() as snapshot:
                shared = snapshot.photos(f"key IS NOT NULL AND {among('picture', pictures)}")
                unused = snapshot.fingerprints(pictures - {photo.picture for photo in shared})
            self._layout.thumbnails.delete(unused.values())

    def _delete_other_vectors(self, model: ModelInfo, generation: int) -> None:
        used = {self._layout.codes(model).path, self._layout.summaries(model, generation).path}
        used.add(self._layout.sketches.path)
        if others := set(self._layout.vectors.glob("*.bin")) - used:
            with self._transaction() as sql:
                sql.run("UPDATE pictures SET code_identity = NULL WHERE code_identity <> ?", model.code_identity)
                sql.run(f"DELETE FROM checksums WHERE file IN {STRINGS}", [path.name for path in others])
            for path in others:
                with suppress(PermissionError):  # Windows refuses while a reader maps it: it goes next time.
                    path.unlink()


def _settled(snapshot: Snapshot, entries: Sequence[Entry]) -> tuple[list[Entry], list[Stored]]:
    """The entries that still count, each key with its photo's id; and the photos that those with keys displace."""
    current = [entry for entry in entries if entry.revises is None or snapshot.present[entry.revises]]
    keyed = {entry.record.key: entry for entry in current if entry.record.key is not None}
    displaced = snapshot.photos(f"key IN {STRINGS}", list(keyed)) if keyed else []
    for old in displaced:
        entry = keyed[key := old.record.key or ""]
        keyed[key] = replace(entry, record=replace(entry.record, id=old.record.id))
    return [*(entry for entry in current if entry.record.key is None), *keyed.values()], displaced


def _matching(entry: Entry, words: Sequence[str]) -> list[str]:
    return [words[place] for place in entry.annotation.words[entry.annotation.fused >= MATCH_PROBABILITY].tolist()]


def _delete_photos(sql: Sql, condition: str) -> int:
    deleted = int(sql.value(f"DELETE FROM photos WHERE {condition}"))
    sql.run("UPDATE state SET dead_docs = dead_docs + ?", deleted)
    return deleted


def _put_pictures(sql: Sql, fingerprints: Mapping[int, bytes], model: ModelInfo) -> None:
    sql.run(f"DELETE FROM pictures WHERE {among('picture', fingerprints)}")
    rows = [
        {"picture": picture, "fingerprint": blob(fingerprint), "code_identity": model.code_identity}
        for picture, fingerprint in fingerprints.items()
    ]
    sql.insert("pictures", rows)


def _put_annotation_tables(sql: Sql, by_doc: Mapping[int, Entry]) -> None:
    parts = defaultdict(list)
    for doc, entry in by_doc.items():
        for name, table in entry.annotation.tables.items():
            parts[name].append({"doc": np.full(len(next(iter(table.values()))), doc, np.int32), **table})
    for name, tables in parts.items():
        columns = {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
        if len(columns["doc"]):
            sql.append(f"annotations.{quote_name(name)}", columns)


def _tables(sql: Sql, schema: str) -> list[str]:
    names = sql.rows("SELECT table_name FROM duckdb_tables() WHERE schema_name = ?", schema)
    return [f"{schema}.{quote_name(name)}" for (name,) in names]
