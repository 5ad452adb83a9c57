"""Embedded photo search with real exclusion. Each name is imported on first use, so this module loads at once."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fwt_index.errors import FwtSearchError, LibraryBusyError, LibraryError, QueryError
    from fwt_index.query.results import Hit, Reason, Results
    from fwt_index.query.tree import Filter, Query, Term
    from fwt_search.errors import InputError, ModelError, UnknownPhotoError
    from fwt_search.library import Library
    from fwt_search.progress import Step
    from fwt_search.reports import IndexReport, PhotoInfo, Status

_MODULES = {
    "fwt_index.errors": ("FwtSearchError", "LibraryBusyError", "LibraryError", "QueryError"),
    "fwt_index.query.results": ("Hit", "Reason", "Results"),
    "fwt_index.query.tree": ("Filter", "Query", "Term"),
    "fwt_search.errors": ("InputError", "ModelError", "UnknownPhotoError"),
    "fwt_search.library": ("Library",),
    "fwt_search.progress": ("Step",),
    "fwt_search.reports": ("IndexReport", "PhotoInfo", "Status"),
}

__all__ = [
    "Filter",
    "FwtSearchError",
    "Hit",
    "IndexReport",
    "InputError",
    "Library",
    "LibraryBusyError",
    "LibraryError",
    "ModelError",
    "PhotoInfo",
    "Query",
    "QueryError",
    "Reason",
    "Results",
    "Status",
    "Step",
    "Term",
    "UnknownPhotoError",
]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("fwt-search")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
