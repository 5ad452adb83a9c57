"""How long work reports its progress. The library never prints: it calls back, and the caller draws."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from fwt_search.base.errors import ArgumentTypeError, CancelledError
from fwt_search.base.text import printable


@dataclass(frozen=True)
class Step:
    """Where a stage of the work stands."""

    stage: str
    """A few words fit to show a user, the same for every step of the stage."""
    done: int
    total: int | None
    """None while it is not known."""


@dataclass(frozen=True)
class Waiting(Step):
    """Reported each second while another process holds a lock. The stage names it."""

    is_stopped: bool
    """Whether it is suspended, so that the wait will not end by itself."""


Progress = Callable[[Step], None]

WATCHING = Step("Watching for changes", 0, None)
"""Reported when a watcher has nothing left to do."""


def reporting_waits(progress: Progress | None) -> Callable[[str, bool], None] | None:
    if progress is None:
        return None
    return lambda who, is_stopped: progress(Waiting(f"Waiting for {printable(who)}", 0, None, is_stopped))


def cancellable(progress: Progress | None, cancel: Event | None) -> Progress:
    """A callback that reports each step, and then stops the work if the event is set."""
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise ArgumentTypeError(f"cancel is a threading.Event, not {type(cancel).__name__}")

    def report(step: Step) -> None:
        if progress is not None:
            progress(step)
        if cancel is not None and cancel.is_set():
            raise CancelledError("cancelled: what was done is kept")

    return report
