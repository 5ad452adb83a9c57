"""One run of the indexer: survey the folders, then annotate what changed, committing as it goes."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import IndexReport
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.executors import open_executor
from fwt_search.indexing.jobs import Failure, Outcome, Task, annotate
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.moves import find_origins
from fwt_search.indexing.pipeline import Pipeline, annotated
from fwt_search.indexing.roots import Scope, choose_scope, narrowed
from fwt_search.indexing.survey import Spool, Survey, survey_folders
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
    changed: Sequence[AnyPath] | None = None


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
        elif request.changed is not None:
            scope = narrowed(store, scope, request.changed)

        with store.writing() as writer:
            writer.repair()
            if set(scope.roots.values()) != set(known_roots):
                writer.set_roots(list(scope.roots.values()))
            if texts:
                writer.supply_texts(texts)
        survey = survey_folders(store, scope, Spool(spool), request.progress)
        pipeline = Pipeline(store, model, executor, request.progress)
        run = _Run(store, model, survey)
        run.apply_survey(scope)
        if survey.tasks.count:
            request.progress(stage := run.stage())
            model.prepare()
            pipeline.run(stage, run.tasks(), run.settle, KnownCodes(store))
        docs, retexted = store.read(lambda snapshot: snapshot.photos.to_annotate_again())
        pipeline.annotate_again(docs.tolist())
        run.report.changed += int(retexted.sum())
        run.report.reannotated += int((~retexted).sum())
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
    def __init__(self, store: Store, model: Annotator, survey: Survey) -> None:
        self._store, self._model, self._survey = store, model, survey
        self.report = IndexReport(removed=len(survey.gone), unread_kinds=survey.walk.unread_kinds)

    def apply_survey(self, scope: Scope) -> None:
        survey, unreadable = self._survey, self._survey.unreadable(scope)
        with self._store.writing() as writer:
            if survey.roots != scope.roots:
                writer.set_roots(list(survey.roots.values()))
            if survey.pages is not None:
                writer.set_pages(survey.pages)
            if survey.gone:
                writer.remove(survey.gone)
            if unreadable or survey.no_longer_skipped:
                writer.skip(unreadable, clear=survey.no_longer_skipped)
        self.report.skipped += len(unreadable)
        self.report.offline = [path for path, root in survey.roots.items() if root.offline and scope.covers(path)]

    def stage(self) -> Step:
        info = self._store.read(lambda snapshot: snapshot.state.model)
        purpose = f"at the quality '{info.quality}'" if info and info.quality else "for this model"
        name = f"Decoding photos again {purpose}" if self._survey.undecoded else "Indexing photos"
        return Step(name, 0, self._survey.tasks.count)

    def tasks(self) -> Iterator[Task]:
        for tasks in self._survey.tasks:
            with self._store.reading() as snapshot:
                texts = snapshot.files.supplied_texts([task.file.path for task in tasks])
            for task in tasks:
                yield replace(
                    task, id=self._survey.changed.get(task.file.path), supplied_text=texts.get(task.file.path)
                )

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

    def settle(self, outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
        photos = annotated(outcomes)
        for photo in photos:
            self.report.reannotated += photo.record.id in self._survey.undecoded
            self.report.changed += photo.record.id is not None and photo.record.id not in self._survey.undecoded
            self.report.with_problems += bool(photo.record.problems)
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            # After a fault that may pass, the photo stays as it was last read.
            lost = [fail.task.id for fail in failures if fail.task.id and fail.skipped.signature is not None]
            with self._store.writing() as writer:
                if lost:
                    writer.remove(lost)
                writer.skip([failure.skipped for failure in failures])
            self.report.skipped += len(failures)
        return self._follow_moves(photos)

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
                    again = annotate(record, photo.fingerprint, photo.frames, self._model)
                    photo = replace(again, perceptual_hash=photo.perceptual_hash)
            followed.append(photo)
        if texts:
            with self._store.writing() as writer:
                writer.supply_texts(dict.fromkeys(origins[path].path for path in texts) | texts)
        return followed
