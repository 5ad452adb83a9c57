"""Looking at stored photos: where a word is, why it is there, and a thumbnail."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fwt_index.ids import PhotoId
from fwt_index.query import Hit, Term
from fwt_index.records import WHOLE, Box, PhotoRecord, Position, StoredPhoto
from fwt_index.storage import Snapshot, Store
from fwt_search.base.errors import ModelError, UnreadablePhotoError
from fwt_search.base.lookup import PhotoRef, find
from fwt_search.base.parallel import chunked
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.stored import as_one, as_records, on_rows, outdated_error, text_of

if TYPE_CHECKING:
    from fwt_search.features.interface import Records
    from fwt_search.models.interface import Annotator, Contributions, Location
    from fwt_search.teaching.word_model import WordModel

_RECORDS_AT_ONCE = 20_000


@dataclass(frozen=True)
class _TermInPhotos:
    """The best frame of each of some photos for a term, as the model takes them."""

    model: Annotator
    records: list[PhotoRecord]
    codes: Records
    summaries: Records
    term: str
    word_model: WordModel | None
    """What the user has taught about the term."""
    frames: list[tuple[int, Position]]
    shares: list[float]
    """What is left of the best frame's odds, once the photo's other frames count too."""

    def locate(self) -> list[Location] | None:
        from fwt_search.models.locations import in_file

        if self.word_model:
            found = self.word_model.locate(self.model, self.codes, self.summaries)
        else:
            found = self.model.locate(self.codes, self.summaries, self.term)
        return found and [in_file(one, *frame) for one, frame in zip(found, self.frames, strict=True)]

    def explain(self) -> Contributions | None:
        """Of the first photo."""
        if self.word_model:
            found: Contributions | None = self.word_model.explain(self.model, self.codes, self.summaries)
        else:
            found = self.model.explain(self.codes, text_of(self.records[0]), self.term)
        if found is None or (share := self.shares[0]) == 1:
            return found
        return replace(found, **{name: share * x / (share * x + 1 - x) for name, x in vars(found).items()})


@dataclass(frozen=True)
class Viewer:
    store: Store
    models: LibraryModel

    def locate(self, photo: PhotoRef, word: str) -> Location:
        asked = self._term_in_photos(lambda snapshot: _annotated(snapshot, photo), word)
        if (locations := asked.locate()) is None:
            raise ModelError(f"this library's model cannot tell where '{word}' is")
        return locations[0]

    def explain(self, photo: PhotoRef, word: str) -> Contributions | None:
        return self._term_in_photos(lambda snapshot: _annotated(snapshot, photo), word).explain()

    def boxes(self, frames: Mapping[PhotoId, int], word: str) -> dict[PhotoId, Box]:
        """In one frame of each photo. Without those that have gone, or in which the model cannot locate the word."""

        def choose(snapshot: Snapshot) -> list[StoredPhoto]:
            found = snapshot.photos.with_ids(list(frames)).values()
            return [one for one in found if one.generation == snapshot.state.generation]

        asked = self._term_in_photos(choose, word, frames)
        locations = asked.locate() if asked.records else None
        return {record.photo_id: found.box for record, found in zip(asked.records, locations or (), strict=False)}

    def records(self, ids: Sequence[PhotoId]) -> Iterator[PhotoRecord]:
        """An empty one for a photo that has gone."""
        for chosen in chunked(ids, _RECORDS_AT_ONCE):
            with self.store.reading() as snapshot:
                found = snapshot.photos.with_ids(chosen)
            yield from (found[x].record if x in found else PhotoRecord() for x in chosen)

    def writing(self, ids: Sequence[PhotoId]) -> Iterator[str | None]:
        """All that has been read in each photo, a line of text for each line."""
        for chosen in chunked(ids, _RECORDS_AT_ONCE):
            with self.store.reading() as snapshot:
                found = snapshot.photos.with_ids(chosen) if snapshot.state.has_writing else {}
                lines = snapshot.writing.of(photo.picture for photo in found.values())
            texts = {id_: "\n".join(line.text for line in lines.get(x.picture, ())) for id_, x in found.items()}
            yield from (texts.get(id_) or None for id_ in chosen)

    def thumbnail(self, photo: PhotoRef, size: int, frame: int | None = None) -> bytes | None:
        """Of a hit's own frame, unless another is named."""
        with self.store.reading() as snapshot:
            stored = find(snapshot, photo)
            fingerprint = snapshot.pictures.fingerprint(stored.picture)
            frame = photo.frame if frame is None and isinstance(photo, Hit) else frame or 0
            position = shown_position(snapshot, stored, frame)
        return self.thumbnail_of(stored.record, fingerprint, size, position)

    def thumbnail_of(
        self, record: PhotoRecord, fingerprint: bytes, size: int, position: Position = WHOLE
    ) -> bytes | None:
        """Without asking the catalog. Raises an UnreadablePhotoError that names the photo."""
        from fwt_search.photos.indexed import indexed_photo
        from fwt_search.photos.read import read_image
        from fwt_search.photos.thumbnail import THUMBNAIL_SIZE, thumbnail

        try:
            if record.path is not None:
                return thumbnail(indexed_photo(record.path, fingerprint), size, position=position)
            kept = self.store.layout.thumbnails.read(fingerprint)
            return thumbnail(read_image(kept), size) if kept and size < THUMBNAIL_SIZE else kept
        except UnreadablePhotoError as error:
            name = record.path or f"the thumbnail of {record.photo_id!r}"
            raise UnreadablePhotoError(f"{name}: {error}", retry=error.retry) from error

    def _term_in_photos(
        self, choose: Callable[[Snapshot], list[StoredPhoto]], word: str, asked: Mapping[PhotoId, int] | None = None
    ) -> _TermInPhotos:
        """Each in the frame that is `asked` for. Otherwise, and among tiles, in the likeliest for the word."""
        from fwt_search.teaching.word_model import word_model_of

        with self.store.reading() as snapshot:
            photos, info, vectors = choose(snapshot), snapshot.state.model, snapshot.vectors
            term = snapshot.lexicon.prompt(Term(word).text)
            word_model = word_model_of(snapshot, snapshot.lexicon.key(word))
            positions = snapshot.frames.positions(photo.encoding for photo in photos)
        assert info is not None, "a library that has had photos has a model"
        model, rows = self.models.stored(info), vectors.starts[[photo.doc for photo in photos]]
        frames, shares = [(0, positions.get(x.encoding, [WHOLE])[0]) for x in photos], [1.0] * len(photos)
        several = {index: photo for index, photo in enumerate(photos) if vectors.counts[photo.doc] > 1}
        if several and (scan := word_model.scanner(model) if word_model else model.scanner(term)):
            for index, photo in several.items():
                own, own_positions = vectors.rows_of([photo.doc]), positions[photo.encoding]
                scores = on_rows(scan, model).score(vectors.codes[own], vectors.summaries[own])
                frame = asked.get(photo.record.photo_id) if asked else None
                if frame is None or own_positions[-1].tile or not 0 <= frame < len(own):
                    frame = int(scores.argmax())
                rows[index] += frame
                best, pooled = float(scores.max()), float(as_one(scores))
                frames[index] = frame, own_positions[frame]
                shares[index] = pooled * (1 - best) / (best * (1 - pooled)) if 0 < pooled < best < 1 else 1
        codes = as_records(vectors.codes[rows], model.code_dtype)
        summaries = as_records(vectors.summaries[rows], model.summary_dtype)
        return _TermInPhotos(
            model, [photo.record for photo in photos], codes, summaries, term, word_model, frames, shares
        )


def shown_position(snapshot: Snapshot, photo: StoredPhoto, frame: int) -> Position:
    """The picture to show for a frame. A tile is shown as part of the whole."""
    positions = snapshot.frames.positions([photo.encoding]).get(photo.encoding, [])
    return positions[frame]._replace(tile=None) if 0 <= frame < len(positions) else WHOLE


def _annotated(snapshot: Snapshot, photo: PhotoRef) -> list[StoredPhoto]:
    stored = find(snapshot, photo)
    if stored.generation != snapshot.state.generation:
        raise outdated_error(stored.record)
    return [stored]
