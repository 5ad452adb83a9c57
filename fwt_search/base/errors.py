"""Errors of photos, models and input files. Each message is one line that names the cause."""

from fwt_index.errors import FwtSearchError as FwtSearchError
from fwt_index.errors import LibraryBusyError as LibraryBusyError
from fwt_index.errors import LibraryClosedError as LibraryClosedError
from fwt_index.errors import LibraryError as LibraryError
from fwt_index.errors import QueryError as QueryError
from fwt_index.errors import ReadOnlyError as ReadOnlyError


class ModelError(FwtSearchError):
    """A model that cannot be fetched, read or used."""


class ClusterError(FwtSearchError):
    """A Dask cluster that cannot be reached or cannot do the work. What had been done is kept."""


class InputError(FwtSearchError, ValueError):
    """An argument or an input file that cannot be used."""


class ArgumentTypeError(InputError, TypeError):
    """An argument of the wrong type."""


class CancelledError(FwtSearchError):
    """Work that was stopped through its `cancel` event. What had been done is kept."""


class UnknownPhotoError(InputError, LookupError):
    """A photo that is not in the library."""


class UnusableLikeError(UnknownPhotoError, QueryError):
    """A `like:` that names no photo that can be used. To a program that passes a query on, it is the query's fault."""


class UnreadablePhotoError(FwtSearchError):
    """A photo that cannot be decoded.

    `retry` is true when the fault may pass though the file stays the same: a read error or a missing decoder.
    """

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


class NoPictureError(UnreadablePhotoError):
    """A file that is counted among those of other kinds: sound without pictures, or a video without its extra."""
