"""Embedded photo search with real exclusion. Each name is imported on first use, so this module loads at once."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fwt_index.errors import (
        FwtSearchError,
        LibraryBusyError,
        LibraryClosedError,
        LibraryError,
        QueryError,
        ReadOnlyError,
    )
    from fwt_index.query.facets import Facets
    from fwt_index.query.results import Hit, Reason
    from fwt_index.query.tree import Filter, Like, Query, Term
    from fwt_search.errors import (
        ArgumentTypeError,
        CancelledError,
        ClusterError,
        InputError,
        ModelError,
        UnknownPhotoError,
        UnreadablePhotoError,
    )
    from fwt_search.evaluation.run import evaluate
    from fwt_search.extensions.duckdb_tables import DuckDBWords
    from fwt_search.extensions.tagger import Tagger
    from fwt_search.extensions.whoosh_field import WordsField, exact_exclusions
    from fwt_search.library import Library
    from fwt_search.model_calls import annotate, export, topics
    from fwt_search.models.conversion import convert
    from fwt_search.models.interface import Contributions, Location
    from fwt_search.models.loading import load_model
    from fwt_search.new_photo import NewPhoto
    from fwt_search.progress import Step
    from fwt_search.reports import (
        AddReport,
        CheckReport,
        Copy,
        IndexReport,
        LearnedWord,
        PhotoInfo,
        Rejected,
        Rows,
        Status,
        TaughtWord,
        TeachReport,
        Topic,
    )
    from fwt_search.results import Results
    from fwt_search.training.run import train
    from fwt_search.xmp.writing import XmpReport

_MODULES = {
    "fwt_search.evaluation.run": ("evaluate",),
    "fwt_search.model_calls": ("annotate", "export", "topics"),
    "fwt_search.models.conversion": ("convert",),
    "fwt_search.models.loading": ("load_model",),
    "fwt_search.training.run": ("train",),
    "fwt_search.xmp.writing": ("XmpReport",),
    "fwt_search.extensions.duckdb_tables": ("DuckDBWords",),
    "fwt_search.extensions.tagger": ("Tagger",),
    "fwt_search.extensions.whoosh_field": ("WordsField", "exact_exclusions"),
    "fwt_search.models.interface": ("Contributions", "Location"),
    "fwt_search.results": ("Results",),
    "fwt_search.new_photo": ("NewPhoto",),
    "fwt_index.query.facets": ("Facets",),
    "fwt_index.errors": (
        "LibraryClosedError",
        "ReadOnlyError",
        "FwtSearchError",
        "LibraryBusyError",
        "LibraryError",
        "QueryError",
    ),
    "fwt_index.query.results": ("Hit", "Reason"),
    "fwt_index.query.tree": ("Filter", "Like", "Query", "Term"),
    "fwt_search.errors": (
        "ArgumentTypeError",
        "CancelledError",
        "ClusterError",
        "UnreadablePhotoError",
        "InputError",
        "ModelError",
        "UnknownPhotoError",
    ),
    "fwt_search.library": ("Library",),
    "fwt_search.progress": ("Step",),
    "fwt_search.reports": (
        "AddReport",
        "CheckReport",
        "Copy",
        "LearnedWord",
        "TaughtWord",
        "TeachReport",
        "Topic",
        "Rejected",
        "Rows",
        "IndexReport",
        "PhotoInfo",
        "Status",
    ),
}

__all__ = [
    "AddReport",
    "ArgumentTypeError",
    "CancelledError",
    "CheckReport",
    "ClusterError",
    "Contributions",
    "Copy",
    "DuckDBWords",
    "Facets",
    "Filter",
    "FwtSearchError",
    "Hit",
    "IndexReport",
    "InputError",
    "LearnedWord",
    "Library",
    "LibraryBusyError",
    "LibraryClosedError",
    "LibraryError",
    "Like",
    "Location",
    "ModelError",
    "NewPhoto",
    "PhotoInfo",
    "Query",
    "QueryError",
    "ReadOnlyError",
    "Reason",
    "Rejected",
    "Results",
    "Rows",
    "Status",
    "Step",
    "Tagger",
    "TaughtWord",
    "TeachReport",
    "Term",
    "Topic",
    "UnknownPhotoError",
    "UnreadablePhotoError",
    "WordsField",
    "XmpReport",
    "annotate",
    "convert",
    "evaluate",
    "exact_exclusions",
    "export",
    "load_model",
    "topics",
    "train",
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
