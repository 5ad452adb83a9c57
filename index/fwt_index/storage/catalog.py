"""The DuckDB file, attached only for the length of one read or one commit."""

import errno
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from fwt_index.errors import LibraryError
from fwt_index.storage.locks import Locks
from fwt_index.storage.sql import Sql, quote

# Small blocks make it cheap to read scattered rows, and these are the smallest in which DuckDB packs the bits of an
# INTEGER. The version keeps the file open to older DuckDBs.
_FILE_OPTIONS = "BLOCK_SIZE 32768, STORAGE_VERSION 'v1.4.0'"
_FULL = re.compile("No space left on device|not enough space on the disk|Dis[kc] quota exceeded")
_DAMAGE = re.compile("Corrupt database|not a valid DuckDB|Could not read (all|enough) bytes|database does not exist")


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB reports Ctrl-C as a RuntimeError, not always with its cause."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Turn what the disk and DuckDB raise into one line that says what to do."""
    try:
        with interruptible():
            yield
    except (OSError, duckdb.Error) as error:
        cause = str(error).splitlines()[0]
        if isinstance(error, duckdb.Error) and _DAMAGE.search(cause):  # A bad block has no class of its own.
            cause = "its catalog is lost or damaged: restore the folder from a backup, or delete it and index again"
        elif not isinstance(error, OSError | duckdb.OperationalError | duckdb.FatalException):
            raise
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or _FULL.search(cause):
            raise LibraryError(f"the disk that holds {folder} is full: free some space and try again") from error
        raise LibraryError(f"cannot use the library {folder}: {cause}") from error


class Catalog:
    def __init__(self, path: Path, locks: Locks) -> None:
        self._path = path
        self._locks = locks
        self._shared: duckdb.DuckDBPyConnection | None = None
        self._readers = 0
        self._mutex = threading.Lock()

    def create(self) -> None:
        """The caller holds the write lock, and nobody reads the library yet."""
        self._path.unlink(missing_ok=True)
        Path(f"{self._path}.wal").unlink(missing_ok=True)
        with self._connect() as connection:
            connection.execute(f"ATTACH {quote(str(self._path))} AS library ({_FILE_OPTIONS}); USE library")
            connection.execute(f"BEGIN; {Path(__file__).with_name('schema.sql').read_text('utf-8')} COMMIT")

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        """Nothing is committed meanwhile, so keep it short."""
        with self._locks.catalog(exclusive=False), self._attached() as cursor:
            cursor.execute("USE library")
            yield Sql(cursor)

    @contextmanager
    def attached_apart(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """As `reading`, in an instance whose settings nobody shares, and which never spills to disk."""
        with self._connect() as connection, self._locks.catalog(exclusive=False):
            try:
                connection.execute("SET temp_directory = ''; SET memory_limit = '2GB'")
                connection.execute(f"ATTACH {quote(str(self._path))} AS library (READ_ONLY)")
                yield connection
            finally:
                connection.close()

    @contextmanager
    def transaction(self) -> Iterator[Sql]:
        # A connection of its own, because a failed write leaves a DuckDB instance unusable.
        with self._connect() as connection, self._locks.catalog(exclusive=True):
            try:
                self._path.stat()  # ATTACH would create an empty catalog.
                connection.execute(f"ATTACH {quote(str(self._path))} AS library; USE library; BEGIN")
                yield Sql(connection)
                connection.execute("UPDATE state SET version = uuid(); COMMIT; CHECKPOINT library")
            finally:
                connection.close()

    def close(self) -> None:
        with self._mutex:
            if self._shared is not None and not self._readers:
                self._shared.close()
                self._shared = None

    @contextmanager
    def _attached(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Threads that read at the same time share one attachment."""
        with self._mutex:
            shared = self._shared = self._shared or self._connect()
            if not self._readers:
                shared.execute(f"ATTACH {quote(str(self._path))} AS library (READ_ONLY)")
            self._readers += 1
            cursor = shared.cursor()
        try:
            with cursor:
                yield cursor
        finally:
            with self._mutex:
                self._readers -= 1
                if not self._readers:
                    shared.execute("DETACH library")

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": "512MB",
                "temp_directory": str(self._path.with_name("scratch")),
            }
        )
        connection.execute("SET enable_progress_bar = false")
        return connection
