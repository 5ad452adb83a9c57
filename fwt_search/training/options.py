"""The settings that trainers share."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from math import inf
from numbers import Integral, Real
from typing import Literal, TypeVar, get_args, get_origin, get_type_hints

from fwt_search.base.errors import InputError
from fwt_search.base.parallel import run_in_order
from fwt_search.base.progress import Progress, Step
from fwt_search.training.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")

_LIMITS = {
    "seed": (0, inf),
    "threads": (1, inf),
    "topics": (1, 2_000),
    "candidates": (2, inf),
    "tag_photos": (1, inf),
    "photo_components": (1, 1_024),
    "word_components": (1, 1_024),
    "blobs": (1, 20_000),
}
"""The settings that are whole numbers. Those that size an array are bounded, or a slip would fill the memory."""


def check_settings(options: object) -> None:
    """A whole number is None or within its limits, and a setting of a `Literal` type is among its choices."""
    for name, kind in get_type_hints(type(options)).items():
        value, option = getattr(options, name), name.replace("_", "-")
        if name in _LIMITS and value is not None:
            least, most = _LIMITS[name]
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                span = f"from {least} up" if most == inf else f"from {least} to {most:,}"
                raise InputError(f"{option} must be a whole number {span}, not {value!r}")
        if get_origin(kind) is Literal and value not in get_args(kind):
            raise InputError(f"{option} must be one of {', '.join(get_args(kind))}, not {value!r}")


@dataclass(frozen=True)
class TrainingOptions:
    method: str = "fwt"
    seed: int = 0
    threads: int | None = None
    """By default, one more than the cores."""
    progress: Progress | None = None
    warn: Callable[[str], object] = warnings.warn
    """Told, in a line, of each thing that was left out or is doubtful."""

    def __post_init__(self) -> None:
        check_settings(self)

    def report(self, stage: str, done: int, total: int | None) -> None:
        if self.progress:
            self.progress(Step(stage, done, total))

    def map(self, stage: str, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """`function` of each item, in order, on every core and with progress. Each call keeps to one core."""

        self.report(stage, 0, len(items))
        jobs = (partial(function, item) for item in items)
        with one_blas_thread, closing(run_in_order(jobs, self.threads)) as results:
            for done, result in enumerate(results, 1):
                self.report(stage, done, len(items))
                yield result


@dataclass(frozen=True)
class TopicOptions:
    """The settings of the method `fwt`. What is None is chosen on the training photos."""

    topics: int | None = None
    """K. With 1, topics have no effect."""
    candidates: int | None = None
    """M: how many of a photo's words choose its topics."""
    rarity: float | None = None
    """More weight for rare words, from 0 (the paper) to 1."""
    tag_photos: int = 5
    """A tag must be in the text of so many photos."""

    def __post_init__(self) -> None:
        check_settings(self)
        if self.rarity is not None and not (isinstance(self.rarity, Real) and 0 <= self.rarity <= 1):
            raise InputError(f"rarity must be from 0 to 1, not {self.rarity!r}")
