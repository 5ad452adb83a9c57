"""The command that takes a closer look."""

import click

from fwt_search.base.text import counted
from fwt_search.cli.options import KeepsDashes, open_library, query_text, shared_options, threads_option
from fwt_search.cli.terminal import resumable, tell, write_result


@click.command(cls=KeepsDashes)
@click.argument("query", nargs=-1, metavar="[QUERY]...", help="Only the photos that may match it. By default, all.")
@click.option("--minutes", metavar="N", type=click.FloatRange(0), help="Stop after so long. Run it again to go on.")
@threads_option
@shared_options
def refine(
    query: tuple[str, ...], minutes: float | None, threads: int | None, library: str | None, as_json: bool
) -> None:
    """Look at indexed photos more closely, newest first, so that small things are found."""
    text = query_text(query)
    with resumable(), open_library(library, threads=threads) as opened:
        report = opened.refine(text or None, minutes=minutes)
    if report.unreadable:
        photos = counted(report.unreadable, "photo")
        tell(f"Could not read {photos}. Connect their drive, or run `fwt-search index` if they have moved or changed.")
    rest = f"{report.left:,} left to refine" if report.left else "None is left to refine"
    rest += " for this query" * bool(text)
    write_result(as_json, report, f"Refined {counted(report.refined, 'photo')}. {rest}.")
