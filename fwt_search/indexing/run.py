"""One run of the indexer: survey the folders, then annotate what changed, committing as it goes."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.parallel import chunked
from fwt_search.base.paths import AnyPath, PathNormaliser
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import IndexReport
from fwt_search.indexing.commits import commit_as_done, commit_photos, tidy
from fwt_search.indexing.executors import Executor, open_executor
from fwt_search.indexing.jobs import Coded, Failure, Job, Outcome, Outcomes, annotate
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.moves import find_origins
from fwt_search.indexing.roots import Scope, choose_scope
from fwt_search.indexing.survey import CHUNK, Spool, Survey, survey_folders
from fwt_search.models.interface import Annotator
from fwt_search.models.library_model import LibraryModel
from fwt_search.photos.tables import read_table

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Request:
    folders: Sequence[AnyPath]
    text: AnyPath | None
    model: Annotator | AnyPath | None
    exclude: tuple[str, ...] | None
    threads: int | None
    progress: Progress
    thesaurus: AnyPath | None = None
    quality: str | None = None
    cluster: str | Client | None = None


def run_indexing(store: Store, models: LibraryModel, request: Request) -> IndexReport:
    with (
        store.indexing(),
        open_executor(request.cluster, request.threads, str(store.layout.folder)) as executor,
        tempfile.TemporaryFile(dir=store.layout.folder) as spool,
    ):
        # Every input is checked before the first change.
        with store.reading() as snapshot:
            known_roots = snapshot.files.roots()
            if not (known_roots or request.folders or snapshot.photos.count()):
                raise InputError("this library has no folders yet: name one to index")
        scope = choose_scope(known_roots, request.folders, request.exclude, str(store.layout.folder))
        texts = {} if request.text is None else _read_texts(request.text, PathNormaliser(scope.roots))
        model, is_new_model = models.for_indexing(request.model, _read_thesaurus(request.thesaurus), request.quality)
        if is_new_model:
            scope = replace(scope, folders=list(scope.roots))

        with store.writing() as writer:
            writer.repair()
            if set(scope.roots.values()) != set(known_roots):
                writer.set_roots(list(scope.roots.values()))
            if texts:
                writer.supply_texts(texts)
        survey = survey_folders(store, scope, Spool(spool), request.progress)
        run = _Run(store, model, executor, request.progress, survey)
        run.apply_survey(scope)
        run.index_files()
        run.annotate_again()
        run.drop_unmatched_texts(list(texts))
        tidy(store, model)
        with store.reading() as snapshot:
            return replace(run.report, photos=snapshot.photos.count(), add_again=list(snapshot.photos.undecodable))


def _read_thesaurus(file: AnyPath | None) -> str | None:
    """None keeps the library's, and an empty name clears it."""
    if file is None or file == "":
        return None if file is None else ""
    from fwt_search.models.thesaurus import read_thesaurus

    return read_thesaurus(file)


def _read_texts(csv: AnyPath, normaliser: PathNormaliser) -> dict[str, str]:
    parts = defaultdict(list)
    for row in read_table(csv, required=("file", "text")):
        parts[normaliser.normalise(row.file)].append(row.values["text"])
    return {path: "\n".join(filter(None, texts)) for path, texts in parts.items()}


