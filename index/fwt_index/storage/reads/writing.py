"""What has been read in pictures. It is kept by picture and by time or page, so it outlasts paths and models."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from fwt_index.probabilities import least_steps
from fwt_index.records import WHOLE, Position, Skipped, WrittenLine
from fwt_index.storage.moments import Moments
from fwt_index.storage.reads.frames import Frames
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.reads.words import Words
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

    def unread(
        self, least: Mapping[str, float] | None, first_doc: int = 0, also: Collection[int] = ()
    ) -> dict[int, list[Position]]:
        """By picture, the newest photo's first: the unread frames in which one of these words has its probability.

        None stands for every frame. The docs in `also` count as a whole, but for the frames of videos.
        """
        ids = Words(self._read).ids
        cuts = {ids[word]: probability for word, probability in (least or {}).items() if word in ids}
        reaching = " OR ".join(f"(word = {word} AND fused >= {least_steps(cut)})" for word, cut in cuts.items())
        chosen = f"""doc IN (SELECT doc FROM postings
                     WHERE doc >= {first_doc} AND {among("word", cuts)} AND ({reaching or "false"}))"""
        rows = self._sql.rows(
            f"""SELECT picture, encoding, moments, {"true" if least is None else chosen} AS chosen,
                       {among("doc", also)} AS is_added FROM photos
                WHERE doc >= {first_doc} AND (chosen OR is_added OR moments IS NOT NULL)
                AND picture NOT IN (SELECT picture FROM readings WHERE time IS NULL AND page IS NULL)
                ORDER BY taken DESC NULLS LAST, id DESC"""
        )
        positions = Frames(self._read).positions(encoding for _, encoding, moments, *_ in rows if moments)
        done = self.read_frames(picture for picture, _, moments, *_ in rows if moments)
        found: dict[int, dict[Position, None]] = defaultdict(dict)
        for picture, encoding, packed, is_chosen, is_added in rows:
            frames = positions.get(encoding, [WHOLE])
            shown = (
                [is_chosen] * len(frames) if least is None or len(frames) == 1 else Moments.unpacked(packed).reach(cuts)
            )
            for frame, is_shown in zip(frames, shown, strict=True):
                position = frame._replace(tile=None)
                if (is_shown or (is_added and frame.time is None)) and (picture, position) not in done:
                    found[picture][position] = None
        return {picture: list(frames) for picture, frames in found.items()}

    def count(self) -> int:
        """Of the photos in which something has been read."""
        return int(self._sql.value("SELECT count(*) FROM photos SEMI JOIN writing USING (picture)"))

    def problems(self) -> list[Skipped]:
        query = """SELECT DISTINCT coalesce(path, key[2:]), problem FROM readings JOIN photos USING (picture)
                   WHERE problem IS NOT NULL ORDER BY ALL"""
        return [Skipped(*row) for row in self._sql.rows(query)]
