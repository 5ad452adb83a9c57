"""What `index --watch` and `serve --watch` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

import click

import fwt_search
from fwt_search.base.errors import FwtSearchError, InputError
from fwt_search.cli.options import Function
from fwt_search.cli.terminal import tell

_RETRY_SECONDS = 60
_WATCH = click.option("--watch", is_flag=True, help="Keep indexing what changes in the folders.")
_RESCAN = click.option(
    "--rescan",
    metavar="MINUTES",
    type=click.FloatRange(0, min_open=True),
    help="With --watch: the time between scans for what no event told of. By default 15.",
)
_REFINE = click.option("--refine", is_flag=True, help="With --watch: refine photos while nothing is new.")


def watch_options(command: Function) -> Function:
    return _WATCH(_RESCAN(_REFINE(command)))


def watch_settings(watch: bool, rescan: float | None, refine: bool) -> dict[str, Any]:
    """The arguments of `Library.watch`."""
    if not watch and (refine or rescan is not None):
        raise InputError(f"{'--refine' if refine else '--rescan'} needs --watch")
    return {"warn": tell, "refine": refine} | ({} if rescan is None else {"rescan_minutes": rescan})


@contextmanager
def watching(
    library: "fwt_search.Library", on_report: Callable[["fwt_search.IndexReport"], None], settings: dict[str, Any]
) -> Iterator[None]:
    """In the background. After a fault it says so and tries again, since the program around it goes on."""
    cancel = Event()

    def keep_watching() -> None:
        told = None
        while not cancel.is_set():
            try:
                library.watch(on_report=on_report, cancel=cancel, **settings)
            except (FwtSearchError, OSError) as error:
                if told != (told := str(error)):
                    tell(f"fwt-search: not watching, but trying again each minute: {error}")
                cancel.wait(_RETRY_SECONDS)

    thread = Thread(target=keep_watching, name="fwt-search watch", daemon=True)
    thread.start()
    try:
        yield
    finally:
        cancel.set()
        thread.join()
