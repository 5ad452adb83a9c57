"""The one way in for photos: jobs run on an executor, and what they make is committed in order."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from fwt_index.forks import in_child
from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store
from fwt_search.base.parallel import chunked
from fwt_search.base.progress import Progress, Step
from fwt_search.indexing import commits
from fwt_search.indexing.executors import Executor
from fwt_search.indexing.jobs import Coded, Job, Outcome
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.survey import CHUNK
from fwt_search.models.interface import Annotator

Settle = Callable[[list[Outcome]], list[AnnotatedPhoto]]
"""Is given the outcomes of one commit, and returns the photos to store."""


def annotated(outcomes: list[Outcome]) -> list[AnnotatedPhoto]:
    return [outcome for outcome in outcomes if isinstance(outcome, AnnotatedPhoto)]


@dataclass(frozen=True, eq=False)
class Pipeline:
    store: Store
    model: Annotator
    executor: Executor
    progress: Progress

    def run(self, stage: Step, jobs: Iterable[Job], settle: Settle = annotated, codes: KnownCodes | None = None) -> int:
        """Commits every few seconds, and what is done if anything raises. Returns how many photos it stored.

        Outcomes are taken in the order of the jobs, which makes a library's ids independent of timing.
        """
        running: deque[Future[Any]] = deque()
        batch: list[Outcome] = []
        done, stored, deadline = 0, 0, time.monotonic() + commits.COMMIT_SECONDS
        self.progress(stage)
        with self.executor.start(jobs, self.model, codes) as futures:
            in_child(self, lambda _: batch.clear())  # A child that exits from `progress` must not commit it too.
            try:
                while True:
                    running.extend(islice(futures, max(self.executor.window() - len(running), 0)))
                    if not running:
                        break
                    is_done = wait([running[0]], timeout=0.5).done  # One slow file must not hold up a commit.
                    for outcome in self.executor.outcomes(running.popleft()) if is_done else ():
                        batch.append(outcome)
                        if codes and isinstance(outcome, AnnotatedPhoto):
                            codes.add(outcome)
                        self.progress(replace(stage, done=(done := done + 1)))
                    if not is_done:
                        self.progress(replace(stage, done=done))
                    if len(batch) >= commits.LARGEST_COMMIT or (batch and time.monotonic() >= deadline):
                        full, batch = batch, []  # Emptied first, so that an interrupted commit is not made twice.
                        stored += self._commit(settle(full), codes)
                        deadline = time.monotonic() + commits.COMMIT_SECONDS
            finally:
                stored += self._commit(settle(batch), codes)
        return stored

    def annotate_again(self, docs: Sequence[int]) -> int:
        """Those that have stored codes, or whose copies have. Returns how many they were."""

        def jobs() -> Iterator[Job]:
            for chunk in chunked(docs, CHUNK):
                with self.store.reading() as snapshot:
                    photos = snapshot.photos.with_docs(chunk)
                    fingerprints = snapshot.pictures.fingerprints(photo.picture for photo in photos)
                    own = snapshot.frames.of(photo.encoding for photo in photos)
                    lent = snapshot.frames.of_pictures(fingerprints[x.picture] for x in photos if x.encoding not in own)
                    texts = snapshot.files.supplied_texts([photo.record.path for photo in photos if photo.record.path])
                for photo in photos:
                    record, fingerprint = photo.record, fingerprints[photo.picture]
                    if record.path in texts:
                        record = replace(record, supplied_text=texts[record.path] or None)
                    if frames := own.get(photo.encoding) or lent.get(fingerprint):
                        yield Coded(record, fingerprint, frames, photo.doc)

        return self.run(Step("Annotating photos again", 0, len(docs)), jobs()) if docs else 0

    def _commit(self, photos: list[AnnotatedPhoto], codes: KnownCodes | None) -> int:
        if photos:
            with self.store.writing() as writer:
                writer.save_photos(photos, self.model.identity)
                commits.after_commit(self.store, writer, self.model)
            if codes:
                codes.committed({photo.fingerprint for photo in photos})
        return len(photos)
