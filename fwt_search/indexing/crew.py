"""Who does the jobs of a run: this process's threads, or a Dask cluster."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from fwt_search.errors import ClusterError
from fwt_search.indexing.jobs import Job, Outcome, finish, run_job
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.workers import run_in_order
from fwt_search.models.interface import Annotator

if TYPE_CHECKING:
    from distributed import Client

Outcomes = Generator[Outcome | None, None, None]
"""In the order of the jobs, with None for every half second of waiting."""


class Crew(Protocol):
    def run(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Outcomes:
        """Without `codes`, every file is decoded."""


@dataclass(frozen=True)
class Threads:
    count: int | None

    def run(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Outcomes:
        return run_in_order((partial(run_here, job, model, codes) for job in jobs), self.count)


def run_here(job: Job, model: Annotator, codes: KnownCodes | None) -> Outcome:
    return finish(run_job(job, model, codes or ()), model, codes)


def hire(cluster: str | Client | None, threads: int | None, library: str) -> AbstractContextManager[Crew]:
    if cluster is None:
        return nullcontext(Threads(threads))
    if find_spec("distributed") is None:
        raise ClusterError("indexing on a cluster needs an extra: pip install 'fwt-search[cluster]'")
    from fwt_search.indexing.cluster import connected

    return connected(cluster, library)
