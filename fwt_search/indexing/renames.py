"""Photos whose folder was renamed or moved. Their files keep their sizes and times, so they need not be read again."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fwt_index.records import AnnotatedPhoto, PhotoRecord, StoredPhoto
from fwt_index.storage import Store
from fwt_search.base.progress import Step
from fwt_search.indexing.jobs import Coded, Job, Task
from fwt_search.indexing.moves import fingerprints_at
from fwt_search.indexing.pipeline import Pipeline
from fwt_search.indexing.roots import Scope, has_entries
from fwt_search.indexing.survey import Survey, without_path
from fwt_search.models.interface import Annotator
from fwt_search.models.model import Model
from fwt_search.models.stored import text_of
from fwt_search.photos.names import name_words


def find_renamed(store: Store, scope: Scope, survey: Survey, has_new_root: bool) -> dict[str, int]:
    """The id of the photo that each new path is. Whatever is in doubt is left out, and known later by its picture."""
    away = [root for root in scope.roots if not has_entries(root)] if has_new_root else []
    if not (survey.tasks.count and (survey.gone or away)):
        return {}
    left: dict[tuple[int, str], tuple[int, int, str] | None] = {}
    with store.reading() as snapshot:
        for number, picture, path, root, signature in snapshot.files.up_to_date(survey.gone, away):
            folder, name = os.path.split(path)
            key = without_path(signature, path, root), name
            left[key] = None if key in left else (number, picture, folder)
    renamed, is_genuine = {}, {}
    for task in (task for tasks in survey.tasks for task in tasks if task.file.path not in survey.changed):
        folder, name = os.path.split(path := task.file.path)
        if found := left.pop((without_path(task.signature, path, task.root), name), None):
            number, picture, old_folder = found
            if (old_folder, folder) not in is_genuine:  # Coarse clocks give strangers the same times.
                is_genuine[old_folder, folder] = _has_picture(store, path, picture)
            if is_genuine[old_folder, folder]:
                renamed[path] = number
    return renamed


def _has_picture(store: Store, path: str, picture: int) -> bool:
    return store.read(lambda snapshot: snapshot.pictures.fingerprint(picture)) in fingerprints_at(path)


def follow_renamed(pipeline: Pipeline, survey: Survey) -> int:
    """Returns how many photos it has moved."""
    chunks = (
        {survey.renamed[x.file.path]: x for x in tasks if x.file.path in survey.renamed} for tasks in survey.tasks
    )
    jobs = (job for tasks in chunks if tasks for job in _jobs(pipeline, tasks))
    return pipeline.run(Step("Following moved photos", 0, len(survey.renamed)), jobs) if survey.renamed else 0


def _jobs(pipeline: Pipeline, tasks: dict[int, Task]) -> Iterator[Job]:
    """Folder names are text, so a photo is annotated again unless the new ones tell the model the same."""
    with pipeline.store.reading() as snapshot:
        photos = snapshot.photos.with_numbers(tasks)
        fingerprints = snapshot.pictures.fingerprints(photo.picture for photo in photos)
        frames = snapshot.frames.of(photo.encoding for photo in photos)
        annotations = snapshot.annotations.of([x.doc for x in photos if len(frames.get(x.encoding, ())) == 1])
    for photo in (photo for photo in photos if photo.encoding in frames):
        record, own = _at_new_path(photo, tasks[photo.record.id or 0]), frames[photo.encoding]
        if photo.doc in annotations and _says_the_same(pipeline.model, photo.record, record):
            yield AnnotatedPhoto(record, fingerprints[photo.picture], own, annotations[photo.doc], revises=photo.doc)
        else:
            yield Coded(record, fingerprints[photo.picture], own, photo.doc)


def _at_new_path(photo: StoredPhoto, task: Task) -> PhotoRecord:
    path = task.file.path
    return replace(photo.record, path=path, root=task.root, names=name_words(path, task.root), signature=task.signature)


def _says_the_same(model: Annotator, old: PhotoRecord, new: PhotoRecord) -> bool:
    if old.names == new.names or not isinstance(model, Model):
        return old.names == new.names
    before, after = model.read(text_of(old)), model.read(text_of(new))
    if before is None or after is None:
        return before is after
    return all(map(np.array_equal, vars(before).values(), vars(after).values()))
