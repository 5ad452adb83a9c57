"""The command that gives the annotations back."""

from typing import Annotated

import typer

from fwt_search.cli.options import JsonOption, LibraryOption, open_library
from fwt_search.cli.terminal import tell, write_result
from fwt_search.output.text import counted, printable


def write_xmp(
    query: Annotated[
        str | None, typer.Option("--query", metavar="QUERY", help="Only for the photos that this search finds.")
    ] = None,
    threshold: Annotated[
        float, typer.Option("--threshold", metavar="P", help="The least probability of a word that is written.")
    ] = 0.5,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the sidecars, and write nothing.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put the photos' words in XMP sidecars, for digiKam, darktable and Immich."""
    with open_library(library, read_only=True) as opened:
        report = opened.write_xmp(query, threshold=threshold, dry_run=dry_run)
    listed = [*(f"create {x}" for x in report.created), *(f"update {x}" for x in report.updated)] if dry_run else []
    create, update = ("Would create", "update") if dry_run else ("Created", "updated")
    counts = f"{create} {counted(len(report.created), 'sidecar')} and {update} {len(report.updated):,}"
    write_result(as_json, vars(report), *map(printable, listed), f"{counts}; {report.unchanged:,} needed no change.")
    for path, why in report.failed.items():
        tell(f"fwt-search: left {path} as it is: {why}")
    if report.failed:
        raise typer.Exit(2)
