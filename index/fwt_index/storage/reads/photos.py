"""The photos that searches find."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from numpy.typing import NDArray

from fwt_index.ids import ID_AS_TEXT, PhotoId, file_number, host_id_of, key_of
from fwt_index.records import REFINED, Docs, PhotoRecord, Skipped, StoredPhoto
from fwt_index.storage.reads import hashed
from fwt_index.storage.reads.frames import Frames
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among, below, quote_name

_RECORD_COLUMNS = ", ".join(quote_name(field.name) for field in fields(PhotoRecord))


class Photos(Subject):
    def count(self, folder: str | None = None) -> int:
        return int(self._sql.value(f"SELECT count(*) FROM photos WHERE {below([folder]) if folder else 'true'}"))

    def count_videos(self, folder: str | None = None) -> int:
        return int(self._sql.value(f"SELECT count(duration) FROM photos WHERE {below([folder]) if folder else 'true'}"))

    def count_videos_among(self, docs: Docs) -> int:
        """`docs` are in order."""
        query = "SELECT doc FROM photos WHERE duration IS NOT NULL ORDER BY doc"
        videos = self._read.cached("videos", lambda: self._sql.arrays(query)[0])
        return int((docs.searchsorted(videos, "right") - docs.searchsorted(videos)).sum())

    def count_with_pictures(self, pictures: Iterable[int]) -> int:
        return int(self._sql.value(f"SELECT count(*) FROM photos WHERE {among('picture', pictures)}"))

    def where(self, condition: str, *parameters: Any) -> list[StoredPhoto]:
        query = (
            f"SELECT doc, picture, encoding, generation, {_RECORD_COLUMNS} FROM photos WHERE {condition} ORDER BY doc"
        )
        return [StoredPhoto(PhotoRecord(*row[4:]), *row[:4]) for row in self._sql.rows(query, *parameters)]

    def with_ids(self, ids: Sequence[PhotoId]) -> dict[PhotoId, StoredPhoto]:
        numbers = [number for number in map(file_number, ids) if number]
        keys = [key_of(given) for given in ids if not file_number(given)]
        files = self.where(f"key IS NULL AND {among('id', numbers)}") if numbers else []
        return {photo.record.photo_id: photo for photo in (*files, *self.with_keys(keys))}

    def with_keys(self, keys: list[str]) -> list[StoredPhoto]:
        chosen = keys and hashed.KEY.among(self._read, self._state.next_doc, keys)
        return self.where(chosen, keys) if chosen else []

    def with_id_text(self, text: str) -> list[StoredPhoto]:
        """Those whose host's id reads so, be it a number or a string."""
        return self.where("key[2:] = ?", text)

    def with_numbers(self, ids: Iterable[int]) -> list[StoredPhoto]:
        return self.where(among("id", ids))

    def with_docs(self, docs: Iterable[int]) -> list[StoredPhoto]:
        return self.where(among("doc", docs))

    def with_pictures(self, pictures: Iterable[int]) -> list[StoredPhoto]:
        return self.where(among("picture", pictures))

    def at_path(self, path: str) -> StoredPhoto | None:
        return next(iter(self.where("path = ?", path)), None)

    def problems(self) -> list[Skipped]:
        query = f"SELECT coalesce(path, {ID_AS_TEXT}), unnest(problems) FROM photos WHERE len(problems) > 0 ORDER BY 1"
        return [Skipped(*row) for row in self._sql.rows(query)]

    @property
    def outdated(self) -> int:
        """How many photos still have an earlier model's annotations."""
        query = f"SELECT count(*) FROM photos WHERE generation < {self._state.generation}"
        return self._read.cached("outdated", lambda: int(self._sql.value(query)))

    @property
    def undecodable(self) -> list[PhotoId]:
        """The photos without files whose frames are lost, or of another encoder or quality."""
        if self._state.model is None:
            return []
        query = f"SELECT key FROM photos WHERE key IS NOT NULL AND NOT {Frames(self._read).at_quality} ORDER BY id"
        return self._read.cached("undecodable", lambda: [host_id_of(key) for (key,) in self._sql.rows(query)])

    def to_annotate_again(self) -> list[NDArray[Any]]:
        """The docs that have readable frames and an earlier model or supplied text; and whether it is the text."""
        return self._sql.arrays(
            f"""SELECT doc, text IS NOT NULL AND coalesce(supplied_text, '') <> text AS retexted
                FROM photos LEFT JOIN supplied_texts USING (path)
                WHERE (retexted OR generation < {self._state.generation})
                AND encoding IN (SELECT encoding FROM frames WHERE {Frames(self._read).readable}) ORDER BY doc"""
        )

    def unrefined(self) -> list[tuple[int, int]]:
        """The id and the picture of each file with a frame that is not refined, newest first."""
        return self._sql.rows(
            f"""SELECT id, picture FROM photos WHERE path IS NOT NULL AND encoding NOT IN
                (SELECT encoding FROM frames WHERE quality = '{REFINED}' AND {Frames(self._read).readable})
                ORDER BY taken DESC NULLS LAST, id DESC"""
        )

    def best_first(self) -> list[NDArray[Any]]:
        """Doc, picture, the logarithm of width over height, and the shot's time in seconds or 0. The best first."""
        return self._sql.arrays(
            """SELECT doc, picture, ln(greatest(width, 1) / greatest(height, 1))::FLOAT,
                      coalesce(floor(epoch(taken))::BIGINT, 0) * (coalesce(taken_precision, 'time') = 'time'
                          AND taken_from IS DISTINCT FROM 'file name')::INTEGER FROM photos
               ORDER BY width::BIGINT * height DESC, camera IS NULL, taken IS NULL, coalesce(rating, 0) DESC,
                        len(keywords) DESC, id"""
        )

    def keyworded(self) -> list[tuple[int, int, tuple[str, ...], tuple[str, ...], tuple[str, ...]]]:
        """For each picture: a doc, a number for its day, and the keywords, hierarchies and people of all its copies."""
        return self._sql.rows(
            f"""SELECT min(doc), coalesce(min(epoch(taken::DATE))::BIGINT, 2 * picture + 1), flatten(list(keywords)),
                       flatten(list(hierarchical)), flatten(list(people)) FROM photos
                WHERE generation = {self._state.generation} AND len(keywords || hierarchical || people) > 0
                GROUP BY picture ORDER BY 1"""
        )
