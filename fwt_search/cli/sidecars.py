"""The command that gives the annotations back."""

from typing import Any

import click

from fwt_search.base.text import counted, printable
from fwt_search.cli.options import PATH, open_library, shared_options
from fwt_search.cli.terminal import tell, write_result


@click.command()
@click.option("--query", metavar="QUERY", help="Only for the photos that this search finds.")
@click.option("--threshold", metavar="P", default=0.8, help="The least probability of a word that is written.")
@click.option("--own-words", is_flag=True, help="Only words that are among your keywords, thesaurus or taught words.")
@click.option("--vocabulary", metavar="FILE", type=PATH, help="Only the keywords in this file, one on each line.")
@click.option("--dry-run", is_flag=True, help="List the sidecars with their words, and write nothing.")
@shared_options
def write_xmp(query: str | None, dry_run: bool, library: str | None, as_json: bool, **choice: Any) -> None:
    """Put the photos' words in XMP sidecars, for digiKam, darktable and Immich."""
    with open_library(library) as opened:
        report = opened.write_xmp(query, dry_run=dry_run, **choice)
    changes = [*(("create", x) for x in report.created), *(("update", x) for x in report.updated)] if dry_run else []
    listed = [f"{verb} {path}: {', '.join(report.words[path]) or '(no words)'}" for verb, path in changes]
    create, update = ("Would create", "update") if dry_run else ("Created", "updated")
    counts = f"{create} {counted(len(report.created), 'sidecar')} and {update} {len(report.updated):,}"
    write_result(as_json, report, *map(printable, listed), f"{counts}; {report.unchanged:,} needed no change.")
    for path, why in report.failed.items():
        tell(f"fwt-search: left {path} as it is: {why}")
    if report.failed:
        raise click.exceptions.Exit(2)
