"""Writing for people and for pipes. File names and captions are never trusted with a terminal."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

import fwt_search
from fwt_search.base.progress import WATCHING, Progress, Step, Waiting
from fwt_search.base.text import counted, printable
from fwt_search.cli.advice import with_library

WINDOWS = os.name == "nt"


def tell(message: str) -> None:
    """One line for the user, apart from the results."""
    with _reader_may_leave(sys.stderr):
        print(printable(with_library(message)), file=sys.stderr)


def dim(text: str) -> str:
    return click.style(text, dim=True) if _is_styled() else text


def link_or_id(path: str | None, id: object) -> str:
    return link(path) if path else printable(f"id {id!r}")


def link(path: str | None) -> str:
    """A path that a terminal opens on a click."""
    if path is None:
        return "(no file)"
    if not (_is_styled() and os.path.isabs(path)):
        return printable(path)
    return f"\x1b]8;;{Path(path).as_uri()}\x1b\\{printable(path)}\x1b]8;;\x1b\\"


def write_lines(lines: Iterable[str]) -> None:
    with _reader_may_leave(sys.stdout):
        sys.stdout.writelines(f"{line}\n" for line in lines)


def write_json(values: Iterable[Any]) -> None:
    """A line for each value, in ASCII."""
    write_lines(map(fwt_search.to_json, values))


def write_result(as_json: bool, value: Any, *lines: str) -> None:
    """What a command did, as one JSON value or as lines for people."""
    if as_json:
        write_json([value])
    else:
        write_lines(lines)


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from fwt_search.exports import table_files

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    with _reader_may_leave(sys.stdout):
        table_files.write_csv(sys.stdout, columns, rows)


def write_paths(paths: Sequence[str], *, null: bool) -> None:
    """A pipe gets the very bytes of each name, but none that would read as two lines: either may be another file."""
    if sys.stdout.isatty() and not null:
        write_lines(map(printable, paths))
        return
    whole = paths if null else [path for path in paths if "\n" not in path and "\r" not in path]
    with _reader_may_leave(sys.stdout):
        sys.stdout.buffer.writelines(os.fsencode(path) + (b"\0" if null else b"\n") for path in whole)
    if broken := len(paths) - len(whole):
        tell(f"Left out {counted(broken, 'photo')} with a line break in the path: --null and --json give every path.")


@contextmanager
def _reader_may_leave(stream: TextIO) -> Iterator[None]:
    """It is no fault when `head` has seen enough."""
    try:
        yield
        stream.flush()
    except OSError as error:
        # Or Python would try to flush it again on the way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # On Windows, writing to a closed pipe is an "invalid argument".
        if not (isinstance(error, BrokenPipeError) or (WINDOWS and error.errno == errno.EINVAL)):
            raise


@contextmanager
def resumable() -> Iterator[None]:
    """Around work that loses nothing to Ctrl-C."""
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. What was done is kept: run the same command to go on.")
        raise


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal, and elsewhere a line for each stage. Nothing is loaded until the first step."""
    stage, bar, told = None, None, None
    with ExitStack() as stack:

        def show(step: Step) -> None:
            nonlocal stage, bar, told
            if isinstance(step, Waiting):
                if step != told:
                    tell(f"{step.stage}...")
                told = step
                return
            told = None
            if step.stage != stage:
                stage = step.stage
                stack.close()
                if step == WATCHING:  # A bar would be drawn again and again, all day.
                    bar = None
                elif sys.stderr.isatty():
                    bar = stack.enter_context(_bar(step))
                elif step.total is not None:
                    tell(f"{stage}...")
            if bar is not None:
                bar(step)

        yield show


@contextmanager
def _bar(first: Step) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(first.stage), total=first.total)
        yield lambda step: bar.update(task, completed=step.done, total=step.total)


def _is_styled() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
