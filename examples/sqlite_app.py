"""An application that keeps its images in SQLite, and searches them from eight threads while it adds more.

python examples/sqlite_app.py PHOTOS QUERY
"""

import sqlite3
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

from fwt_search import Library


def insert(database: sqlite3.Connection, file: Path) -> int:
    with database:
        query = "INSERT INTO images (name, data) VALUES (?, ?) RETURNING id"
        return int(database.execute(query, (file.name, file.read_bytes())).fetchone()[0])


def keep_searching(library: Library, query: str, stop: Event) -> list[int]:
    """How many photos matched each time."""
    totals = [library.search(query, limit=20).total]
    while not stop.wait(0.05):
        totals.append(library.search(query, limit=20).total)
    return totals


def run(library: Library, database: sqlite3.Connection, files: list[Path], query: str) -> None:
    database.execute("CREATE TABLE images (id INTEGER PRIMARY KEY, name TEXT, data BLOB)")
    half = len(files) // 2
    for file in files[:half]:
        insert(database, file)
    for rejected in library.add_many(database.execute("SELECT id, data FROM images")).rejected:
        print(f"image {rejected.id}: {rejected.error}", file=sys.stderr)

    stop = Event()
    with ThreadPoolExecutor(8) as pool:
        searchers = [pool.submit(keep_searching, library, query, stop) for _ in range(8)]
        try:
            for file in files[half:]:
                library.add(insert(database, file), file.read_bytes())
        finally:
            stop.set()
    totals = [total for searcher in searchers for total in searcher.result()]
    print(f"{len(totals)} searches found from {min(totals)} to {max(totals)} photos", file=sys.stderr)

    for hit in library.search(query):
        [(name,)] = database.execute("SELECT name FROM images WHERE id = ?", (hit.id,))
        print(f"{hit.score:.2f} {name}")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder, "app.sqlite"))) as database,
        Library(Path(folder, "search.fwt")) as library,
    ):
        photos = sorted(file for file in Path(sys.argv[1]).iterdir() if file.suffix in (".jpg", ".png"))
        run(library, database, photos, sys.argv[2])
