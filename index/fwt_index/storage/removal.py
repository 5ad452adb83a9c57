"""Taking photos out, and purging what they leave behind. The caller holds the write lock."""

from collections.abc import Sequence

from fwt_index.records import StoredPhoto
from fwt_index.storage import readings
from fwt_index.storage.database import Database
from fwt_index.storage.sql import Sql, below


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
    _delete_unused_frames(sql)
    delete_unused_writing(sql)
    return forgotten


def delete_unused_writing(sql: Sql, chosen: str = "true") -> None:
    readings.delete(
        sql, f"{chosen} AND picture NOT IN (SELECT picture FROM photos UNION ALL SELECT picture FROM vanished)"
    )


def _delete_unused_frames(sql: Sql) -> None:
    used = "SELECT encoding FROM photos UNION ALL SELECT encoding FROM pictures"
    sql.run(f"DELETE FROM frames WHERE encoding NOT IN ({used})")


def purge_dead_docs(sql: Sql) -> None:
    for table in ("postings", "own_postings", *sql.tables("annotations")):
        sql.run(f"DELETE FROM {table} WHERE doc NOT IN (SELECT doc FROM photos)")
    _delete_unused_frames(sql)
    sql.run("UPDATE state SET dead_docs = 0")


def delete_thumbnails(database: Database, gone: Sequence[StoredPhoto]) -> None:
    if pictures := {photo.picture for photo in gone}:
        with database.reading() as snapshot:
            shared = [photo for photo in snapshot.photos.with_pictures(pictures) if photo.record.key]
            unused = snapshot.pictures.fingerprints(pictures - {photo.picture for photo in shared})
        database.layout.thumbnails.delete(unused.values())
