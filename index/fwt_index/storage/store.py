"""A library's storage as a whole."""

import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from duckdb import DuckDBPyConnection

from fwt_index.errors import DamagedTextIndexError, LibraryClosedError, LibraryError, ReadOnlyError
from fwt_index.storage.cache import Cache
from fwt_index.storage.catalog import Catalog, interruptible, storage_errors
from fwt_index.storage.layout import Layout
from fwt_index.storage.locks import Locks
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import Sql
from fwt_index.storage.state import State
from fwt_index.text.segments import OpenSegments

if TYPE_CHECKING:
    from fwt_index.storage.writer import Writer

T = TypeVar("T")

_CROSS_COMMIT_BYTES = 256 << 20
_LEAST_CACHE = 160 << 20
_CACHE_PER_DOC = 400
"""Bytes, which hold 60 terms or more."""


class _Commit(NamedTuple):
    """A commit, and what has been worked out from it."""

    state: State
    cache: Cache
    mark: Hashable


class Store:
    """Any number of threads and processes may read and write one library. Each read sees the latest commit."""

    def __init__(self, folder: Path, *, create: bool = True, read_only: bool = False) -> None:
        # DuckDB takes `?` for the start of a URL's query and `\` for a separator, and would open other files.
        if misread := {"?", "\\"} & (set(str(folder).removeprefix(folder.drive)) - {os.sep}):
            raise LibraryError(f"a library's path cannot hold {min(misread)}: choose another than {folder}")
        self.layout = Layout(folder)
        self.locks = Locks(self.layout.locks)
        self.catalog = Catalog(self.layout.catalog, self.locks)
        self.cross_commit_cache = Cache(_CROSS_COMMIT_BYTES)
        """Scores from the codes, and blocks of docs. A doc never changes, so they hold from commit to commit."""
        self._read_only = read_only
        self._closed = False
        self._opened = OpenSegments(self.layout.text)
        self._latest: _Commit | None = None
        self._mutex = threading.Lock()
        with storage_errors(folder):
            if not self.layout.exists():
                if read_only or not create:
                    raise LibraryError(f"there is no library at {folder}: create one with `fwt-search index FOLDER`")
                self._create()

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Writers wait until the block ends, so it must not write, nest or do slow work."""
        self._check_open()
        with storage_errors(self.layout.folder), self.catalog.reading() as sql:
            state, cache, _ = self._current(sql)
            yield Snapshot(sql, state, self.layout, cache, self.cross_commit_cache, self._opened)

    @contextmanager
    def isolated_connection(self) -> Iterator[DuckDBPyConnection]:
        """A connection of the caller's own, with the catalog attached read-only as `library`. Writers wait."""
        self._check_open()
        with interruptible(), ExitStack() as stack:
            with storage_errors(self.layout.folder):
                connection = stack.enter_context(self.catalog.isolated_connection())
            yield connection

    def read(self, use: Callable[[Snapshot], T]) -> T:
        """As `reading`, but rebuilds the text index and starts again if it turns out to be damaged."""
        try:
            with self.reading() as snapshot:
                return use(snapshot)
        except DamagedTextIndexError as error:
            if self._read_only:
                raise
            with self.writing() as writer:
                writer.text.repair(suspect=error.segment)
        with self.reading() as snapshot:
            return use(snapshot)

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """Other writers queue until the block ends. Each method of the writer is one commit."""
        from fwt_index.storage.writer import Writer

        self.check_writable()
        with storage_errors(self.layout.folder), self.locks.writing():
            yield Writer(self)

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """The sole right to change which files are in the library. Raises if it is taken."""
        self.check_writable()
        with storage_errors(self.layout.folder), self.locks.indexing():
            yield

    def close(self) -> None:
        self._closed = True
        self._latest = None
        self.cross_commit_cache = Cache()
        self._opened.close()
        self.catalog.close()

    def _current(self, sql: Sql) -> _Commit:
        mark = self.catalog.mark()
        if mark and (latest := self._latest) and latest.mark == mark:
            return latest
        state = State.read(sql)
        with self._mutex:
            if (latest := self._latest) and latest.state == state:
                cache = latest.cache
            else:
                cache = Cache(max(_LEAST_CACHE, _CACHE_PER_DOC * state.next_doc))
                if latest and not state.follows(latest.state):
                    self.cross_commit_cache = Cache(_CROSS_COMMIT_BYTES)
            latest = self._latest = _Commit(state, cache, mark)
            return latest

    def _create(self) -> None:
        if any("\ud800" <= character <= "\udfff" for character in str(self.layout.folder)):
            raise LibraryError(f"the library's own path must be valid UTF-8: {self.layout.folder}")
        self.layout.make_folder()
        with self.locks.writing():
            if not self.layout.exists():
                self.catalog.create()
                self.layout.mark_complete()

    def _check_open(self) -> None:
        if self._closed:
            raise LibraryClosedError(f"the library {self.layout.folder} has been closed")

    def check_writable(self) -> None:
        self._check_open()
        if self._read_only:
            raise ReadOnlyError(f"the library {self.layout.folder} was opened read-only")
