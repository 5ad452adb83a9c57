"""The commands put together, and how a process ends."""

import atexit
import gc
import io
import os
import sys

import click

from fwt_search.base.errors import FwtSearchError
from fwt_search.cli import (
    browsing,
    indexing,
    inspecting,
    models,
    refining,
    searching,
    serving,
    sidecars,
    sql,
    teaching,
    training,
)
from fwt_search.cli.options import PATH, expand_paths
from fwt_search.cli.terminal import tell


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of their use, rather than of the alphabet."""
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise click.UsageError(f"the command comes first: fwt-search COMMAND {error.option_name} ...") from None


app = _Commands(
    help="Search your photos by what is in them, and by what is not.",
    context_settings={"show_default": True, "max_content_width": 120, "help_option_names": ["-h", "--help"]},
    commands=[
        *(indexing.index, searching.search, serving.serve, inspecting.show, inspecting.status),
        *(refining.refine, indexing.forget, indexing.check),
        *(teaching.teach, teaching.unteach, teaching.taught, teaching.learn),
        *(browsing.words, browsing.duplicates, sidecars.write_xmp, sql.sql),
        *(training.train, models.convert, models.evaluate, models.export, models.annotate, models.topics),
    ],
)
for _command in app.commands.values():
    _command.short_help = _command.help  # Or the list of commands cuts it off at the margin.
    for _parameter in _command.params:
        if isinstance(_parameter, click.Argument) and _parameter.type is PATH:
            _parameter.callback = expand_paths
click.version_option(package_name="fwt-search", message="%(prog)s %(version)s")(app)


def main() -> None:
    # Looking for garbage among the modules, as they load and at exit, would take a seventh of a search.
    # The threshold is above the number of objects that a search or a re-scan leaves.
    gc.set_threshold(150_000)
    atexit.register(gc.freeze)
    for name in ("stdout", "stderr"):
        # A closed stream is None, and `print` would then put what is meant for standard error among the results.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(_run())


def _run() -> int:
    try:
        status = app(prog_name="fwt-search", args=sys.argv[1:] or ["--help"], standalone_mode=False)
    except (FwtSearchError, OSError) as error:
        tell(f"fwt-search: {error}")
        return 2
    except click.ClickException as error:
        tell(f"fwt-search: {error.format_message()}")
        return 2
    except (KeyboardInterrupt, click.Abort):
        return 130
    return int(status or 0)
