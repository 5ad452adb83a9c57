"""The files that a survey found to be new or changed: their jobs, and what becomes of each outcome."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from fwt_index.records import AnnotatedPhoto, StoredPhoto
from fwt_search.base.progress import Step
from fwt_search.base.reports import IndexReport
from fwt_search.indexing.jobs import Failure, Outcome, Replaced, Task, Unchanged, annotate
from fwt_search.indexing.moves import Holder, has_left, holders_of, is_edit, known_by, shared_ending
from fwt_search.indexing.pipeline import Pipeline, annotated
from fwt_search.indexing.roots import Scope
from fwt_search.indexing.survey import Survey
from fwt_search.photos.kinds import split_extension


class FileRun:
    """A path with another picture waits for a second pass, by when its old photo has turned up if it was renamed."""

    def __init__(self, pipeline: Pipeline, scope: Scope, survey: Survey, report: IndexReport) -> None:
        self._scope, self._survey, self._report = scope, survey, report
        self._store, self._model, self._progress = pipeline.store, pipeline.model, pipeline.progress
        self._waiting: set[str] = set()
        self._is_last_pass = False
        with self._store.reading() as snapshot:
            self._state, self._distrusts_codes = snapshot.state, snapshot.files.has_unread()

    def passes(self) -> Iterator[Step]:
        """The stage of each pass that is needed."""
        info = self._state.model
        purpose = f"at the quality '{info.quality}'" if info and info.quality else "for this model"
        name = f"Decoding photos again {purpose}" if self._survey.undecoded else "Indexing photos"
        self._progress(stage := Step(name, 0, self._survey.tasks.count - len(self._survey.renamed)))
        self._model.prepare()
        yield stage
        if self._waiting:
            self._is_last_pass = True
            yield Step("Indexing edited photos", 0, len(self._waiting))

    def tasks(self) -> Iterator[Task]:
        for chunk in self._survey.tasks:
            unread = (x for x in chunk if x.file.path not in self._survey.renamed)
            tasks = {x.file.path: x for x in unread if not self._is_last_pass or x.file.path in self._waiting}
            olds = self._photos_at(list(tasks))
            with self._store.reading() as snapshot:
                texts = snapshot.files.supplied_texts(list(tasks))
                fingerprints = snapshot.pictures.fingerprints(old.picture for old in olds.values())
            for path, task in tasks.items():
                task = replace(task, supplied_text=texts.get(path), distrusts_codes=self._distrusts_codes)
                if (old := olds.get(path)) and not self._is_last_pass:
                    is_coded = old.record.id not in self._survey.without_codes
                    task = replace(task, old=old.record, old_fingerprint=fingerprints[old.picture], is_coded=is_coded)
                yield task

    def _photos_at(self, paths: list[str]) -> dict[str, StoredPhoto]:
        """Those that the survey met there, unless they have been found elsewhere since."""
        changed = self._survey.changed
        found = self._store.read(
            lambda snapshot: snapshot.photos.with_numbers(changed[x] for x in paths if x in changed)
        )
        return {path: x for x in found if (path := x.record.path) and changed.get(path) == x.record.id}

    def settle(self, outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
        self._waiting.update(outcome.path for outcome in outcomes if isinstance(outcome, Replaced))
        if unchanged := [outcome.record for outcome in outcomes if isinstance(outcome, Unchanged)]:
            with self._store.writing() as writer:
                writer.set_signatures(unchanged)
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            self._skip(failures)
        photos = [photo for photo in annotated(outcomes) if photo.record.id]
        again = sum(photo.record.id in self._survey.undecoded for photo in photos)
        self._report.reannotated += again
        self._report.changed += len(photos) - again
        if new := [photo for photo in annotated(outcomes) if not photo.record.id]:
            photos += self._identified(new, {photo.record.id for photo in photos})
        self._report.with_problems += sum(bool(photo.record.problems) for photo in photos)
        return photos

    def _skip(self, failures: list[Failure]) -> None:
        # After a fault that may pass, the photo stays as it was last read.
        lost = self._photos_at([x.skipped.path for x in failures if x.skipped.signature is not None])
        texts = {path: text for path, old in lost.items() if (text := old.record.supplied_text)}
        given = {failure.skipped.path for failure in failures if failure.task.supplied_text is not None}
        with self._store.writing() as writer:
            writer.skip([failure.skipped for failure in failures])
            if texts:  # It may be half written, so its text waits for it.
                writer.supply_texts({path: text for path, text in texts.items() if path not in given})
            if lost:
                writer.remove([old.record.id for old in lost.values() if old.record.id])
        others = [split_extension(x.skipped.path)[1] for x in failures if x.is_other_kind]
        self._report.unread_kinds.update(others)
        self._report.skipped += len(failures) - len(others)

    def _identified(self, photos: list[AnnotatedPhoto], taken: set[int | None]) -> list[AnnotatedPhoto]:
        """Each with the id and the text of the photo that it is. Photos whose paths they take vanish."""
        report, by_path = self._report, {photo.record.path or "": photo for photo in photos}
        keys = {path: known_by(photo.fingerprint, photo.record.first_page) for path, photo in by_path.items()}
        with self._store.reading() as snapshot:
            if snapshot.files.count_vanished():  # One of them may have been both renamed and turned.
                known = snapshot.pictures.find(photo.fingerprint for photo in photos)
                new = {path: x.record.turns for path, x in by_path.items() if x.fingerprint not in known}
                turned = snapshot.pictures.vanished_turns(chain(*new.values()))
                for path in (path for path in new if path not in self._survey.changed):
                    keys[path] += filter(None, map(turned.get, new[path]))
            holders = holders_of(snapshot, chain(*keys.values()))
            given = snapshot.files.supplied_texts(list(by_path))
        free = {
            key: [x for x in found if x.id not in taken and self._has_left(x, key)] for key, found in holders.items()
        }
        origins = {}
        for path in by_path:
            if choices := next(filter(None, map(free.get, keys[path])), None):
                origins[path] = max(choices, key=lambda holder: shared_ending(holder.path, path))
                choices.remove(origins[path])
        moved = {origin.id for origin in origins.values()}
        olds = {path: old for path, old in self._photos_at(list(by_path)).items() if old.record.id not in moved}

        identified, displaced = [], []
        for path, photo in by_path.items():
            origin, old = origins.get(path), olds.get(path)
            if old and not origin and not self._is_last_pass:
                self._waiting.add(path)
                continue
            # Photos of this very run lend no text, or the result would depend on where a commit falls.
            lent = (x.supplied_text for x in holders[photo.fingerprint] if x.id < self._state.next_id)
            number, text = None, next(filter(None, lent), None)
            if origin:
                number, text = origin.id, origin.supplied_text
                report.added += origin.path == path
                report.moved += origin.path != path
                report.removed -= origin.path != path and origin.id in self._survey.gone
            elif old and self._is_edit(old, photo):
                number, text = old.record.id, old.record.supplied_text or text
                report.changed += 1
            else:
                report.added += 1
            if old and old.record.id and old.record.id != number:
                displaced.append(old.record.id)
            identified.append(self._as(photo, number, given.get(path, text) or None))
        if displaced:
            self._survey.gone.update(displaced)
            report.removed += len(displaced)
            with self._store.writing() as writer:
                writer.remove(displaced)
        return identified

    def _has_left(self, holder: Holder, fingerprint: bytes) -> bool:
        is_unchanged = self._scope.covers(holder.path) and self._survey.changed.get(holder.path) != holder.id
        return has_left(holder, fingerprint, is_unchanged=is_unchanged)

    def _is_edit(self, old: StoredPhoto, new: AnnotatedPhoto) -> bool:
        with self._store.reading() as snapshot:
            return is_edit(snapshot, self._model, old, new)

    def _as(self, photo: AnnotatedPhoto, number: int | None, text: str | None) -> AnnotatedPhoto:
        record = replace(photo.record, id=number, supplied_text=text)
        if text == photo.record.supplied_text:
            return replace(photo, record=record)
        again = annotate(record, photo.fingerprint, photo.frames, self._model)
        return replace(photo, record=record, annotation=again.annotation)
