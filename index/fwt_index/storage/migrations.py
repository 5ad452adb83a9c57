"""The changes that bring a library from an earlier version up to `schema.sql`."""

from collections.abc import Callable
from dataclasses import dataclass

from fwt_index.storage.catalog import Catalog
from fwt_index.storage.layout import Layout
from fwt_index.storage.sql import Sql


@dataclass(frozen=True)
class Migration:
    """It runs in the transaction that records its name. A change to files stays after a kill, and is repeated."""

    name: str
    change: str | Callable[[Sql, Layout], None] = ""
    """SQL, or a function. Either meets the tables as the migrations before it left them."""
    rebuilds_text: bool = False
    """Whether every segment is written afresh from the catalog, once the last migration has run."""


MIGRATIONS = [
    Migration("private-folder", lambda _, layout: layout.make_private()),
    Migration("favorite-and-twin", "ALTER TABLE photos ADD favorite BOOLEAN; ALTER TABLE photos ADD twin_type VARCHAR"),
    Migration("probabilities-in-whoosh", rebuilds_text=True),
    Migration(
        "date-source", "ALTER TABLE photos ADD taken_precision VARCHAR; ALTER TABLE photos ADD taken_from VARCHAR"
    ),
]
"""In order. Add new ones at the end, and never change one that has been released. A new library needs none."""


def all_names() -> list[str]:
    return [migration.name for migration in MIGRATIONS]


def migrate(catalog: Catalog, layout: Layout) -> None:
    """Run those that the catalog has not recorded. The caller keeps other writers out, and repairs the text after."""
    with catalog.reading() as sql:
        applied = sql.value("SELECT state FROM state").get("migrations") or []
    if set(applied) - set(all_names()):
        raise layout.newer_version_error()
    layout.write_marker([])  # From here on, versions that know only an earlier format refuse the library.
    for migration in (x for x in MIGRATIONS if x.name not in applied):
        with catalog.transaction() as sql:
            # The new column also stops a version 0.1.0 that had the library open already.
            sql.run("ALTER TABLE state ADD COLUMN IF NOT EXISTS migrations VARCHAR[]")
            if callable(migration.change):
                migration.change(sql, layout)
            elif migration.change:
                sql.run(migration.change)
            if migration.rebuilds_text:
                sql.run("UPDATE text_segments SET checksum = 0, modified_ns = 0")
            sql.run("UPDATE state SET migrations = list_append(migrations, ?)", migration.name)
