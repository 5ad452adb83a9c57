"""Deriving the segments from the catalog."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict

from fwt_index.storage import postings
from fwt_index.storage.database import Database
from fwt_index.storage.sql import STRINGS
from fwt_index.text.fields import PhotoText
from fwt_index.text.segments import FINAL_MERGE_FACTOR, MERGE_FACTOR, Segment, due_for_merge, is_intact, write_segment


class TextUpkeep:
    """The caller holds the write lock. Readers go on with the old segments until the new ones are committed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = database.layout.text

    def merge(self, *, final: bool = False) -> None:
        if due := due_for_merge(self._segments(), FINAL_MERGE_FACTOR if final else MERGE_FACTOR):
            self._rewrite(due)

    def repair(self, suspect: str | None = None) -> int:
        """Rebuild each segment that fails its checksum, and one that has failed in use. Returns how many."""
        damaged = [x for x in self._segments() if x.name == suspect or not is_intact(self._folder, x)]
        for segment in damaged:
            self._rewrite([segment])
        self._delete_unused()
        return len(damaged)

    def purge(self, *, dead_share: float) -> None:
        """Rebuild each segment in which more than this share of the docs has been replaced or removed."""
        with self._database.reading() as snapshot:
            present = snapshot.present
        for segment in self._segments():
            if segment.count - present[segment.start : segment.stop].sum() > dead_share * segment.count:
                self._rewrite([segment])

    def _segments(self) -> Sequence[Segment]:
        with self._database.reading() as snapshot:
            return snapshot.text.segments

    def _rewrite(self, old: Sequence[Segment]) -> None:
        """Replace neighbouring segments by one, or by none if their photos have all gone."""
        new = self._write(range(old[0].start, old[-1].stop))
        with self._database.catalog.transaction() as sql:
            sql.run(f"DELETE FROM text_segments WHERE name IN {STRINGS}", [segment.name for segment in old])
            sql.insert("text_segments", [asdict(segment) for segment in new])
        self._delete_unused()

    def _write(self, docs: range) -> list[Segment]:
        with self._database.reading() as snapshot:
            photos = snapshot.photos.where(f"doc >= {docs.start} AND doc < {docs.stop}")
            words = postings.of_photos(snapshot.sql, docs)
            spelling = dict(snapshot.sql.rows("SELECT id, word FROM words"))
            lines = snapshot.writing.of(photo.picture for photo in photos)
        if not photos:
            return []
        texts = ((photo.doc, PhotoText(photo.record, lines.get(photo.picture, ()))) for photo in photos)
        return [write_segment(self._folder, texts, range(photos[0].doc, photos[-1].doc + 1), words, spelling)]

    def _delete_unused(self) -> None:
        used = {segment.name for segment in self._segments()}
        for path in self._folder.glob("*"):
            if path.name not in used:
                # Windows refuses while another process has a file open: it goes next time.
                shutil.rmtree(path, ignore_errors=True)
