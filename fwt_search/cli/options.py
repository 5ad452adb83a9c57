"""The options that commands share, and what they name."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

import fwt_search
from fwt_search.base.errors import InputError
from fwt_search.cli.advice import repeat_library
from fwt_search.cli.terminal import WINDOWS, progress_display, tell

Function = TypeVar("Function", bound=Callable[..., None])

PATH = click.Path(readable=False)
"""Any text, which a shell completes as a path. It is checked where it is used."""


def expanded(name: str) -> list[str]:
    """What a shell would have made of a path with `*` or `?`. Windows' shells leave that to the program."""
    if not (WINDOWS and re.search("[*?]", name)):
        return [name]
    # Unlike the wildcards, brackets can be part of a name there.
    return sorted(glob.glob(os.path.expanduser(name).replace("[", "[[]"), recursive=True)) or [name]


def expand_paths(context: click.Context, argument: click.Parameter, value: Any) -> Any:
    """A callback for arguments that are paths. click's own expansion would also turn `search tig*` into file names."""
    if argument.nargs == -1:
        return tuple(path for name in value for path in expanded(name))
    if value and len(paths := expanded(value)) > 1:
        raise click.BadParameter(f"{value} matches {len(paths)} files, and only one can be given")
    return value and paths[0]


class KeepsDashes(click.Command):
    """A command whose arguments may start with a dash, as in `search tiger -river`. It can have no short option."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.help_option_names = ["--help"]
        return super().parse_args(ctx, ["--help"] if "-h" in args else args)


def check_no_option(argument: str) -> None:
    """For the arguments of such a command, among which a mistyped option ends up."""
    if argument.startswith("--"):
        command = click.get_current_context().info_name
        raise InputError(f"there is no option {argument}: see `fwt-search {command} --help`")


def query_text(arguments: Sequence[str]) -> str:
    for argument in arguments:
        check_no_option(argument)
        if re.fullmatch("-[a-zA-Z]", argument):
            tell(f"Note: {argument} excludes the word '{argument[1]}'. Options have two dashes, and --help lists them.")
    return " ".join(map(_with_path_quoted, arguments))


def _with_path_quoted(argument: str) -> str:
    """The shell has taken the quotes off `like:"my photo (1).jpg"`."""
    like = re.fullmatch("(-?like:)(.+)", argument)
    return f'{like[1]}"{like[2]}"' if like and os.path.isfile(os.path.expanduser(like[2])) else argument


threads_option = click.option("--threads", metavar="N", type=int, help="By default, one more than the cores.")
out_option = click.option(
    "--out", metavar="FILE", type=PATH, help="Write a .csv, .jsonl or .parquet file instead of printing."
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _note_library(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    is_typed = context.get_parameter_source("library") is click.ParameterSource.COMMANDLINE
    repeat_library(value if is_typed else None)
    return value


_library_option = partial(click.option, "--library", metavar="DIR", type=PATH, callback=_note_library)


def shared_options(command: Function) -> Function:
    advice = "The library's folder. By default, one in your data folder."
    return _library_option(envvar="FWT_SEARCH_LIBRARY", show_envvar=True, help=advice)(_json_option(command))


def options_without_library(command: Function) -> Function:
    advice = "Every command takes it, but this one needs no library."
    return _library_option(expose_value=False, help=advice)(_json_option(command))


def library_path(option: str | None) -> Path:
    if option == "":  # Most likely an unset shell variable, and the default library is not what was meant.
        raise InputError("--library is empty: name a folder")
    if option is not None:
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
