"""Photos that have no file, which a host application adds, changes and removes by its own ids.

Nothing here takes the indexing lock, so these writes queue among the commits of a run over folders.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from fwt_index.errors import FwtSearchError, LibraryError
from fwt_index.ids import PhotoId, file_number, key_of
from fwt_index.query import Hit
from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store
from fwt_search.base.arguments import checked_id, checked_strings, checked_time, require
from fwt_search.base.errors import ArgumentTypeError, InputError
from fwt_search.base.lookup import find_added
from fwt_search.base.parallel import chunked
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import AddReport, Rejected
from fwt_search.indexing.commits import after_commit, tidy
from fwt_search.indexing.executors import LocalThreads
from fwt_search.indexing.jobs import Job, Opened, Outcome, annotate, record_of, rejected
from fwt_search.indexing.pipeline import Pipeline, annotated
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.stored import outdated_error
from fwt_search.photos.new_photo import NewPhoto, read_source

_HELD_FOR_READING = 32
"""An added photo's pixels cannot be had again, so this many are kept until their writing has been read."""


@dataclass(frozen=True)
class Adder:
    store: Store
    models: LibraryModel
    thumbnails: bool

    def add(self, new: NewPhoto) -> None:
        if refused := self._run([self._open(0, new)], 1, lambda _: None).rejected:
            raise refused[0].error

    def add_many(self, items: Iterable[NewPhoto | Sequence[Any]], threads: int | None, progress: Progress) -> AddReport:
        require(items, Iterable, "add_many takes an iterable of photos")
        faults = []

        def jobs() -> Iterator[Job]:
            try:
                for place, item in enumerate(items):
                    new = None
                    try:
                        yield self._open(place, new := _as_new_photo(item))
                    except FwtSearchError as error:
                        yield rejected(place, new.id if new else None, error)
            except Exception as error:  # The photos taken so far are stored first: their source may not rewind.
                faults.append(error)

        report = self._run(jobs(), threads, progress)
        if faults:
            raise faults[0]
        return report

    def update(
        self, photo: Hit | PhotoId, text: str | None, keywords: str | Iterable[str] | None, taken: date | str | None
    ) -> None:
        changes = _changes(text, keywords, taken)
        with self.store.reading() as snapshot:
            find_added(snapshot, (photo,))
            info, generation = snapshot.state.model, snapshot.state.generation
        assert info is not None
        model = self.models.stored(info)
        # Read under the lock, so that two updates of different fields both count.
        with self.store.writing() as writer:
            with self.store.reading() as snapshot:
                [stored] = find_added(snapshot, (photo,))
                if snapshot.state.generation != generation:
                    raise LibraryError("the library's model was changed meanwhile: try again")
                frames = snapshot.frames.of([stored.encoding]).get(stored.encoding)
                if stored.generation != generation or not frames:
                    raise outdated_error(stored.record)
                fingerprint = snapshot.pictures.fingerprint(stored.picture)
            writer.save_photos(
                [annotate(replace(stored.record, **changes), fingerprint, frames, model)], model.identity
            )
            after_commit(self.store, writer, model, final=True)

    def remove(self, photos: tuple[Hit | PhotoId, ...]) -> None:
        with self.store.writing() as writer:
            with self.store.reading() as snapshot:
                found = find_added(snapshot, photos)
            writer.erase(found)
            writer.tidy()

    def _open(self, place: int, new: NewPhoto) -> Opened:
        """The image is read at once, since the caller may close it or reuse its memory for the next."""
        if (host_id := checked_id(new.id)) == "":
            raise InputError("an id cannot be empty")
        if file_number(host_id):
            raise InputError(f"ids such as {host_id} are kept for indexed files: choose another")
        changes, photo = _changes(new.text, new.keywords, new.taken), read_source(new.image)
        return Opened(replace(record_of(photo), key=key_of(host_id), **changes), photo, None, place, self.thumbnails)

    def _run(self, jobs: Iterable[Job], threads: int | None, progress: Progress) -> AddReport:
        model, report = self.models.for_adding(), AddReport()

        def settle(outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
            report.rejected += [outcome for outcome in outcomes if isinstance(outcome, Rejected)]
            return annotated(outcomes)

        pipeline = Pipeline(self.store, model, LocalThreads(threads, holds_images=True), progress)
        if self.store.read(lambda snapshot: snapshot.state.ocr):
            from fwt_search.indexing.writing import read_writing

            for chunk in chunked(jobs, _HELD_FOR_READING):
                first_doc = self.store.read(lambda snapshot: snapshot.state.next_doc)
                report.added += pipeline.run(Step("Adding photos", 0, None), chunk, settle)
                at_hand = {job.photo.fingerprint: job.photo for job in chunk if isinstance(job, Opened)}
                read_writing(self.store, model, threads, progress, first_doc, at_hand)
        else:
            report.added = pipeline.run(Step("Adding photos", 0, None), jobs, settle)
        tidy(self.store, model)
        return report


def _changes(text: str | None, keywords: str | Iterable[str] | None, taken: date | str | None) -> dict[str, Any]:
    """The fields of a record that these arguments set."""
    changes: dict[str, Any] = {}
    if text is not None:
        require(text, str, "text is a string")
        changes["supplied_text"] = text or None
    if keywords is not None:
        stripped = map(str.strip, checked_strings(keywords, "keywords"))
        changes |= {"keywords": tuple(dict.fromkeys(filter(None, stripped))), "hierarchical": ()}
    if taken is not None:
        changes |= dict.fromkeys(("taken", "taken_precision", "taken_from"))
    if taken is not None and taken != "":
        precision = "day" if len(str(taken)) <= len("2023-06-21") else "time"
        changes |= {"taken": checked_time(taken, "taken"), "taken_precision": precision, "taken_from": "given"}
    return changes


def _as_new_photo(item: NewPhoto | Sequence[Any]) -> NewPhoto:
    if isinstance(item, NewPhoto):
        return item
    if isinstance(item, Sequence) and not isinstance(item, str | bytes) and 2 <= len(item) <= 5:
        return NewPhoto(*item)
    raise ArgumentTypeError(f"a photo is a NewPhoto or a row (id, image[, text, keywords, taken]), not {item!r:.40}")
