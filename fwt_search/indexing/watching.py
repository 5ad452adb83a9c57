"""Keeping a library up to date: the system's events say where to look, and a slow scan finds what they miss."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from numbers import Real
from threading import Event

from watchfiles import Change, watch
from watchfiles._rust_notify import WatchfilesRustInternalError

from fwt_index.storage import Store
from fwt_search.base.arguments import require
from fwt_search.base.errors import CancelledError, InputError
from fwt_search.base.paths import enclosing, is_within
from fwt_search.base.progress import WATCHING
from fwt_search.base.reports import IndexReport
from fwt_search.indexing.idle_refining import IdleRefiner
from fwt_search.indexing.jobs import Task
from fwt_search.indexing.run import Request, run_indexing
from fwt_search.models.library_model import LibraryModel
from fwt_search.photos import kinds
from fwt_search.photos.problems import reason

QUIET_SECONDS = 1.5
"""A file counts as whole once it has not changed for this long."""
_TICK_MS = 200
_ROOT_SECONDS = 1.0
"""Between looks at whether the roots are still the same."""
_STEADY_SECONDS = 60

Events = set[tuple[Change, str]]
Roots = dict[str, tuple[int, int] | None]
"""Each root's device and inode, which a mount changes too. None while it is away."""


class _EventsError(Exception):
    """The system gives no more events, or has lost one."""


@dataclass(frozen=True)
class Settings:
    rescan_minutes: float
    refine: bool
    on_report: Callable[[IndexReport], object] | None
    warn: Callable[[str], object] | None
    cancel: Event

    def __post_init__(self) -> None:
        require(self.on_report, Callable | None, "on_report is a function")
        require(self.warn, Callable | None, "warn is a function")
        require(self.rescan_minutes, Real, "rescan_minutes is a number")
        if not self.rescan_minutes > 0:
            raise InputError(f"the minutes between scans must be more than 0, not {self.rescan_minutes}")

    @property
    def rescan_seconds(self) -> float:
        return 60 * self.rescan_minutes


class Watcher:
    """It holds the indexing lock only while it works, so that others get their turn."""

    def __init__(self, store: Store, models: LibraryModel, request: Request, settings: Settings) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._request = replace(request, postpone=self._postpone)
        self._pending: dict[str, float] = {}
        """When each path was last seen to change."""
        self._offline: list[str] | None = None
        self._refiner = IdleRefiner(store, models)

    def run(self) -> None:
        """Until it is cancelled."""
        with self._store.watching(), closing(self._refiner), suppress(CancelledError):
            if self._request.folders:
                self._index(self._request)
                self._request = replace(self._request, folders=())
            pause, told = 0.0, None
            while True:
                started = time.monotonic()
                try:
                    self._follow()
                except _EventsError as error:
                    if self._settings.warn and told != (told := str(error)):
                        self._settings.warn(f"Changes cannot be followed for now, so it scans for them: {error}")
                    self._scan()
                    failed_soon = time.monotonic() < started + _STEADY_SECONDS + pause
                    pause = min(2 * pause + 1, self._settings.rescan_seconds) if failed_soon else 0
                    self._settings.cancel.wait(pause)

    def _follow(self) -> None:
        """Until a scan is due, or a root has come or gone. Either also calls for new watches."""
        roots = self._roots()
        with closing(_events([root for root, identity in roots.items() if identity])) as ticks:
            first = next(ticks)  # The watches are set before the scan, so that nothing falls between the two.
            self._scan()
            self._note(first, roots)
            scanned = looked = time.monotonic()
            for events in ticks:
                if self._settings.cancel.is_set():
                    raise CancelledError
                # A root that is made anew can get its old inode, but not its old watch.
                is_replaced = any(path in roots and change != Change.modified for change, path in events)
                if is_replaced or (now := time.monotonic()) > scanned + self._settings.rescan_seconds:
                    return
                if now > looked + _ROOT_SECONDS:
                    if self._roots() != roots:
                        return
                    looked = now
                self._note(events, roots)
                if self._pending:
                    self._refiner.make_way()
                elif self._settings.refine:
                    self._refiner.go_on()
                if due := [path for path, changed in self._pending.items() if now > changed + QUIET_SECONDS]:
                    for path in due:
                        del self._pending[path]
                    self._index(replace(self._request, changed=due))

    def _scan(self) -> None:
        self._pending.clear()
        self._index(self._request)
        self._models.current().prepare()  # Or the first new photo would wait for it.
        self._request.progress(WATCHING)

    def _index(self, request: Request) -> None:
        self._refiner.make_way()
        report = run_indexing(self._store, self._models, request)
        request.progress(WATCHING)
        # A scan would list again each time the files that are tried again each time.
        skipped = report.skipped if request.changed else 0
        offline = (self._offline or []) if request.changed and not report.offline else report.offline
        has_news = any(
            (report.added, report.changed, report.moved, report.removed, report.reannotated, report.read, skipped)
        )
        if has_news or offline != self._offline:
            self._refiner.has_work = True
            if self._settings.on_report:
                self._settings.on_report(report)
        self._offline = offline

    def _note(self, events: Events, roots: Roots) -> None:
        now, library = time.monotonic(), str(self._store.layout.folder)
        for change, path in events:
            if path in self._pending or (not is_within(path, library) and _may_matter(change, path, roots)):
                self._pending[path] = now

    def _postpone(self, task: Task) -> bool:
        """A run also meets files that no event has named yet, or whose events say nothing of their growth."""
        try:
            status = os.stat(task.file.path)
        except OSError:
            return False
        is_young = any(abs(time.time() - moment) < QUIET_SECONDS for moment in (status.st_mtime, status.st_ctime))
        if is_growing := is_young or status.st_size != task.file.size:
            self._pending[task.file.path] = time.monotonic()
        return is_growing

    def _roots(self) -> Roots:
        roots = self._store.read(lambda snapshot: snapshot.cached("roots", snapshot.files.roots))
        return {root.path: _identity(root.path) for root in roots}


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _may_matter(change: Change, path: str, roots: Roots) -> bool:
    """False for what no walk would find, such as a log that is written all day."""
    root = next(reversed(enclosing(path, roots)), path)
    if f"{os.sep}." in path[len(root.rstrip(os.sep)) :]:
        return False
    if os.path.isdir(path):
        return change != Change.modified  # On some systems a folder is modified whenever a file in it is.
    return kinds.split_extension(os.path.basename(path))[1] in kinds.READ or change == Change.deleted


def _events(roots: list[str]) -> Generator[Events, None, None]:
    """A set, mostly empty, a few times a second."""
    outermost = [root for root in roots if enclosing(root, roots) == [root]]
    try:
        yield from watch(
            *outermost,
            watch_filter=None,
            debounce=_TICK_MS,
            step=_TICK_MS // 2,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            force_polling=False,  # It would walk every root several times a second.
            ignore_permission_denied=True,
        )
    except (OSError, UnicodeError, WatchfilesRustInternalError) as error:
        raise _EventsError(reason(error)) from error
