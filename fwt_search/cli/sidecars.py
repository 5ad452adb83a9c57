"""The command that gives the annotations back."""

from typing import Annotated

import typer

import fwt_search
from fwt_search.cli.options import JsonOption, LibraryOption, library_path
from fwt_search.cli.terminal import counted, printable, progress_display, tell, write_json, write_lines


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
    with (
        progress_display() as progress,
        fwt_search.Library(library_path(library), create=False, read_only=True, progress=progress) as opened,
    ):
        report = opened.write_xmp(query, threshold=threshold, dry_run=dry_run)
    if as_json:
        write_json([vars(report)])
    else:
        listed = [*(f"create {x}" for x in report.created), *(f"update {x}" for x in report.updated)] if dry_run else []
        create, update = ("Would create", "update") if dry_run else ("Created", "updated")
        counts = f"{create} {counted(len(report.created), 'sidecar')} and {update} {len(report.updated):,}"
        write_lines([*map(printable, listed), f"{counts}; {report.unchanged:,} needed no change."])
    for path, why in report.failed.items():
        tell(f"fwt-search: left {path} as it is: {why}")
    if report.failed:
        raise typer.Exit(2)
