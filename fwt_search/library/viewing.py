"""Looking at stored photos: where a word is, why it is there, and a thumbnail."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fwt_index.ids import PhotoId
from fwt_index.query import Box, Term
from fwt_index.records import PhotoRecord, StoredPhoto
from fwt_index.storage import Snapshot, Store
from fwt_search.base.errors import ModelError, UnreadablePhotoError
from fwt_search.base.lookup import PhotoRef, find
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.stored import as_records, on_rows, outdated_error, text_of

if TYPE_CHECKING:
    from fwt_search.features.interface import Records
    from fwt_search.models.interface import Annotator, Contributions, Location
    from fwt_search.photos.read import Photo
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

    def locate(self) -> list[Location] | None:
        if self.word_model:
            return self.word_model.locate(self.model, self.codes, self.summaries)
        return self.model.locate(self.codes, self.summaries, self.term)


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
        asked = self._term_in_photos(lambda snapshot: _annotated(snapshot, photo), word)
        if asked.word_model:
            return asked.word_model.explain(asked.model, asked.codes, asked.summaries)
        return asked.model.explain(asked.codes, text_of(asked.records[0]), asked.term)

    def boxes(self, ids: Sequence[PhotoId], word: str) -> dict[PhotoId, Box]:
        """Without the photos that have gone, or in which the model cannot locate the word."""

        def choose(snapshot: Snapshot) -> list[StoredPhoto]:
            return [
                one for one in snapshot.photos.with_ids(ids).values() if one.generation == snapshot.state.generation
            ]

        asked = self._term_in_photos(choose, word)
        locations = asked.locate() if asked.records else None
        return {record.photo_id: found.box for record, found in zip(asked.records, locations or (), strict=False)}

    def records(self, ids: Sequence[PhotoId]) -> Iterator[PhotoRecord]:
        """An empty one for a photo that has gone."""
        for start in range(0, len(ids), _RECORDS_AT_ONCE):
            chosen = ids[start : start + _RECORDS_AT_ONCE]
            with self.store.reading() as snapshot:
                found = snapshot.photos.with_ids(chosen)
            yield from (found[x].record if x in found else PhotoRecord() for x in chosen)

    def thumbnail(self, photo: PhotoRef, size: int) -> bytes | None:
        with self.store.reading() as snapshot:
            stored = find(snapshot, photo)
            fingerprint = snapshot.pictures.fingerprint(stored.picture)
        return self.thumbnail_of(stored.record, fingerprint, size)

    def thumbnail_of(self, record: PhotoRecord, fingerprint: bytes, size: int) -> bytes | None:
        """Without asking the catalog. Raises an UnreadablePhotoError that names the photo."""
        from fwt_search.photos.read import read_image
        from fwt_search.photos.thumbnail import THUMBNAIL_SIZE, thumbnail

        try:
            if record.path is not None:
                return thumbnail(_indexed_photo(record.path, fingerprint), size)
            kept = self.store.layout.thumbnails.read(fingerprint)
            return thumbnail(read_image(kept), size) if kept and size < THUMBNAIL_SIZE else kept
        except UnreadablePhotoError as error:
            name = record.path or f"the thumbnail of {record.photo_id!r}"
            raise UnreadablePhotoError(f"{name}: {error}", retry=error.retry) from error

    def _term_in_photos(self, choose: Callable[[Snapshot], list[StoredPhoto]], word: str) -> _TermInPhotos:
        from fwt_search.teaching.word_model import word_model_of

        with self.store.reading() as snapshot:
            photos, info, vectors = choose(snapshot), snapshot.state.model, snapshot.vectors
            term = snapshot.lexicon.prompt(Term(word).text)
            word_model = word_model_of(snapshot, snapshot.lexicon.key(word))
        assert info is not None, "a library that has had photos has a model"
        model, rows = self.models.stored(info), vectors.starts[[photo.doc for photo in photos]]
        several = {index: photo.doc for index, photo in enumerate(photos) if vectors.counts[photo.doc] > 1}
        if several and (scan := word_model.scanner(model) if word_model else model.scanner(term)):
            for index, doc in several.items():
                frames = vectors.rows_of([doc])
                rows[index] += on_rows(scan, model).score(vectors.codes[frames], vectors.summaries[frames]).argmax()
        codes = as_records(vectors.codes[rows], model.code_dtype)
        summaries = as_records(vectors.summaries[rows], model.summary_dtype)
        return _TermInPhotos(model, [photo.record for photo in photos], codes, summaries, term, word_model)


def _indexed_photo(path: str, fingerprint: bytes) -> Photo:
    from fwt_search.photos.read import read_photo
    from fwt_search.photos.walk import PhotoFile

    if not os.path.isfile(path):
        raise UnreadablePhotoError("the file is not there: connect its drive, or run `fwt-search index` if it moved")
    photo = read_photo(PhotoFile(path, size=0, mtime_ns=0))
    # Another picture would be shown with this one's words, and cached under its fingerprint.
    if photo.fingerprint != fingerprint:
        raise UnreadablePhotoError("the file has changed since it was indexed: run `fwt-search index`")
    return photo


def _annotated(snapshot: Snapshot, photo: PhotoRef) -> list[StoredPhoto]:
    stored = find(snapshot, photo)
    if stored.generation != snapshot.state.generation:
        raise outdated_error(stored.record)
    return [stored]
