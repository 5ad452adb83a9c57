"""Errors of storage and queries. Each message is one line that names the cause."""


class FwtSearchError(Exception):
    """The base of every error that a user or a calling program can put right."""


class QueryError(FwtSearchError, ValueError):
    """A query that cannot be read."""


class LibraryError(FwtSearchError):
    """A library that cannot be opened, read or written."""


class LibraryBusyError(LibraryError):
    """A library that another process or thread is indexing."""


class LibraryClosedError(LibraryError):
    """A library that is used after `close`."""


class ReadOnlyError(LibraryError):
    """A change to a library that was opened with `read_only`."""


class DamagedTextIndexError(LibraryError):
    """A part of the Whoosh index that is missing or unreadable. It can be rebuilt from the catalog."""

    def __init__(self, segment: str) -> None:
        super().__init__(f"the text index is damaged ({segment}): run `fwt-search index` to rebuild it")
        self.segment = segment