class _Run:
    def __init__(self, store: Store, model: Annotator, executor: Executor, progress: Progress, survey: Survey) -> None:
        self._store = store
        self._model = model
        self._executor = executor
        self._progress = progress
        self._survey = survey
        self._codes: KnownCodes | None = None
        self.report = IndexReport(removed=len(survey.gone), unread_kinds=survey.walk.unread_kinds)

    def apply_survey(self, scope: Scope) -> None:
        survey, unreadable = self._survey, self._survey.unreadable(scope)
        with self._store.writing() as writer:
            if survey.roots != scope.roots:
                writer.set_roots(list(survey.roots.values()))
            if survey.gone:
                writer.remove(survey.gone)
            if unreadable or survey.no_longer_skipped:
                writer.skip(unreadable, clear=survey.no_longer_skipped)
        self.report.skipped += len(unreadable)
        self.report.offline = [path for path, root in survey.roots.items() if root.offline and scope.covers(path)]

    def index_files(self) -> None:
        survey = self._survey
        if not survey.tasks.count:
            return
        stage = "Indexing photos"
        if survey.undecoded:
            with self._store.reading() as snapshot:
                quality = snapshot.state.model and snapshot.state.model.quality
            purpose = f"at the quality '{quality}'" if quality else "for this model"
            stage = f"Decoding photos again {purpose}"
        self._progress(Step(stage, 0, survey.tasks.count))
        self._model.prepare()
        self._codes = KnownCodes(self._store)

        def jobs() -> Iterator[Job]:
            for tasks in survey.tasks:
                with self._store.reading() as snapshot:
                    texts = snapshot.files.supplied_texts([task.file.path for task in tasks])
                for task in tasks:
                    yield replace(task, id=survey.changed.get(task.file.path), supplied_text=texts.get(task.file.path))

        self._work(stage, jobs(), survey.tasks.count, self._commit_files)

    def annotate_again(self) -> None:
        """From stored codes, where only the model or the supplied text has changed."""
        with self._store.reading() as snapshot:
            docs, retexted = snapshot.photos.to_annotate_again()

        def jobs() -> Iterator[Job]:
            for chunk in chunked(docs, CHUNK):
                with self._store.reading() as snapshot:
                    photos = snapshot.photos.with_docs(chunk)
                    fingerprints = snapshot.pictures.fingerprints(photo.picture for photo in photos)
                    frames = snapshot.frames.of(photo.encoding for photo in photos)
                    texts = snapshot.files.supplied_texts([photo.record.path for photo in photos if photo.record.path])
                for photo in (x for x in photos if x.encoding in frames):
                    record = photo.record
                    if record.path is not None:
                        record = replace(record, supplied_text=texts.get(record.path))
                    yield Coded(record, fingerprints[photo.picture], frames[photo.encoding], photo.doc)

        if len(docs):
            self._work("Annotating photos again", jobs(), len(docs), self._commit_annotated)
            self.report.changed += int(retexted.sum())
            self.report.reannotated += int((~retexted).sum())

    def drop_unmatched_texts(self, paths: list[str]) -> None:
        if not paths:
            return
        with self._store.reading() as snapshot:
            matched = snapshot.files.indexed(paths)
            unreadable = {file.path for file in snapshot.files.skipped()}
        self.report.unmatched_text = [path for path in paths if path not in matched]
        if dropped := set(self.report.unmatched_text) - unreadable:
            with self._store.writing() as writer:
                writer.supply_texts(dict.fromkeys(dropped))

    def _work(self, stage: str, jobs: Iterator[Job], total: int, commit: Callable[[list[Outcome]], None]) -> None:
        def outcomes() -> Outcomes:
            with closing(self._executor.run(jobs, self._model, self._codes)) as finished:
                for outcome in finished:
                    if self._codes and isinstance(outcome, AnnotatedPhoto):
                        self._codes.add(outcome)
                    yield outcome

        self._progress(Step(stage, 0, total))
        commit_as_done(outcomes(), commit, lambda done: self._progress(Step(stage, done, total)))

    def _commit_files(self, outcomes: list[Outcome]) -> None:
        photos = [outcome for outcome in outcomes if isinstance(outcome, AnnotatedPhoto)]
        for photo in photos:
            self.report.reannotated += photo.record.id in self._survey.undecoded
            self.report.changed += photo.record.id is not None and photo.record.id not in self._survey.undecoded
            self.report.with_problems += bool(photo.record.problems)
        self._commit_annotated(self._follow_moves(photos))
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            # After a fault that may pass, the photo stays as it was last read.
            lost = [fail.task.id for fail in failures if fail.task.id and fail.skipped.signature is not None]
            with self._store.writing() as writer:
                if lost:
                    writer.remove(lost)
                writer.skip([failure.skipped for failure in failures])
            self.report.skipped += len(failures)

    def _follow_moves(self, photos: list[AnnotatedPhoto]) -> list[AnnotatedPhoto]:
        """Give each new file that is an old photo that photo's id and supplied text."""
        origins = find_origins(self._store, photos)
        texts: dict[str, str | None] = {}
        followed = []
        for photo in photos:
            path = photo.record.path or ""
            origin = origins.get(path)
            if origin is None or origin.path == path:
                self.report.added += photo.record.id is None
            else:
                self.report.moved += 1
                self.report.removed -= origin.id in self._survey.gone
            if origin is not None:
                photo = replace(photo, record=replace(photo.record, id=origin.id))
                if origin.supplied_text and origin.path != path and not photo.record.supplied_text:
                    texts[path] = origin.supplied_text
                    record = replace(photo.record, supplied_text=origin.supplied_text)
                    annotated = annotate(record, photo.fingerprint, photo.frames, self._model)
                    photo = replace(annotated, perceptual_hash=photo.perceptual_hash)
            followed.append(photo)
        if texts:
            with self._store.writing() as writer:
                writer.supply_texts(dict.fromkeys(origins[path].path for path in texts) | texts)
        return followed

    def _commit_annotated(self, outcomes: Sequence[Outcome]) -> None:
        if photos := [outcome for outcome in outcomes if isinstance(outcome, AnnotatedPhoto)]:
            commit_photos(self._store, photos, self._model)
            if self._codes:
                self._codes.committed({photo.fingerprint for photo in photos})
