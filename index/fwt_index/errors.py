"""Errors of storage and queries. Each message is one line that names the cause."""


class FwtSearchError(Exception):
    """The base of every error that a user or a calling program can put right."""


class QueryError(FwtSearchError, ValueError):
    """A query that cannot be read."""


class LibraryError(FwtSearchError):
    """A library that cannot be opened, read or written."""
