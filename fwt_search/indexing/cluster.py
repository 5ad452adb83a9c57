"""Handing jobs to Dask workers that see the same folders. Only this process touches the library."""

import asyncio
import pickle
import socket
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from distributed import Client, KilledWorker, Security, rpc

from fwt_search.base.arguments import require
from fwt_search.base.errors import ClusterError
from fwt_search.base.parallel import AHEAD, chunked
from fwt_search.indexing.commits import LARGEST_COMMIT
from fwt_search.indexing.jobs import Coded, Failure, Futures, Job, Outcome, is_as_surveyed, run_job
from fwt_search.indexing.known_codes import KnownCodes
from fwt_search.indexing.remote import PROJECT, ModelPlugin, check_version, run_batch
from fwt_search.models.interface import Annotator
from fwt_search.photos.problems import reason

CONNECT_SECONDS = 10.0
"""How long the scheduler may take to answer, and its first worker to arrive."""
NO_WORKERS_SECONDS = 60.0
"""How long a run goes on waiting after its last worker has left."""

_BATCH = 16
"""Jobs in one Dask task, each of which costs the scheduler and this process about a millisecond."""
_MOST_IN_FLIGHT = 4 * LARGEST_COMMIT
_RECOUNT_SECONDS = 1.0


class Cluster:
    def __init__(self, client: Client, library: str) -> None:
        self._client = client
        self._address = getattr(client.scheduler, "address", "the client's address")
        # Named after the library, so that the plugin of a run that was killed is replaced by the next one's.
        self._name = f"{PROJECT} {socket.gethostname()} {library!a}"
        self._threads, self._counted, self._last_had_workers = 0, 0.0, time.monotonic()

    def check_workers(self) -> None:
        with self._cluster_errors():
            while not self._count_threads(CONNECT_SECONDS):
                time.sleep(0.1)
            for worker, found in self._client.run(version, PROJECT, on_error="return").items():
                if not isinstance(found, OSError):  # That one has just left.
                    check_version(found, version(PROJECT), worker)

    @contextmanager
    def start(self, jobs: Iterable[Job], model: Annotator, codes: KnownCodes | None) -> Iterator[Futures]:
        try:
            plugin = ModelPlugin(model, codes.stored if codes else ())
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise ClusterError(f"this model cannot be sent to a cluster: {reason(error)}") from error
        self._run_here = partial(run_job, model=model, known=codes or ())
        guarded = self._cluster_errors()
        with ExitStack() as stack:
            stack.callback(self._unregister_plugin)
            guarded(self._client.register_plugin)(plugin, self._name)
            pool = self._client.get_executor(pure=False)
            stack.callback(pool.shutdown, wait=False)
            self._last_had_workers = time.monotonic()
            yield (guarded(pool.submit)(run_batch, self._name, pickle.dumps(x)) for x in chunked(jobs, _BATCH))

    def window(self) -> int:
        """It follows the cluster's size."""
        with self._cluster_errors():
            return min(AHEAD * max(self._count_threads(NO_WORKERS_SECONDS), 1), _MOST_IN_FLIGHT) // _BATCH

    def outcomes(self, future: Future[Any]) -> Iterable[Outcome]:
        with self._cluster_errors():
            worker, outcomes = future.result()
        return (self._finished(outcome, worker) for outcome in outcomes)

    def _finished(self, sent: Outcome, worker: str) -> Outcome:
        """Only this machine has the codes. Only it may call a photo unreadable: a worker may lack a decoder."""
        if not isinstance(sent, Failure):
            return self._run_here(sent) if isinstance(sent, Coded) else sent
        if not isinstance(outcome := self._run_here(sent.task), Failure) and is_as_surveyed(sent.task.file):
            raise ClusterError(
                f"the worker {worker} cannot read {sent.skipped.path} ({sent.skipped.reason}), though this machine "
                "can: give every worker the same folders at the same paths, and the same extras"
            )
        return outcome

    def _count_threads(self, patience: float) -> int:
        """The workers' threads. Raises once there have been none for `patience` seconds."""
        now = time.monotonic()
        if not self._threads or now > self._counted + _RECOUNT_SECONDS:
            if self._client.status != "running":
                raise ConnectionError("the connection has closed")
            self._threads, self._counted = sum(self._client.nthreads().values()), now
        if self._threads:
            self._last_had_workers = now
        elif now > self._last_had_workers + patience:
            raise ClusterError(f"the cluster at {self._address} has no workers: run `dask worker {self._address}`")
        return self._threads

    def _unregister_plugin(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):  # The scheduler has gone, or never got it.
                self._client.unregister_worker_plugin(self._name)

    @contextmanager
    def _cluster_errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"workers keep dying, the last one at {error.last_worker.address}: see its log and its memory limit"
            ) from error
        except (ModuleNotFoundError, RuntimeError) as error:
            raise ClusterError(
                f"the cluster at {self._address} cannot run this job ({reason(error)}): "
                "install the same packages on its scheduler and workers"
            ) from error
        except (OSError, CancelledError) as error:
            raise ClusterError(
                f"lost the scheduler at {self._address} ({reason(error)}): run the same command to go on"
            ) from error


@contextmanager
def connected(cluster: str | Client, library: str) -> Iterator[Cluster]:
    """A client that the caller made stays open."""
    require(cluster, str | Client, "cluster is a scheduler's address or a Dask client")
    with ExitStack() as stack:
        client = cluster if isinstance(cluster, Client) else stack.enter_context(closing(_connect(cluster)))
        executor = Cluster(client, library)
        executor.check_workers()
        yield executor


def _connect(address: str) -> Client:
    advice = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
    if not address.strip():  # Dask would start a cluster of its own.
        raise ClusterError(f"the cluster's address is empty: {advice}")
    try:
        with ThreadPoolExecutor(1) as aside:  # A notebook's thread has an event loop already.
            aside.submit(asyncio.run, asyncio.wait_for(_probe(address), CONNECT_SECONDS)).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # A bad address, or a peer that is no scheduler, fails in many ways.
        raise ClusterError(f"no Dask scheduler answers at {address}: {advice}") from error


async def _probe(address: str) -> None:
    """A client hangs on a malformed address, and on a port that answers but is no scheduler, such as the dashboard."""
    async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is a {kind}")
