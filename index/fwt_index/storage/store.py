"""A library's storage as a whole."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fwt_index.errors import DamagedTextIndexError, LibraryError, ReadOnlyError
from fwt_index.storage.catalog import storage_errors
from fwt_index.storage.database import Database
from fwt_index.storage.locks import OnWait
from fwt_index.storage.migrations import all_names, migrate
from fwt_index.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from fwt_index.storage.writer import Writer

T = TypeVar("T")


class Store(Database):
    """Any number of threads and processes may read and write one library. Each read sees the latest commit."""

    def __init__(
        self,
        folder: Path,
        *,
        create: bool = True,
        read_only: bool = False,
        on_upgrade: Callable[[], None] = lambda: None,
        on_wait: OnWait | None = None,
    ) -> None:
        super().__init__(folder, on_wait)
        self._read_only = read_only
        with storage_errors(folder):
            if not self.layout.exists():
                if read_only or not create:
                    raise LibraryError(f"there is no library at {folder}: create one with `fwt-search index FOLDER`")
                self._create()
            if not self.layout.is_up_to_date(all_names()):
                self._upgrade(on_upgrade)

    def read(self, use: Callable[[Snapshot], T]) -> T:
        """As `reading`, but rebuilds the text index and starts again if it turns out to be damaged."""
        try:
            with self.reading() as snapshot:
                return use(snapshot)
        except DamagedTextIndexError as error:
            self.repair_text(error)
        with self.reading() as snapshot:
            return use(snapshot)

    def repair_text(self, error: DamagedTextIndexError) -> None:
        """Raises the error if the library is read-only."""
        if self._read_only:
            raise error
        with self.writing() as writer:
            writer.text.repair(suspect=error.segment)

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """Other writers queue until the block ends. Each method of the writer is one commit."""
        from fwt_index.storage.writer import Writer  # A search never needs it.

        self.check_writable()
        with storage_errors(self.layout.folder), self.locks.writing():
            yield Writer(self)

    @contextmanager
    def indexing(self, on_wait: OnWait | None = None) -> Iterator[None]:
        """The sole right to change which files are in the library. Raises if it is taken, unless a watcher runs."""
        self.check_writable()
        with storage_errors(self.layout.folder), self.locks.indexing(on_wait):
            yield

    @contextmanager
    def watching(self) -> Iterator[None]:
        """The sole right to watch the roots. Raises if it is taken."""
        self.check_writable()
        with ExitStack() as stack:
            with storage_errors(self.layout.folder):
                stack.enter_context(self.locks.watching())
            yield

    def check_writable(self) -> None:
        self._check_open()
        if self._read_only:
            raise ReadOnlyError(f"the library {self.layout.folder} was opened read-only")

    def _create(self) -> None:
        if any("\ud800" <= character <= "\udfff" for character in str(self.layout.folder)):
            raise LibraryError(f"the library's own path must be valid UTF-8: {self.layout.folder}")
        self.layout.make_folder()
        with self.locks.writing():
            if not self.layout.exists():
                self.layout.make_private()
                self.catalog.create(all_names())
                self.layout.write_marker(all_names())

    def _upgrade(self, on_upgrade: Callable[[], None]) -> None:
        folder = self.layout.folder
        if not (is_writable := os.access(folder, os.W_OK)) or self._read_only:
            how = "" if is_writable else " as its owner, or on a copy if its disk is read-only"
            command = f"fwt-search status --library {shlex.quote(str(folder))}"
            raise ReadOnlyError(f"this library needs an upgrade, but is read-only here: run `{command}` once{how}")
        on_upgrade()
        with self.locks.migrating():
            if not self.layout.is_up_to_date(all_names()):  # Another process may have been first.
                with self.indexing(), self.writing() as writer:
                    migrate(self.catalog, self.layout)
                    writer.text.repair()
                    self.layout.write_marker(all_names())
