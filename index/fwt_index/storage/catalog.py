"""The DuckDB file, attached only for the length of one read or one commit."""

import errno
import json
import re
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import duckdb

from fwt_index.errors import LibraryError
from fwt_index.forks import abandon, delaying_forks, in_child, thread_lock
from fwt_index.records import record_columns
from fwt_index.storage.locks import Locks
from fwt_index.storage.sql import LazySql, Sql, quote
from fwt_index.storage.state import new_version, record_version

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
        cause = str(error).partition("\n")[0] or type(error).__name__
        if isinstance(error, duckdb.Error) and _DAMAGE.search(cause):  # A bad block has no class of its own.
            cause = "its catalog is lost or damaged: restore the folder from a backup, or delete it and index again"
        elif not isinstance(error, OSError | duckdb.OperationalError | duckdb.FatalException):
            raise
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or _FULL.search(cause):
            raise LibraryError(f"the disk that holds {folder} is full: free some space and try again") from error
        raise LibraryError(f"cannot use the library {folder}: {cause}") from error


class Catalog:
    """Reads and commits share one DuckDB instance, since starting one takes as long as a small commit."""

    def __init__(self, path: Path, locks: Locks) -> None:
        self._path = path
        self._stamp = path.with_suffix(".version")
        self._locks = locks
        self._instance: duckdb.DuckDBPyConnection | None = None
        self._users = 0
        self._mutex = thread_lock()
        in_child(self, Catalog._abandon_instance)

    def create(self, migrations: list[str]) -> None:
        """The caller holds the write lock, and nobody reads the library yet."""
        self._path.unlink(missing_ok=True)
        Path(f"{self._path}.wal").unlink(missing_ok=True)
        with self._changing(_FILE_OPTIONS) as connection:
            schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
            connection.execute(schema.replace("{record}", record_columns()))
            connection.execute("UPDATE state SET migrations = ?::JSON::VARCHAR[]", [json.dumps(migrations)])

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        """Nothing is committed meanwhile, so keep it short. The file is attached only if it is asked something."""
        with self._locks.catalog(exclusive=False), ExitStack() as stack:

            @cache
            def connection() -> duckdb.DuckDBPyConnection:
                assert is_locked, "a read has outlasted its block"
                return stack.enter_context(self._attached("READ_ONLY"))

            is_locked = True
            try:
                yield LazySql(connection)
            finally:
                is_locked = False

    def mark(self) -> Hashable:
        """Inside `reading`, without attaching: the same until the catalog changes. None where it cannot tell."""
        with suppress(OSError):
            # The stamp tells of commits, for which a file's time is too coarse. The rest tells of a restored backup.
            if stamp := self._stamp.read_bytes():
                file = self._path.stat()
                return stamp, file.st_ino, file.st_size, file.st_mtime_ns
        return None

    @contextmanager
    def isolated_connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """As `reading`, in an instance whose settings nobody shares, and which never spills to disk."""
        with delaying_forks(), self._connect() as connection, self._locks.catalog(exclusive=False):
            try:
                connection.execute("SET temp_directory = ''; SET memory_limit = '2GB'")
                connection.execute(f"ATTACH {quote(str(self._path))} AS library (READ_ONLY)")
                yield connection
            finally:
                connection.close()

    @contextmanager
    def transaction(self) -> Iterator[Sql]:
        with self._locks.catalog(exclusive=True):
            self._path.stat()  # ATTACH would create an empty catalog.
            self._stamp.write_text(version := new_version())  # First, so that it never vouches for an old state.
            with self._changing("READ_WRITE") as connection:
                yield (sql := Sql(connection))
                record_version(sql, version)

    @delaying_forks()
    def close(self) -> None:
        with self._mutex:
            if self._instance is not None and not self._users:
                self._instance.close()
                self._instance = None

    def _abandon_instance(self) -> None:
        abandon(self._instance)
        self._instance, self._users = None, 0

    @contextmanager
    def _changing(self, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._attached(options) as connection:
            connection.execute("BEGIN")
            yield connection
            connection.execute("COMMIT; CHECKPOINT library")

    @contextmanager
    def _attached(self, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
        """Threads that read at the same time share one attachment."""
        failed = True
        try:
            with self._mutex:
                self._users += 1
                instance = self._instance = self._instance or self._connect()
                instance.execute(f"ATTACH IF NOT EXISTS {quote(str(self._path))} AS library ({options})")
                cursor = instance.cursor()
            with cursor:
                yield cursor.execute("USE library")
            failed = False
        finally:
            self._leave(failed)

    def _leave(self, failed: bool) -> None:
        with self._mutex:
            self._users -= 1
            if self._users or self._instance is None:
                return
            # It is kept only if all goes well: after a fault it may be unusable, and must not hold on to the file.
            instance, self._instance = self._instance, None
            with ExitStack() as closing:
                closing.enter_context(instance)
                if not failed:
                    self._instance = instance.execute("DETACH library")
                    closing.pop_all()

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
