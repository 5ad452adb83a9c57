"""How far a run of the indexer is, in a file that other processes can read."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from fwt_index.storage import Store
from fwt_search.base.progress import Progress, Step

_SECONDS = 0.5
_FIRST_STEP = Step("Preparing the model", 0, None)


@contextmanager
def published(store: Store, progress: Progress) -> Iterator[Progress]:
    """A callback that also writes the step down. Only the holder of the indexing lock may ask for it."""
    file, process, written = _file(store), psutil.Process(), 0.0

    def write(step: Step) -> None:
        nonlocal written
        written, draft = time.monotonic(), file.with_suffix(".new")
        with suppress(OSError):  # A full disk must not stop the run here.
            draft.write_text(json.dumps([process.pid, process.create_time(), step.stage, step.done, step.total]))
            draft.replace(file)

    def report(step: Step) -> None:
        if time.monotonic() > written + _SECONDS:
            write(step)
        progress(step)

    write(_FIRST_STEP)
    try:
        yield report
    finally:
        with suppress(OSError):
            file.unlink()


def current_step(store: Store) -> Step | None:
    """None unless a run is under way. One that was killed has left its file behind."""
    with suppress(OSError, ValueError, TypeError, psutil.Error):
        pid, started, *step = json.loads(_file(store).read_bytes())
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE and abs(process.create_time() - started) < 2:
            return Step(*step)
    return None


def _file(store: Store) -> Path:
    return store.layout.locks / "progress.json"
