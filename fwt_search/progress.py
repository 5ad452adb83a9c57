"""How long work reports its progress. The library never prints: it calls back, and the caller draws."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """Where a stage of the work stands."""

    stage: str
    """A few words fit to show a user, the same for every step of the stage."""
    done: int
    total: int | None
    """None while it is not known."""


Progress = Callable[[Step], None]
