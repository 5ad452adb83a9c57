"""Refining photos while a watcher has nothing new to index."""

import os
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Event

from fwt_index.storage import Store
from fwt_search.base.errors import CancelledError
from fwt_search.base.progress import cancellable
from fwt_search.indexing.refining import refine
from fwt_search.models.library_model import LibraryModel

IDLE_SECONDS = 5.0
_NICENESS = 10


class IdleRefiner:
    """It works on one core, in a thread of its own, since a thread cannot take back the priority that it gives up."""

    def __init__(self, store: Store, models: LibraryModel) -> None:
        self._store, self._models = store, models
        self._pool = ThreadPoolExecutor(1, "fwt-search refine", _lower_priority)
        self._stop = Event()
        self._running: Future[None] | None = None
        self._busy_at = 0.0
        self.has_work = True

    def make_way(self) -> None:
        """What has been done is kept, and it goes on when all is quiet again."""
        self._busy_at = time.monotonic()
        self._stop.set()

    def go_on(self) -> None:
        """Returns at once. Raises if refining has failed."""
        if self._running and self._running.done():
            self._running = self._running.result()
        if self.has_work and not self._running and time.monotonic() > self._busy_at + IDLE_SECONDS:
            self.has_work = False
            self._stop.clear()
            self._running = self._pool.submit(self._refine)

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown()

    def _refine(self) -> None:
        try:
            refine(self._store, self._models.current(), None, float("inf"), 1, cancellable(None, self._stop))
        except CancelledError:
            self.has_work = True


def _lower_priority() -> None:
    if sys.platform == "linux":  # Elsewhere it would hold for the whole process.
        with suppress(OSError):
            os.nice(_NICENESS)
