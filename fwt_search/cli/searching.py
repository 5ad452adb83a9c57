"""The command `search`."""

import sys
from typing import Literal

import click

import fwt_search
from fwt_search.base.errors import InputError
from fwt_search.base.text import counted, printable
from fwt_search.cli import terminal
from fwt_search.cli.hits import detail_of, hit_lines, summary_lines, write_hits_as_json
from fwt_search.cli.options import PATH, KeepsDashes, open_library, out_option, query_text, shared_options
from fwt_search.cli.terminal import tell

_PAGE = 20
_SHEET = 500


@click.command(cls=KeepsDashes)
@click.argument("query", nargs=-1, required=True, help="Such as: tiger OR lion -river, a red car in summer 2023.")
@click.option("--limit", metavar="N", type=int, help="0 for all. By default 20 on a terminal, all in a pipe.")
@click.option("--offset", metavar="N", default=0, help="Leave out the first N hits.")
@click.option("--threshold", metavar="P", default=0.5, help="The probability from which a word matches.")
@click.option("--exclude-threshold", metavar="P", default=0.5, help="The same for excluded words.")
@click.option(
    "--sort", type=click.Choice(["score", "newest", "oldest", "date"]), default="score", help="date means newest."
)
@click.option("--explain", is_flag=True, help="Show what pixels, topics and text each gave.")
@click.option("--unique", is_flag=True, help="Show only the best of each group of copies.")
@click.option("--paths", is_flag=True, help="Print only paths, as a pipe gets by default.")
@click.option("--null", is_flag=True, help="Print only paths, each ended by NUL, for xargs -0.")
@click.option("--summary", is_flag=True, help="Print one JSON object: the total, the query as read, notes and hits.")
@click.option("--boxes", is_flag=True, help="With --json: where the first included term is.")
@click.option("--html", metavar="FILE", type=PATH, help="Write a contact sheet: 500 hits, or --limit.")
@out_option
@click.option("--copy-to", metavar="DIR", type=PATH, help="Copy the files there, with sidecars. Nothing is replaced.")
@click.option("--link-to", metavar="DIR", type=PATH, help="The same with symbolic links.")
@shared_options
def search(
    query: tuple[str, ...],
    limit: int | None,
    offset: int,
    threshold: float,
    exclude_threshold: float,
    sort: Literal["score", "newest", "oldest", "date"],
    explain: bool,
    unique: bool,
    paths: bool,
    null: bool,
    summary: bool,
    boxes: bool,
    html: str | None,
    out: str | None,
    copy_to: str | None,
    link_to: str | None,
    library: str | None,
    as_json: bool,
) -> None:
    """Find photos by a list of things or by a description. -word excludes."""
    text = query_text(query)
    as_json = as_json or summary
    folder = link_to if copy_to is None else copy_to
    files = {"--out": out, "--html": html, "--copy-to": copy_to, "--link-to": link_to}
    prints_hits = summary or boxes or folder is None  # Or else --json is for the report of what was copied.
    asked = {"--json": as_json and prints_hits, "--paths": paths and not null, "--null": null, **files}
    outputs = [name for name, value in asked.items() if value not in (False, None)]
    if explain and not as_json:
        outputs.append("--explain")
    if len(outputs) > 1:
        raise InputError(f"{outputs[0]} and {outputs[1]} ask for different outputs: leave one out")
    if boxes and not as_json:
        raise InputError("--boxes needs --json")
    on_terminal = all(file is None for file in files.values()) and sys.stdout.isatty()
    if limit is None:
        limit = _SHEET if html is not None else _PAGE if on_terminal else 0
    for_people = "--explain" in outputs or (on_terminal and not outputs)
    with open_library(library) as opened:
        results = opened.search(
            text,
            limit=limit or None,
            offset=offset,
            threshold=threshold,
            exclude_threshold=exclude_threshold,
            sort=sort,
            explain=explain or for_people,
            unique=unique,
        )
        details = [[detail_of(opened, hit, reason, explain) for reason in hit.reasons] for hit in results]
        extras = [
            ({"reasons": of_hit} if of_hit else {}) | ({"box": hit.box} if boxes else {})
            for hit, of_hit in zip(results, details, strict=True)
        ]
        if html is not None:
            from fwt_search.web.contact_sheet import write_contact_sheet

            undrawn = write_contact_sheet(opened, results, html)
        elif out is not None:
            results.export(out, metadata=True)
    if folder is not None:
        _copy_or_link(results, folder, link=copy_to is None, as_json=as_json)
        return
    if html is not None:
        tell(f"Wrote {html}" + f", without the pictures of {counted(undrawn, 'photo')}" * bool(undrawn))
    elif out is not None:
        tell(f"Wrote {out}")
    elif as_json:
        write_hits_as_json(results, extras, summary)
    elif for_people:
        terminal.write_lines(hit_lines(results, details, sort, explain))
    else:
        terminal.write_paths([hit.path for hit in results if hit.path], null=null)
        # An id among the paths could reach `xargs rm`.
        if unlisted := sum(hit.path is None for hit in results):
            tell(f"Left out {counted(unlisted, 'photo')} without a file: --json gives their ids.")
    for line in summary_lines(results):
        tell(line)


def _copy_or_link(results: "fwt_search.Results", folder: str, *, link: bool, as_json: bool) -> None:
    with terminal.progress_display() as progress:
        report = (results.link_to if link else results.copy_to)(folder, progress=progress)
    for line in summary_lines(results):
        tell(line)
    done = f"{'Linked' if link else 'Copied'} {counted(report.photos, 'photo')}"
    if others := len(report.written) - report.photos:
        done += f" and {counted(others, 'companion file')}"
    there = f"; it had {counted(len(report.already_there), 'file')} already" * bool(report.already_there)
    terminal.write_result(as_json, report, f"{done} to {printable(folder)}{there}.")
    if report.without_file:
        tell(f"Left out {counted(len(report.without_file), 'photo')} without a file: --json gives their ids.")
    for path, why in report.failed.items():
        tell(f"fwt-search: left out {path}: {why}")
    if report.failed:
        raise click.exceptions.Exit(2)
