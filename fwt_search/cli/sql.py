"""The command `sql`."""

import sys
from collections.abc import Iterator, Sequence

import click

from fwt_search.base.errors import InputError
from fwt_search.base.text import counted, printable
from fwt_search.cli.options import open_library, out_option, shared_options
from fwt_search.cli.terminal import tell, write_csv, write_lines

_WIDEST_PADDING = 60


@click.command()
@click.argument("query", metavar="SELECT", help="In quotes, over photos, annotations, frames, writing and topics.")
@out_option
@shared_options
def sql(query: str, out: str | None, library: str | None, as_json: bool) -> None:
    """Ask the library in SQL, or export from it. A pipe gets CSV. Nothing can be changed."""
    from fwt_search.exports.table_files import as_text, json_lines

    if out is not None and as_json:
        raise InputError("--out prints nothing: leave out --json")
    with open_library(library) as opened:
        if out is not None:
            opened.export(out, query)
            tell(f"Wrote {out}")
            return
        # Fetched first, so that a slow reader of the pipe holds up no writer.
        found = opened.sql(query)
    rows = [list(row.values()) for row in found]
    if as_json:
        write_lines(json_lines(found.columns, rows))
    elif sys.stdout.isatty():
        write_lines(_aligned([[printable(as_text(value)) for value in row] for row in (found.columns, *rows)]))
        tell(counted(len(rows), "row"))
    else:
        write_csv(found.columns, rows)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
