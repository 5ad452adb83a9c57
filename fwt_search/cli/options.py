"""The options that commands share, and what they name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import fwt_search
from fwt_search.cli.terminal import progress_display

LibraryOption = Annotated[
    str | None,
    typer.Option(
        "--library",
        envvar="FWT_SEARCH_LIBRARY",
        metavar="DIR",
        help="The library's folder. By default, one in your data folder.",
    ),
]
UnusedLibraryOption = Annotated[
    str | None, typer.Option("--library", metavar="DIR", help="Every command takes it, but this one needs no library.")
]
ThreadsOption = Annotated[int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutOption = Annotated[
    str | None, typer.Option("--out", metavar="FILE", help="Write a .csv, .jsonl or .parquet file instead of printing.")
]


def library_path(option: str | None) -> Path:
    if option:
        return Path(option)
    from platformdirs import user_data_path

    return user_data_path("fwt-search", appauthor=False) / "library"


@contextmanager
def open_library(option: str | None, *, create: bool = False, **options: Any) -> "Iterator[fwt_search.Library]":
    """Its progress is shown until the block ends, so results are written after that."""
    with (
        progress_display() as progress,
        fwt_search.Library(library_path(option), create=create, progress=progress, **options) as library,
    ):
        yield library


def photo_named(library: "fwt_search.Library", name: str) -> str | int:
    """A shell has only strings, so digits are an integer id where they are neither a string id nor a path."""
    if re.fullmatch("0|-?[1-9][0-9]{0,999}", name):
        try:
            library.show(name)
        except fwt_search.UnknownPhotoError:
            return int(name)
    return name
