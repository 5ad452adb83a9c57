"""The commands put together, and how a process ends."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import fwt_search
from fwt_index.errors import FwtSearchError
from fwt_search.cli import browsing, indexing, inspecting, models, searching, serving, sidecars, sql, teaching, training
from fwt_search.cli.terminal import tell

app = typer.Typer(
    help="Search your photos by what is in them, and by what is not.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(indexing.index)
# Unknown options are left in the query, so that `search tiger -river` needs no quotes.
app.command(context_settings={"ignore_unknown_options": True})(searching.search)
app.command()(serving.serve)
app.command()(inspecting.show)
app.command()(inspecting.status)
app.command()(indexing.forget)
app.command()(indexing.check)
app.command(context_settings={"ignore_unknown_options": True})(teaching.teach)
app.command()(teaching.unteach)
app.command()(teaching.taught)
app.command()(teaching.learn)
app.command()(browsing.words)
app.command()(browsing.duplicates)
app.command()(sidecars.write_xmp)
app.command()(sql.sql)
app.command()(training.train)
app.command()(models.convert)
app.command()(models.evaluate)
app.command()(models.export)
app.command()(models.annotate)
app.command()(models.topics)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fwt-search {fwt_search.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    # Looking for garbage among the modules, as they load and at exit, would take a seventh of a search.
    # The threshold is above the number of objects that a search or a re-scan leaves.
    gc.set_threshold(150_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(_run())


def _run() -> int:
    try:
        status = app(prog_name="fwt-search", args=sys.argv[1:] or ["--help"], standalone_mode=False)
    except (FwtSearchError, OSError) as error:
        tell(f"fwt-search: {error}")
        return 2
    except typer.TyperException as error:
        tell(f"fwt-search: {error.format_message()}")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        return 130
    return int(status or 0)
