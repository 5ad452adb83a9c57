"""A real scheduler and real worker processes, all on 127.0.0.1."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import dask
import distributed
import pytest
import strips
from oracle import afresh, contents
from strips import StripModel, counts, paint_many

from fwt_search import ClusterError, Library
from fwt_search.indexing import cluster, commits, executors

WORKER = """
import asyncio, sys
from distributed import Worker
async def serve():
    async with Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard=False, dashboard_address="127.0.0.1:0",
                      memory_limit=0, death_timeout=20) as worker:
        await worker.finished()
asyncio.run(serve())
"""


@contextmanager
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(n_workers=0, protocol="tcp://", scheduler_port=0, **options) as started,
    ):
        yield started


@contextmanager
def worker(address, *first_paths, wrapper=()):
    paths = os.pathsep.join(map(str, (*first_paths, Path(strips.__file__).parent)))
    command = [*wrapper, sys.executable, "-c", WORKER, address]
    with distributed.Client(address, set_as_default=False) as client:
        before = len(client.nthreads())
        with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, stderr=subprocess.DEVNULL) as process:
            try:
                client.wait_for_workers(before + 1, timeout=60)
                yield process
            finally:
                process.kill()


@pytest.fixture(scope="module")
def address():
    """Of a scheduler with one worker."""
    with scheduler() as started, worker(started.scheduler_address):
        yield started.scheduler_address


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace"


def events(trace, kind):
    """The process of each."""
    return [int(line.split()[1]) for line in trace.read_text().splitlines() if line.startswith(kind)]


def test_a_killed_worker_leaves_the_same_library_as_a_local_run(address, tmp_path, trace, monkeypatch):
    paint_many(tmp_path / "many", 320)
    (tmp_path / "many" / "broken.png").write_bytes(b"junk")
    monkeypatch.setattr(commits, "COMMIT_SECONDS", 0.3)
    monkeypatch.setattr(cluster, "AHEAD", 48)
    ahead = []
    with worker(address) as victim:

        def watch(step):
            if step.stage == "Indexing photos" and step.done:
                if victim.poll() is None and events(trace, "encode").count(victim.pid) > 20:
                    victim.kill()
                ahead.append(len(events(trace, "encode")) - step.done)

        with Library(tmp_path / "library", model=StripModel(delay=0.004, trace=trace), progress=watch) as library:
            assert counts(library.index(tmp_path / "many", cluster=address)) == {"added": 320, "skipped": 1}
            assert victim.poll() is not None
            found, ids = contents(library), library.sql("SELECT id, path FROM photos ORDER BY path")
    assert found == afresh(tmp_path / "local", tmp_path / "many", model=StripModel())
    assert ids == Library(tmp_path / "local").sql("SELECT id, path FROM photos ORDER BY path")
    assert len(events(trace, "unpack")) == len(set(events(trace, "encode")) - {os.getpid()}) == 2
    assert max(ahead) <= 2 * 96  # The window, and what the victim took with it.


def test_moves_copies_and_new_text_decode_nothing(address, photos, tmp_path, trace, text_csv):
    with Library(tmp_path / "library", model=StripModel(trace=trace)) as library:
        library.index(photos, cluster=address)
        (photos / "a.png").rename(photos / "moved.png")
        shutil.copy(photos / "b.png", photos / "copy.png")
        text = text_csv({"photos/trip/c.png": "a field"})
        with distributed.Client(address, set_as_default=False) as client:
            assert counts(library.index(text=text, cluster=client)) == {"added": 1, "moved": 1, "changed": 1}
            kits = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "fwt-search" in name])
        assert list(kits.values()) == [[]]
        assert len(events(trace, "encode")) == 3
        assert contents(library) == afresh(tmp_path / "local", photos, model=StripModel(), text=text)


def test_the_command(address, photos, run):
    assert "3 added" in run("index", photos, "--cluster", address)[0]
    _, errors = run("index", "--cluster", address.replace("tcp", "bogus"), status=2)
    assert errors.startswith("fwt-search: no Dask scheduler answers") and errors.count("\n") == 1


def test_a_worker_that_cannot_see_the_folder_condemns_no_photo(library, photos, private_mounts):
    hiding = (*private_mounts, "sh", "-c", 'mount -t tmpfs tmpfs "$0" && exec "$@"', photos / "trip")
    refusal = pytest.raises(ClusterError, match=r"worker tcp://127.0.0.1:\d+ cannot read .*c.png .*same folders")
    with scheduler() as started, worker(started.scheduler_address, wrapper=hiding), refusal:
        library.index(photos, cluster=started.scheduler_address)
    assert library.status().skipped == []
    assert counts(library.index()) == {"added": 1}


def test_no_workers_and_a_worker_of_another_version(library, photos, tmp_path, monkeypatch):
    (other := tmp_path / "site" / "fwt_search-99.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: fwt-search\nVersion: 99\n")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with scheduler() as started, distributed.Client(started, set_as_default=False) as client:
        with pytest.raises(ClusterError, match="has no workers"):
            library.index(photos, cluster=client)
        with worker(started.scheduler_address, other.parent):
            with pytest.raises(ClusterError, match="has fwt-search 99: run pip install"):
                library.index(photos, cluster=client)
            assert library.status().roots == []
            monkeypatch.setattr(cluster.Cluster, "check_workers", lambda _: None)  # As if it had joined later.
            with pytest.raises(ClusterError, match="has fwt-search 99: run pip install"):
                library.index(photos, cluster=client)
    assert (library.status().skipped, counts(library.index())) == ([], {"added": 3})


@pytest.mark.parametrize(("lost", "message"), [("worker", "has no workers"), ("scheduler", "lost the scheduler")])
def test_a_cluster_that_goes_away_keeps_what_was_done(tmp_path, monkeypatch, lost, message):
    paint_many(tmp_path / "many", 100)
    monkeypatch.setattr(cluster, "NO_WORKERS_SECONDS", 0.2)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with scheduler() as started, worker(started.scheduler_address) as process:

        def watch(step):
            if step.stage == "Indexing photos" and step.done == 1:
                process.kill() if lost == "worker" else started.sync(started.scheduler.close)

        with Library(tmp_path / "library", model=StripModel(delay=0.02), progress=watch) as library:
            with pytest.raises(ClusterError, match=message):
                library.index(tmp_path / "many", cluster=started.scheduler_address)
            assert 16 <= library.status().photos < 100


def test_no_scheduler_and_no_extra(address, library, photos, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with distributed.Client(address, set_as_default=False) as client:
        [a_worker] = client.nthreads()
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        for wrong in (a_worker, *(f"127.0.0.1:{port.getsockname()[1]}" for port in (closed, silent))):
            with pytest.raises(ClusterError, match=f"no Dask scheduler answers at {wrong}"):
                library.index(photos, cluster=wrong)
    with pytest.raises(ClusterError, match="address is empty"):
        library.index(photos, cluster="")
    monkeypatch.setattr(executors, "find_spec", lambda name: None)
    with pytest.raises(ClusterError, match="pip install distributed"):
        library.index(photos, cluster="")
    assert library.status().roots == []
