"""What has been read in pictures. It is kept by picture and by time or page, so it outlasts paths and models."""

from collections import defaultdict
from collections.abc import Iterable

from fwt_index.records import Position, Skipped, WrittenLine
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among


class Writing(Subject):
    def of(self, pictures: Iterable[int]) -> dict[int, list[WrittenLine]]:
        """By picture, frame after frame and in reading order. Pictures without any are left out."""
        if not self._state.has_writing:
            return {}
        found = defaultdict(list)
        query = f"SELECT picture, text, box, confidence, time, page FROM writing WHERE {among('picture', pictures)}"
        for picture, *line in self._sql.rows(f"{query} ORDER BY picture, time, page, line"):
            found[picture].append(WrittenLine(*line))
        return dict(found)

    def read_frames(self, pictures: Iterable[int]) -> set[tuple[int, Position]]:
        """With those in which nothing was found, and those that the reader failed on."""
        rows = self._sql.rows(f"SELECT picture, time, page FROM readings WHERE {among('picture', pictures)}")
        return {(picture, Position(time, page)) for picture, time, page in rows}

    def count(self) -> int:
        """Of the photos in which something has been read."""
        return int(self._sql.value("SELECT count(*) FROM photos SEMI JOIN writing USING (picture)"))

    def problems(self) -> list[Skipped]:
        query = """SELECT DISTINCT coalesce(path, key[2:]), problem FROM readings JOIN photos USING (picture)
                   WHERE problem IS NOT NULL ORDER BY ALL"""
        return [Skipped(*row) for row in self._sql.rows(query)]
