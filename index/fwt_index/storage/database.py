"""An open library's files, and what has been worked out from its latest commit."""

import os
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fwt_index.errors import LibraryClosedError, LibraryError
from fwt_index.forks import thread_lock
from fwt_index.storage.cache import Cache
from fwt_index.storage.catalog import Catalog, interruptible, storage_errors
from fwt_index.storage.layout import Layout
from fwt_index.storage.locks import Locks, OnWait
from fwt_index.storage.migrations import all_names
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import Sql
from fwt_index.storage.state import State
from fwt_index.text.segments import OpenSegments

_CROSS_COMMIT_BYTES = 256 << 20
_LEAST_CACHE = 160 << 20
_CACHE_PER_DOC = 400
"""Bytes, which hold 60 terms or more."""


class _Commit(NamedTuple):
    """A commit, and what has been worked out from it."""

    state: State
    cache: Cache
    mark: Hashable


class Database:
    """What the code that reads and writes builds on. `Store` adds creating, upgrading and the locks of writers."""

    def __init__(self, folder: Path, on_wait: OnWait | None = None) -> None:
        # DuckDB takes `?` for the start of a URL's query and `\` for a separator, and would open other files.
        if misread := {"?", "\\"} & (set(str(folder).removeprefix(folder.drive)) - {os.sep}):
            raise LibraryError(f"a library's path cannot hold {min(misread)}: choose another than {folder}")
        self.layout = Layout(folder)
        self.locks = Locks(self.layout.locks, on_wait)
        self.catalog = Catalog(self.layout.catalog, self.locks)
        self.cross_commit_cache = Cache(_CROSS_COMMIT_BYTES)
        """Scores from the codes, and blocks of docs. A doc never changes, so they hold from commit to commit."""
        self._closed = False
        self._opened = OpenSegments(self.layout.text)
        self._latest: _Commit | None = None
        self._mutex = thread_lock()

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
        state = State.read(sql, all_names())
        with self._mutex:
            if (latest := self._latest) and latest.state == state:
                cache = latest.cache
            else:
                cache = Cache(max(_LEAST_CACHE, _CACHE_PER_DOC * state.next_doc))
                if latest and not state.follows(latest.state):
                    self.cross_commit_cache = Cache(_CROSS_COMMIT_BYTES)
            latest = self._latest = _Commit(state, cache, mark)
            return latest

    def _check_open(self) -> None:
        if self._closed:
            raise LibraryClosedError(f"the library {self.layout.folder} has been closed")
