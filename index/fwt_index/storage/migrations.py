"""The changes that bring a library from an earlier version up to `schema.sql`."""

import hashlib
import json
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


def _add_frames(sql: Sql, layout: Layout) -> None:
    """Each picture's code becomes one frame, where it lies. Files were named by an identity that ended in a quality."""
    sql.run(
        """CREATE TABLE frames (
               encoding INTEGER, file VARCHAR, row INTEGER, quality VARCHAR, time DOUBLE, page INTEGER, tile DOUBLE[]
           );
           CREATE TABLE vector_files (file VARCHAR, code_identity VARCHAR);
           ALTER TABLE checksums RENAME picture TO row;
           ALTER TABLE photos ADD encoding INTEGER; ALTER TABLE photos ALTER encoding TYPE INTEGER USING picture;
           ALTER TABLE state ADD code_file VARCHAR; ALTER TABLE state ADD summary_file VARCHAR;
           ALTER TABLE state ADD next_row INTEGER DEFAULT 0"""
    )
    if model := json.loads(sql.value("SELECT model FROM state") or "null"):
        present, files = model["code_identity"], {}
        for (old,) in sql.rows(
            "SELECT code_identity FROM pictures WHERE code_identity NOT NULL UNION SELECT ?", present
        ):
            endings = [model["quality"]] + ["fast", "balanced", "best"] * (old != present)
            quality = max(filter(old.endswith, endings), key=len, default="")
            files[old] = file = f"codes-{hashlib.sha256(old.encode()).hexdigest()[:12]}.bin"
            sql.run("INSERT INTO vector_files VALUES (?, ?)", file, old.removesuffix(quality))
            frames = "SELECT picture AS encoding, picture AS row, ? AS file, ? AS quality FROM pictures"
            sql.run(f"INSERT INTO frames BY NAME {frames} WHERE code_identity = ? ORDER BY 1", file, quality, old)
        model["code_identity"] = present.removesuffix(model["quality"])
        changes = "code_file = ?, summary_file = 'summaries-' || generation || '.bin', next_row = next_picture"
        sql.run(f"UPDATE state SET model = ?, {changes}", json.dumps(model), files[present])
        sql.run(
            """INSERT INTO vector_files (file) SELECT summary_file FROM state UNION SELECT file FROM checksums
               EXCEPT SELECT file FROM vector_files EXCEPT SELECT 'sketches.bin'"""
        )
    sql.run("ALTER TABLE pictures ALTER code_identity TYPE INTEGER USING picture")
    sql.run("ALTER TABLE pictures RENAME code_identity TO encoding")


MIGRATIONS = [
    Migration("private-folder", lambda _, layout: layout.make_private()),
    Migration("favorite-and-twin", "ALTER TABLE photos ADD favorite BOOLEAN; ALTER TABLE photos ADD twin_type VARCHAR"),
    Migration("probabilities-in-whoosh", rebuilds_text=True),
    Migration(
        "date-source", "ALTER TABLE photos ADD taken_precision VARCHAR; ALTER TABLE photos ADD taken_from VARCHAR"
    ),
    Migration("frames", _add_frames),
    Migration("pages", "CREATE TABLE pages (path VARCHAR)"),
    Migration("turns", "ALTER TABLE photos ADD turns BIGINT[] DEFAULT []"),
    Migration("unread-files", "UPDATE photos SET signature = 0"),
    Migration("first-page", "ALTER TABLE photos ADD first_page VARCHAR"),
    Migration("no-stored-themes", "DROP TABLE own_topics; DROP TABLE own_themes"),
    Migration("videos", "ALTER TABLE photos ADD duration DOUBLE; ALTER TABLE photos ADD moments BLOB"),
    Migration(
        "writing",
        """CREATE TABLE readings (picture INTEGER, time DOUBLE, page INTEGER, problem VARCHAR);
           CREATE TABLE writing (
               picture INTEGER, time DOUBLE, page INTEGER, line INTEGER, text VARCHAR, confidence DOUBLE, box DOUBLE[]
           );
           ALTER TABLE state ADD ocr BOOLEAN DEFAULT false; ALTER TABLE state ADD has_writing BOOLEAN DEFAULT false""",
    ),
    Migration(
        "cues", "ALTER TABLE photos ADD cues VARCHAR[] DEFAULT []; ALTER TABLE photos ADD cue_times DOUBLE[] DEFAULT []"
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
