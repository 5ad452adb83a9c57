"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

LibraryOption = Annotated[
    str | None,
    typer.Option(
        "--library",
        envvar="FWT_SEARCH_LIBRARY",
        metavar="DIR",
        help="The library's folder. By default, one in your data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutOption = Annotated[
    str | None, typer.Option("--out", metavar="FILE", help="Write a .csv, .jsonl or .parquet file instead of printing.")
]


def library_path(option: str | None) -> Path:
    if option:
        return Path(option)
    from platformdirs import user_data_path

    return user_data_path("fwt-search", appauthor=False) / "library"
