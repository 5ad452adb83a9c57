"""The indexed folders, and what is known of the files in them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from fwt_index.records import Root, Skipped
from fwt_index.storage.reads.frames import Frames
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import STRINGS, among, below, quote


class Files(Subject):
    def roots(self) -> list[Root]:
        return [Root(*row) for row in self._sql.rows("FROM roots ORDER BY path")]

    def pages(self) -> list[str]:
        return [path for (path,) in self._sql.rows("FROM pages")]

    def skipped(self) -> list[Skipped]:
        return [Skipped(*row) for row in self._sql.rows("FROM skipped ORDER BY path")]

    def supplied_texts(self, paths: Sequence[str]) -> dict[str, str]:
        return dict(self._sql.rows(f"FROM supplied_texts WHERE path IN {STRINGS}", list(paths)))

    def orphaned_texts(self) -> dict[str, str]:
        """For each photo without supplied text, that of a vanished copy."""
        query = """SELECT photos.path, min(vanished.supplied_text) FROM vanished JOIN photos USING (picture)
                   WHERE vanished.supplied_text IS NOT NULL AND photos.supplied_text IS NULL AND key IS NULL
                   AND photos.path NOT IN (SELECT path FROM supplied_texts) GROUP BY 1"""
        return dict(self._sql.rows(query))

    def has_unread(self, folder: str | None = None) -> bool:
        """Whether a file was last read by version 0.1.0."""
        where = below([folder]) if folder else "key IS NULL"
        return bool(self._sql.value(f"SELECT count(*) FROM photos WHERE signature = 0 AND {where}"))

    def sample(self, folder: str, size: int) -> list[str]:
        query = f"SELECT path FROM photos WHERE {below([folder])} ORDER BY hash(id) LIMIT {size}"
        return [path for (path,) in self._sql.rows(query)]

    def signatures(self, folders: Iterable[str], shallow: Iterable[str]) -> list[NDArray[Any]]:
        """Of files below `folders` or right in `shallow`: sorted signatures, ids, and which need no decoding."""
        return self._sql.arrays(
            f"""SELECT signature, id, {Frames(self._read).at_quality} FROM photos
                WHERE {below(folders)} OR parse_dirpath(path, 'system') IN {STRINGS} ORDER BY signature""",
            list(shallow),
        )

    def up_to_date(self, ids: Iterable[int], folders: Iterable[str]) -> Iterator[tuple[int, int, str, str, int]]:
        """Id, picture, path, root and signature of these photos and those below the folders, unless they need work."""
        return self._sql.stream(
            f"""SELECT id, picture, path, root, signature FROM photos WHERE ({among("id", ids)} OR {below(folders)})
                AND generation = {self._state.generation} AND {Frames(self._read).at_quality}"""
        )

    def ids_by_path(self, ids: Iterable[int]) -> dict[str, int]:
        return dict(self._sql.rows(f"SELECT path, id FROM photos WHERE {among('id', ids)}"))

    def indexed(self, paths: Sequence[str]) -> set[str]:
        return {path for (path,) in self._sql.rows(f"SELECT path FROM photos WHERE path IN {STRINGS}", list(paths))}

    def names_by_folder(self) -> dict[str, str]:
        """The names of each folder's photos, joined by the path separator. Each folder ends in one."""
        named = "SELECT path, parse_filename(path, 'system') AS name FROM photos WHERE path IS NOT NULL"
        query = f"SELECT left(path, -length(name)), string_agg(name, {quote(os.sep)}) FROM ({named}) GROUP BY 1"
        return dict(self._sql.rows(query))

    def count_vanished(self) -> int:
        return int(self._sql.value("SELECT count(*) FROM vanished"))

    def with_pictures(self, pictures: Iterable[int], *, vanished: bool) -> list[tuple[int, int, str, str | None]]:
        """Picture, id, path and supplied text, by id."""
        return self._sql.rows(
            f"""SELECT picture, id, path, supplied_text FROM {"vanished" if vanished else "photos"}
                WHERE path IS NOT NULL AND {among("picture", pictures)} ORDER BY id"""
        )
