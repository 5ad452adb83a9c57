"""Who does the jobs of a run: this process's threads, or a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import repeat
from threading import Event
from typing import TYPE_CHECKING, Any, Protocol

from fwt_search.base.errors import ClusterError
from fwt_search.base.parallel import AHEAD, thread_count
from fwt_search.indexing.jobs import Futures, Job, Outcome, run_job
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.models.interface import Annotator

if TYPE_CHECKING:
    from distributed import Client


class Executor(Protocol):
    def start(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> AbstractContextManager[Futures]:
        """Jobs are submitted as their futures are drawn. Without `codes`, every file is decoded."""

    def window(self) -> int:
        """How many futures to draw ahead."""

    def outcomes(self, future: Future[Any]) -> Iterable[Outcome]: ...


class LocalThreads:
    def __init__(self, threads: int | None, *, holds_images: bool = False) -> None:
        self._asked, self._ahead = threads, 8 if holds_images else AHEAD

    @cached_property
    def _threads(self) -> int:
        """Counting the cores imports joblib, which a run without jobs is spared."""
        return thread_count(self._asked)

    @contextmanager
    def start(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Iterator[Futures]:
        pool, stop = ThreadPoolExecutor(self._threads, "fwt-search"), Event()
        try:
            yield map(pool.submit, repeat(partial(run_job, model=model, known=codes or (), stop=stop, pool=pool)), jobs)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)

    def window(self) -> int:
        return self._ahead * self._threads

    def outcomes(self, future: Future[Any]) -> Iterable[Outcome]:
        return [future.result()]


def open_executor(cluster: str | Client | None, threads: int | None, library: str) -> AbstractContextManager[Executor]:
    if cluster is None:
        return nullcontext(LocalThreads(threads))
    if find_spec("distributed") is None:
        raise ClusterError("indexing on a cluster needs Dask: pip install distributed")
    from fwt_search.indexing.cluster import connected

    return connected(cluster, library)
