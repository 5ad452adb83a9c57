"""Taking photos out, and purging what they leave behind. The caller holds the write lock."""

from collections.abc import Sequence
from contextlib import suppress

from fwt_index.records import ModelInfo, StoredPhoto
from fwt_index.storage.database import Database
from fwt_index.storage.sql import STRINGS, Sql, below


def delete_photos(sql: Sql, condition: str) -> int:
    deleted = int(sql.value(f"DELETE FROM photos WHERE {condition}"))
    sql.run("UPDATE state SET dead_docs = dead_docs + ?", deleted)
    return deleted


def forget(sql: Sql, folders: Sequence[str] | None) -> int:
    chosen = "true" if folders is None else below(folders)
    forgotten = int(sql.value(f"DELETE FROM vanished WHERE {chosen}"))
    if folders is not None:
        forgotten += delete_photos(sql, chosen)
        sql.run(f"DELETE FROM roots WHERE {chosen}; DELETE FROM skipped WHERE {chosen}")
    used = "(SELECT {0} FROM photos WHERE {0} IS NOT NULL UNION ALL SELECT {0} FROM vanished)"
    sql.run(f"DELETE FROM supplied_texts WHERE {chosen} AND path NOT IN {used.format('path')}")
    sql.run(f"DELETE FROM pictures WHERE picture NOT IN {used.format('picture')}")
    return forgotten


def purge_dead_docs(sql: Sql) -> None:
    for table in ("postings", "own_postings", "own_themes", *sql.tables("annotations")):
        sql.run(f"DELETE FROM {table} WHERE doc NOT IN (SELECT doc FROM photos)")
    sql.run("UPDATE state SET dead_docs = 0")


def delete_thumbnails(database: Database, gone: Sequence[StoredPhoto]) -> None:
    if pictures := {photo.picture for photo in gone}:
        with database.reading() as snapshot:
            shared = [photo for photo in snapshot.photos.with_pictures(pictures) if photo.record.key]
            unused = snapshot.pictures.fingerprints(pictures - {photo.picture for photo in shared})
        database.layout.thumbnails.delete(unused.values())


def delete_other_vectors(database: Database, model: ModelInfo, generation: int) -> None:
    layout = database.layout
    used = {file.path for file in (layout.codes(model), layout.summaries(model, generation), layout.perceptual_hashes)}
    if others := set(layout.vectors.glob("*.bin")) - used:
        with database.catalog.transaction() as sql:
            sql.run("UPDATE pictures SET code_identity = NULL WHERE code_identity <> ?", model.code_identity)
            sql.run(f"DELETE FROM checksums WHERE file IN {STRINGS}", [path.name for path in others])
        for path in others:
            with suppress(PermissionError):  # Windows refuses while a reader maps it: it goes next time.
                path.unlink()
