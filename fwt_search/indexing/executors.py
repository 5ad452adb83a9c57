"""Who does the jobs of a run: this process's threads, or a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from fwt_search.base.errors import ClusterError
from fwt_search.base.parallel import run_in_order
from fwt_search.indexing.jobs import Job, Outcomes, run_here
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.models.interface import Annotator

if TYPE_CHECKING:
    from distributed import Client


class Executor(Protocol):
    def run(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Outcomes:
        """Without `codes`, every file is decoded."""


@dataclass(frozen=True)
class LocalThreads:
    count: int | None

    def run(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Outcomes:
        return run_in_order((partial(run_here, job, model, codes) for job in jobs), self.count)


def open_executor(cluster: str | Client | None, threads: int | None, library: str) -> AbstractContextManager[Executor]:
    if cluster is None:
        return nullcontext(LocalThreads(threads))
    if find_spec("distributed") is None:
        raise ClusterError("indexing on a cluster needs Dask: pip install distributed")
    from fwt_search.indexing.cluster import connected

    return connected(cluster, library)
