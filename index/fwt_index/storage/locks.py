"""File locks, which hold between threads as between processes, and end with the process."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from io import FileIO
from pathlib import Path

import portalocker
from portalocker import LockFlags

from fwt_index.errors import LibraryBusyError, LibraryError
from fwt_index.forks import delaying_forks, in_child

if sys.platform == "win32":
    # The default there has no shared locks.
    _locker = portalocker.portalocker.Win32Locker()
else:
    _locker = portalocker

OnWait = Callable[[str, bool], object]
"""It is told each second who is waited for, and whether one of them is stopped. It may raise to end the wait."""

MOMENT = 1.0
"""The seconds that pass before a wait is reported."""
_GLANCE = 0.1
"""The seconds between a queued reader's looks at who is ahead of it."""


class Locks:
    """Take them in this order: `migrating`, `watching`, `indexing`, `writing`, `catalog`. No thread takes one twice."""

    def __init__(self, folder: Path, on_wait: OnWait | None = None) -> None:
        self._folder = folder
        self._on_wait = on_wait
        self._turnstile, self._catalog = folder / "turnstile", folder / "catalog"
        self._was_stuck = False

    def migrating(self) -> AbstractContextManager[None]:
        """Held while the library is upgraded. Others that open it queue."""
        return self._queued("migrating")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Held for as long as the roots are watched. A second taker is refused."""
        with ExitStack() as stack:
            for waited in _tries(None, path := self._folder / "watching"):
                if take_lock(stack, path):
                    break
                if waited > MOMENT:  # Whoever only looks for a watcher holds it for an instant.
                    raise LibraryBusyError(f"{self._folder.parent} is already being watched by {_who(path)[0]}")
            yield

    @contextmanager
    def indexing(self, on_wait: OnWait | None = None) -> Iterator[None]:
        """Held for a whole run over the folders. A second taker is refused, but with a watcher about, all queue."""
        with ExitStack() as stack:
            if not take_lock(stack, path := self._folder / "indexing"):
                if not self._is_watched():
                    who, _ = _who(path)
                    raise LibraryBusyError(
                        f"{self._folder.parent} is already being indexed by {who}: try again when that run has ended"
                    )
                stack.enter_context(file_lock(path, on_wait or self._on_wait))
            yield

    def _is_watched(self) -> bool:
        with ExitStack() as stack:
            return not take_lock(stack, self._folder / "watching", exclusive=False)

    def writing(self) -> AbstractContextManager[None]:
        """Held while one commit is prepared and made. Other writers queue, and readers go on."""
        return self._queued("writing")

    @contextmanager
    def catalog(self, *, exclusive: bool) -> Iterator[None]:
        """Held while the DuckDB file is open, which allows one writer or any readers."""
        with delaying_forks(), ExitStack() as stack:
            # Each waits inside the turnstile, so that neither readers nor writers can starve the others.
            with ExitStack() as turnstile:
                looked = 0.0
                for waited in _tries(self._on_wait, self._turnstile, self._catalog):
                    if take_lock(turnstile, self._turnstile, exclusive):
                        break
                    if not exclusive and (self._was_stuck or waited > looked + _GLANCE):
                        looked = waited
                        if self._may_pass(waited):
                            break
                for _ in _tries(self._on_wait, self._catalog):
                    if take_lock(stack, self._catalog, exclusive):
                        break
            yield

    def _may_pass(self, waited: float) -> bool:
        """Whether the writer in the turnstile would gain nothing from a reader's waiting."""
        from fwt_index.storage.holders import holders_of

        readers = holders_of(self._catalog)
        self._was_stuck = any(holder.is_stopped for holder in readers + holders_of(self._turnstile))
        # If no reader can be seen and the writer still has not moved, whoever is out of sight may be stopped.
        return self._was_stuck or (not readers and waited > MOMENT / 2)

    @contextmanager
    def _queued(self, name: str) -> Iterator[None]:
        with delaying_forks(), file_lock(self._folder / name, self._on_wait, self._turnstile, self._catalog):
            yield


@contextmanager
def file_lock(path: Path, on_wait: OnWait | None, *later: Path) -> Iterator[None]:
    """An exclusive lock. `later` are the locks for which its holder may be waiting in turn."""
    with ExitStack() as stack:
        for _ in _tries(on_wait, path, *later):
            if take_lock(stack, path):
                break
        yield


def _tries(on_wait: OnWait | None, *paths: Path) -> Iterator[float]:
    """The seconds waited so far, before each try. A blocking lock could neither report nor be given up."""
    start, waited, told = time.monotonic(), 0.0, 0.0
    while True:
        yield waited
        time.sleep(min(0.001 + waited / 200, 0.05))
        if (waited := time.monotonic() - start) > told + MOMENT and on_wait:
            told = waited
            on_wait(*_who(*paths))


def _who(path: Path, *later: Path) -> tuple[str, bool]:
    from fwt_index.storage.holders import holders_of

    holders = holders_of(path) + [holder for lock in later for holder in holders_of(lock) if holder.is_stopped]
    names = ", and ".join(map(str, dict.fromkeys(holders)))
    return names or "another process", any(holder.is_stopped for holder in holders)


def take_lock(stack: ExitStack, path: Path, exclusive: bool = True) -> bool:
    """Holds the lock until the stack closes, if it is free now."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.touch()
    # NFS locks only a file that is open for writing, but the library may be read-only.
    # Windows needs no such right, and its `access` ignores ACLs.
    mode = "ab+" if sys.platform != "win32" and os.access(path, os.W_OK) else "rb"
    # A child shares the lock through its copy of the file: unlocked, it would end, and kept, it could outlive us.
    file = in_child(FileIO(path, mode), FileIO.close)
    try:
        _locker.lock(file, (LockFlags.EXCLUSIVE if exclusive else LockFlags.SHARED) | LockFlags.NON_BLOCKING)
    except BaseException as error:
        file.close()
        if isinstance(error, portalocker.AlreadyLocked):
            return False
        if isinstance(error, portalocker.LockException):
            raise LibraryError(f"cannot lock {path} ({error}): keep that folder on a local disk") from error
        raise
    stack.callback(_release, file)
    return True


def _release(file: FileIO) -> None:
    if not file.closed:
        with file:
            _locker.unlock(file)
