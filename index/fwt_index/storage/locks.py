"""File locks, which hold between threads as between processes, and end with the process."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import portalocker
from portalocker import LockFlags

from fwt_index.errors import LibraryBusyError, LibraryError

if sys.platform == "win32":
    # The default there tries an exclusive lock once a second, and gives up after ten.
    _locker = portalocker.portalocker.Win32Locker()
else:
    _locker = portalocker


class Locks:
    """Take them in this order: `migrating`, `indexing`, `writing`, `catalog`. None may be taken twice by one thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def migrating(self) -> AbstractContextManager[None]:
        """Held while the library is upgraded. Others that open it queue."""
        return self._held("migrating", LockFlags.EXCLUSIVE)

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Held for a whole run over the folders. A second taker is refused."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._held("indexing", LockFlags.EXCLUSIVE | LockFlags.NON_BLOCKING))
            except portalocker.AlreadyLocked:
                message = f"{self._folder.parent} is already being indexed: try again when that run has ended"
                raise LibraryBusyError(message) from None
            yield

    def writing(self) -> AbstractContextManager[None]:
        """Held while one commit is prepared and made. Other writers queue, and readers go on."""
        return self._held("writing", LockFlags.EXCLUSIVE)

    @contextmanager
    def catalog(self, *, exclusive: bool) -> Iterator[None]:
        """Held while the DuckDB file is open, which allows one writer or any readers."""
        with ExitStack() as stack:
            # A writer waits inside the turnstile, so that a stream of new readers cannot starve it.
            with self._held("turnstile", LockFlags.EXCLUSIVE):
                stack.enter_context(self._held("catalog", LockFlags.EXCLUSIVE if exclusive else LockFlags.SHARED))
            yield

    @contextmanager
    def _held(self, name: str, flags: LockFlags) -> Iterator[None]:
        path = self._folder / name
        if not path.exists():
            self._folder.mkdir(exist_ok=True)
            path.touch()
        # NFS locks only a file that is open for writing, but the library may be read-only.
        # Windows needs no such right, and its `access` ignores ACLs.
        with path.open("ab+" if sys.platform != "win32" and os.access(path, os.W_OK) else "rb") as file:
            try:
                _locker.lock(file, flags)
            except portalocker.AlreadyLocked:
                raise
            except portalocker.LockException as error:
                raise LibraryError(f"cannot lock {path} ({error}): keep the library on a local disk") from error
            try:
                yield
            finally:
                _locker.unlock(file)
