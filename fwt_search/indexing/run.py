"""One run of the indexer: survey the folders, then annotate what changed, committing as it goes."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fwt_index.storage import Store
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, PathNormaliser
from fwt_search.base.progress import Progress, reporting_waits
from fwt_search.base.reports import IndexReport
from fwt_search.indexing.activity import published
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.executors import open_executor
from fwt_search.indexing.files import FileRun
from fwt_search.indexing.jobs import Task
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.moved_roots import with_moved_globs
from fwt_search.indexing.pipeline import Pipeline
from fwt_search.indexing.renames import find_renamed, follow_renamed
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
    threads: int | None
    progress: Progress
    text: AnyPath | None = None
    model: Annotator | AnyPath | None = None
    exclude: Sequence[str] = ()
    """An empty glob clears the earlier ones."""
    thesaurus: AnyPath | None = None
    quality: str | None = None
    cluster: str | Client | None = None
    unexclude: Sequence[str] = ()
    changed: Sequence[AnyPath] | None = None
    ocr: bool | None = None
    postpone: Callable[[Task], bool] = lambda _: False
    """Is asked just before each file is read. One that it takes is left for a later run."""


def run_indexing(store: Store, models: LibraryModel, request: Request) -> IndexReport:
    with (
        store.indexing(reporting_waits(request.progress)),
        published(store, request.progress) as progress,
        open_executor(request.cluster, request.threads, str(store.layout.folder)) as executor,
        tempfile.TemporaryFile(dir=store.layout.folder) as spool,
    ):
        # Every input is checked before the first change.
        with store.reading() as snapshot:
            known_roots, before = snapshot.files.roots(), snapshot.state
            if not (known_roots or request.folders or snapshot.photos.count() or request.ocr is not None):
                raise InputError("this library has no folders yet: name one to index")
        if request.ocr:
            from fwt_search.ocr.engine import load_engine

            load_engine()
        ocr = before.ocr if request.ocr is None else request.ocr
        scope = choose_scope(known_roots, request.folders, request.exclude, request.unexclude, str(store.layout.folder))
        texts = {} if request.text is None else _read_texts(request.text, PathNormaliser(scope.roots))
        model, is_new_model = models.for_indexing(request.model, _read_thesaurus(request.thesaurus), request.quality)
        if is_new_model:
            scope = replace(scope, folders=list(scope.roots))
        elif request.changed is not None:
            scope = narrowed(store, scope, request.changed)

        with store.writing() as writer:
            writer.repair()
            if ocr != before.ocr:
                writer.set_ocr(ocr)
            if set(scope.roots.values()) != set(known_roots):
                writer.set_roots(list(scope.roots.values()))
            writer.drop_used_texts()
            if texts:
                writer.supply_texts(texts)
        survey = survey_folders(store, scope, Spool(spool), progress)
        known = {root.path for root in known_roots}
        if "" not in request.exclude and (guarded := with_moved_globs(store, scope, survey, known)) != scope:
            survey = survey_folders(store, scope := guarded, Spool(spool), progress)
        survey.renamed = find_renamed(store, scope, survey, has_new_root=scope.roots.keys() != known)
        survey.gone.difference_update(survey.renamed.values())
        report = _apply_survey(store, scope, survey)
        pipeline = Pipeline(store, model, executor, progress)
        report.moved = follow_renamed(pipeline, survey)
        if survey.tasks.count > len(survey.renamed):
            files, codes = FileRun(pipeline, scope, survey, report), KnownCodes(store)
            for stage in files.passes():
                tasks = (task for task in files.tasks() if not request.postpone(task))
                pipeline.run(stage, tasks, files.settle, codes)
        if orphaned := store.read(lambda snapshot: snapshot.files.orphaned_texts()):
            with store.writing() as writer:
                writer.supply_texts(orphaned)
        docs, retexted = store.read(lambda snapshot: snapshot.photos.to_annotate_again())
        pipeline.annotate_again(docs.tolist())
        report.changed += int(retexted.sum())
        report.reannotated += int((~retexted).sum())
        with store.writing() as writer:
            writer.drop_used_texts(unmatched=True)
        tidy(store, model)
        if ocr:
            from fwt_search.indexing.writing import read_writing

            # Whatever a run adds or changes is a new doc, so one that knows what has changed need look at no others.
            first_doc = before.next_doc if request.changed is not None and before.ocr else 0
            report.read = read_writing(store, model, request.threads, progress, first_doc)
        with store.reading() as snapshot:
            matched = snapshot.files.indexed(list(texts)) if texts else set()
            report.unmatched_text = [path for path in texts if path not in matched]
            report.library = str(store.layout.folder)
            held = snapshot.photos
            return replace(report, photos=held.count(), videos=held.count_videos(), add_again=list(held.undecodable))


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


def _apply_survey(store: Store, scope: Scope, survey: Survey) -> IndexReport:
    unreadable, roots = survey.unreadable(scope), list(survey.roots.values())
    with store.writing() as writer:
        if set(roots) != set(store.read(lambda snapshot: snapshot.files.roots())):
            writer.set_roots(roots)
        if survey.pages is not None:
            writer.set_pages(survey.pages)
        if survey.gone:
            writer.remove(survey.gone)
        if unreadable or survey.no_longer_skipped:
            writer.skip(unreadable, clear=survey.no_longer_skipped)
    offline = [root.path for root in roots if root.offline and scope.covers(root.path)]
    kinds = survey.walk.unread_kinds
    return IndexReport(removed=len(survey.gone), skipped=len(unreadable), offline=offline, unread_kinds=kinds)
