"""The settings that trainers share."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Literal, TypeVar, get_args, get_origin, get_type_hints

from fwt_search.errors import InputError
from fwt_search.indexing.workers import run_in_order
from fwt_search.progress import Progress, Step
from fwt_search.training.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")


def check_settings(options: object, least: Mapping[str, int]) -> None:
    """A setting in `least` is None or a whole number from there up. One of a `Literal` type is among its choices."""
    for name, kind in get_type_hints(type(options)).items():
        value, option = getattr(options, name), name.replace("_", "-")
        if name in least and value is not None and not (isinstance(value, Integral) and int(value) >= least[name]):
            raise InputError(f"{option} must be a whole number from {least[name]} up, not {value}")
        if get_origin(kind) is Literal and value not in get_args(kind):
            raise InputError(f"{option} must be one of {', '.join(get_args(kind))}, not {value!r}")


@dataclass(frozen=True)
class TrainingOptions:
    method: str = "fwt"
    seed: int = 0
    threads: int | None = None
    """By default, one for each core."""
    progress: Progress | None = None
    warn: Callable[[str], object] = warnings.warn
    """Told, in a line, of each thing that was left out or is doubtful."""

    def __post_init__(self) -> None:
        check_settings(self, {"seed": 0, "threads": 1})

    def report(self, stage: str, done: int, total: int | None) -> None:
        if self.progress:
            self.progress(Step(stage, done, total))

    def map(self, stage: str, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """`function` of each item, in order, on every core and with progress. Each call keeps to one core."""

        def job(item: T) -> list[R]:
            return [function(item)]  # Wrapped, since the pool yields None while it waits.

        self.report(stage, 0, len(items))
        jobs = (partial(job, item) for item in items)
        with one_blas_thread, closing(run_in_order(jobs, self.threads)) as results:
            for done, (result,) in enumerate(filter(None, results), 1):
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
        check_settings(self, {"topics": 1, "candidates": 2, "tag_photos": 1})
        if self.rarity is not None and not 0 <= self.rarity <= 1:
            raise InputError(f"rarity must be from 0 to 1, not {self.rarity}")
