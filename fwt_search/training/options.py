"""The settings that every trainer shares."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from fwt_search.errors import InputError
from fwt_search.indexing.workers import run_in_order
from fwt_search.progress import Progress, Step
from fwt_search.training.blas import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")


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
        if self.seed < 0:
            raise InputError(f"the seed must be a whole number from 0 up, not {self.seed}")
        if self.threads is not None and self.threads < 1:
            raise InputError(f"threads must be a whole number from 1 up, not {self.threads}")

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
