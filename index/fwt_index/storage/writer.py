"""Every change to a library, as one commit each."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

from fwt_index.records import AnnotatedPhoto, ModelInfo, PhotoRecord, Reading, Root, Skipped, StoredPhoto, Table
from fwt_index.storage import damage, readings, removal, vector_upkeep
from fwt_index.storage.batches import write_batch
from fwt_index.storage.database import Database
from fwt_index.storage.own import OwnWriter
from fwt_index.storage.sql import STRINGS, among, quote_name
from fwt_index.storage.text_upkeep import TextUpkeep
from fwt_index.text.lexicon import Lexicon

PURGE_SHARE = 0.25
"""What replaced and removed docs leave behind is purged once they are this share of the photos."""


class Writer:
    """Made by `Store.writing`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._transaction = database.catalog.transaction
        self.text = TextUpkeep(database)
        self.own = OwnWriter(database)

    def adopt(self, model: ModelInfo, words: Sequence[str], lexicon: Lexicon, tables: Mapping[str, Table]) -> None:
        """Make this the library's model. A photo keeps its old words until it is saved again."""
        with self._transaction() as sql:
            ids = dict(sql.rows("SELECT word, id FROM words"))
            for word in words:
                ids.setdefault(word, len(ids))
            indices = {word: index for index, word in enumerate(words)}
            sql.run("DELETE FROM words; DELETE FROM lexicon")
            sql.insert("words", [{"id": id_, "word": word, "place": indices.get(word)} for word, id_ in ids.items()])
            sql.run("INSERT INTO lexicon VALUES (?)", json.dumps(vars(lexicon)))
            for table in (*sql.tables("model"), *sql.tables("annotations")):
                sql.run(f"DROP TABLE {table}")
            for name, columns in tables.items():
                sql.append(f"model.{quote_name(name)}", columns)
            present = sql.value("SELECT code_identity FROM state LEFT JOIN vector_files ON file = code_file")
            if present != model.code_identity:
                file = vector_upkeep.register(sql, model.code_identity)
                sql.run("UPDATE state SET code_file = ?, next_row = 0", file)
            changes = json.dumps(asdict(model)), vector_upkeep.register(sql)
            sql.run("UPDATE state SET generation = generation + 1, model = ?, summary_file = ?", *changes)

    def set_model_options(self, model: ModelInfo) -> None:
        """Record that the same model is now loaded from elsewhere, or encodes at another quality."""
        with self._transaction() as sql:
            sql.run("UPDATE state SET model = ?", json.dumps(asdict(model)))

    def save_photos(self, photos: Sequence[AnnotatedPhoto], identity: str) -> None:
        """Add or replace photos that the model `identity` annotated."""
        write_batch(self._database, photos, identity, ())

    def set_ocr(self, ocr: bool) -> None:
        with self._transaction() as sql:
            sql.run("UPDATE state SET ocr = ?", ocr)

    def save_readings(self, read: Sequence[Reading], photos: Sequence[AnnotatedPhoto], identity: str) -> None:
        """A doc never changes, so `photos` are the present ones of each picture with new lines, to be saved again."""
        if photos:
            write_batch(self._database, photos, identity, read)
        else:
            with self._transaction() as sql:
                readings.insert(sql, read)

    def forget_writing(self) -> None:
        """Erase all that has been read, and read no more."""
        with self._transaction() as sql:
            sql.run(
                """UPDATE text_segments SET checksum = 0, modified_ns = 0
                   WHERE EXISTS (FROM writing); UPDATE state SET ocr = false"""
            )
            readings.delete(sql, "true")
        self.text.repair()

    def erase(self, photos: Sequence[StoredPhoto]) -> None:
        """Take photos out for good."""
        with self._transaction() as sql:
            removal.delete_photos(sql, among("doc", (photo.doc for photo in photos)))
            removal.delete_unused_writing(sql, among("picture", (photo.picture for photo in photos)))
        removal.delete_thumbnails(self._database, photos)

    def remove(self, ids: Collection[int]) -> None:
        """Take photos out of searches, but keep what recognises them if they come back."""
        with self._transaction() as sql:
            sql.run(
                f"INSERT INTO vanished SELECT id, picture, path, supplied_text FROM photos WHERE {among('id', ids)}"
            )
            removal.delete_photos(sql, among("id", ids))

    def skip(self, files: Sequence[Skipped], *, clear: Collection[str] = ()) -> None:
        """List files as unreadable, and take others off the list."""
        with self._transaction() as sql:
            sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [*clear, *(file.path for file in files)])
            sql.insert("skipped", [asdict(file) for file in files])

    def set_roots(self, roots: Sequence[Root]) -> None:
        with self._transaction() as sql:
            sql.run("DELETE FROM roots")
            sql.insert("roots", [asdict(root) for root in roots])

    def set_pages(self, paths: Sequence[str]) -> None:
        with self._transaction() as sql:
            sql.run(f"DELETE FROM pages; INSERT INTO pages {STRINGS}", list(paths))

    def set_signatures(self, records: Sequence[PhotoRecord]) -> None:
        """Of files that were read again and say the same."""
        numbers = "SELECT unnest(?::JSON::INTEGER[]) AS id, unnest(?::JSON::BIGINT[]) AS signature"
        with self._transaction() as sql:
            update = f"UPDATE photos SET signature = new.signature FROM ({numbers}) AS new WHERE photos.id = new.id"
            sql.run(update, [record.id for record in records], [record.signature for record in records])
            sql.run(f"DELETE FROM skipped WHERE path IN {STRINGS}", [record.path for record in records])

    def supply_texts(self, texts: Mapping[str, str]) -> None:
        """Text that waits for the photo at each path, until that is next saved. An empty one clears the photo's."""
        with self._transaction() as sql:
            sql.run(f"DELETE FROM supplied_texts WHERE path IN {STRINGS}", list(texts))
            sql.insert("supplied_texts", [{"path": path, "text": text} for path, text in texts.items()])
            cleared = "SELECT picture FROM photos JOIN supplied_texts USING (path) WHERE text = ''"
            sql.run(f"UPDATE vanished SET supplied_text = NULL WHERE picture IN ({cleared})")  # Or it would return.

    def drop_used_texts(self, *, unmatched: bool = False) -> None:
        """Text that a photo has taken waits no longer, nor on request text for a path without a file."""
        taken = "SELECT path, coalesce(supplied_text, '') AS text FROM photos"
        away = "SELECT path, supplied_text FROM vanished ANTI JOIN photos USING (path) ANTI JOIN skipped USING (path)"
        stray = "FROM supplied_texts ANTI JOIN photos USING (path) ANTI JOIN skipped USING (path)"
        used = f"""SELECT path FROM supplied_texts
                   SEMI JOIN ({taken} UNION ALL ({stray if unmatched else away})) USING (path, text)"""
        with self._database.reading() as snapshot:
            if not (snapshot.sql.rows("FROM supplied_texts LIMIT 1") and snapshot.sql.rows(f"{used} LIMIT 1")):
                return
        with self._transaction() as sql:
            sql.run(f"DELETE FROM supplied_texts WHERE path IN ({used})")

    def forget(self, folders: Sequence[str] | None) -> int:
        """Erase the folders' photos, or else all vanished photos. Corrections stay. Returns how many went."""
        with self._transaction() as sql:
            forgotten = removal.forget(sql, folders)
        self.text.purge(dead_share=0)  # Even if no doc counts as dead: a purge spares the segments that have few.
        self.tidy(dead_share=0)
        return forgotten

    def repair(self) -> None:
        """Rebuild damaged segments, and have vectors made again if their files have been cut short."""
        self.text.repair()
        damage.invalidate_vectors(self._database, verify=False)

    def find_damage(self) -> dict[str, int]:
        """As `repair`, but it verifies every byte. Returns how many parts of each kind were bad."""
        return damage.find_damage(self._database)

    def tidy(self, *, dead_share: float = PURGE_SHARE) -> None:
        """Purge what nothing refers to any more, and merge what is small."""
        with self._database.reading() as snapshot:
            state, photos = snapshot.state, snapshot.photos.count()
        if state.dead_docs > dead_share * photos:
            self.text.purge(dead_share=dead_share)
            with self._transaction() as sql:
                removal.purge_dead_docs(sql)
        self.text.merge(final=True)
        vector_upkeep.delete_unused(self._database)
        vector_upkeep.compact(self._database, PURGE_SHARE)
