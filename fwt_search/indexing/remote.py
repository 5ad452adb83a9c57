"""What runs on a Dask worker."""

import os
import pickle
from collections.abc import Container
from importlib.metadata import version

from distributed import WorkerPlugin, get_worker

from fwt_index.forks import thread_lock
from fwt_index.records import Skipped
from fwt_search.base.errors import ClusterError, ModelError
from fwt_search.indexing.jobs import Failure, Job, Outcome, Task, run_job
from fwt_search.models.interface import Annotator
from fwt_search.photos.problems import reason

PROJECT = "fwt-search"
_UNPACKING = thread_lock()


class ModelPlugin(WorkerPlugin):
    """What every job needs. The scheduler gives it to each worker once, also to those that join later.

    It holds bytes, so that the scheduler builds no model and a worker of another version is refused before it does.
    """

    def __init__(self, model: Annotator, known: Container[bytes]) -> None:
        self._version, self._identity = version(PROJECT), model.identity
        self._packed = pickle.dumps((model, known))
        self._unpacked: tuple[Annotator, Container[bytes]] | None = None

    def unpack(self) -> tuple[Annotator, Container[bytes]]:
        with _UNPACKING:
            if self._unpacked is None:
                check_version(version(PROJECT), self._version, get_worker().address)
                model, known = pickle.loads(self._packed)
                if model.identity != self._identity:
                    raise ModelError("the model came out differently: install the same fwt-search everywhere")
                model.prepare()
                self._unpacked = model, known
            return self._unpacked


def check_version(found: object, wanted: str, worker: str) -> None:
    if found != wanted:
        has = f"fwt-search {found}" if isinstance(found, str) else "no fwt-search"
        advice = f"""run pip install ".[cluster]" there, in the source folder of version {wanted}"""
        raise ClusterError(f"the worker {worker} has {has}: {advice}")


def run_batch(plugin_name: str, jobs: bytes) -> tuple[str, list[Outcome]]:
    """The worker's address, and what came of each job. Pickled jobs spare Dask a search through them for futures."""
    worker = get_worker()
    found = worker.plugins[plugin_name]
    assert isinstance(found, ModelPlugin)
    try:
        model, known = found.unpack()
        return worker.address, [_other_file(job) or run_job(job, model, known) for job in pickle.loads(jobs)]
    except ClusterError:
        raise
    except Exception as error:  # Or a full disk here would pass for a lost connection.
        raise ClusterError(f"on the worker {worker.address}: {reason(error)}") from error


def _other_file(job: Job) -> Failure | None:
    """A worker may have another folder at the same path. Times are not compared, since mounts round them."""
    if not isinstance(job, Task):
        return None
    try:
        if os.stat(job.file.path).st_size == job.file.size:
            return None
    except OSError as error:
        return Failure(job, Skipped(job.file.path, reason(error)))
    return Failure(job, Skipped(job.file.path, "it has another file at that path"))
