"""Real processes that are suspended while they read or write."""

import json
import os
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import strips

from fwt_index.storage import holders, locks
from fwt_search import Library, Waiting
from fwt_search.base.cache import cached_bytes
from fwt_search.features.siglip.text_cache import remembered_vectors

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")

PROGRAM = """
import os, signal, sys
from pathlib import Path
from fwt_index.storage import Store, locks

def stop(*_):
    if not stopped:
        stopped.append(True)
        os.kill(os.getpid(), signal.SIGSTOP)

stopped, locks.MOMENT = [], 0
store = Store(Path(sys.argv[1]), on_wait=stop)
if sys.argv[2] == "read":
    with store.reading() as snapshot:
        snapshot.sql.value("SELECT 1")
        stop()
elif sys.argv[2] == "write":
    with store.writing(), store.catalog.transaction():
        stop()
else:
    with store.locks._turnstile.open() as file:
        locks._locker.lock(file, locks.LockFlags.SHARED)
        stop()
"""


class GaveUpError(Exception):
    pass


def give_up(step):
    if isinstance(step, Waiting):
        raise GaveUpError(step)


@pytest.fixture
def stopped(library, photos):
    """Starts a process that stops in its read or transaction, or as soon as it has to wait."""
    library.index(photos)
    processes = []

    def start(action):
        processes.append(process := subprocess.Popen([sys.executable, "-c", PROGRAM, library.path, action]))
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        return process

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def impatient(library, model):
    with Library(library.path, model=model, progress=give_up) as opened:
        yield opened


@pytest.fixture
def image(tmp_path):
    return Path(strips.paint(tmp_path / "new.png", lion=0.9)).read_bytes()


def names_as_stopped(text, process):
    return f"process {process.pid} ({sys.executable} -c import os" in text and "which is stopped" in text


@pytest.mark.parametrize("action", ["read", "enter"])
def test_searches_pass_a_stopped_reader_and_the_writers_behind_it(action, stopped, library, model, impatient, image):
    reader, steps, told = stopped(action), [], threading.Event()
    writer = Library(library.path, model=model, progress=lambda step: (steps.append(step), told.set()))
    with writer, ThreadPoolExecutor() as pool:
        adding = pool.submit(writer.add, 1, image)
        try:
            assert told.wait(60)
            assert steps[0].is_stopped and names_as_stopped(steps[0].stage, reader)
            assert impatient.search("tiger").total == 2
            assert len(impatient.sql("FROM photos")) == 3
            with pytest.raises(GaveUpError) as second_writer:
                impatient.add(2, image)
            assert names_as_stopped(second_writer.value.args[0].stage, reader)
        finally:
            reader.send_signal(signal.SIGCONT)
        adding.result()
    assert [hit.id for hit in impatient.search("lion")] == [1]


@pytest.mark.parametrize("can_be_seen", [True, False])
def test_searches_pass_a_stopped_writer_in_the_queue(can_be_seen, stopped, library, impatient, monkeypatch):
    with library._store.reading():
        stopped("write")
    if not can_be_seen:
        monkeypatch.setattr(holders, "holders_of", lambda path: [])
    assert impatient.search("tiger").total == 2


def test_a_stopped_transaction_is_named_everywhere(stopped, library, impatient, start):
    writer = stopped("write")
    search, gallery = start("search", "tiger"), start("serve", "--port", "0")
    with pytest.raises(GaveUpError) as waited:
        impatient.search("tiger")
    assert names_as_stopped(waited.value.args[0].stage, writer)
    assert names_as_stopped(search.stderr.readline().decode(), writer)
    assert holders._having_open(library.path / "locks" / "writing") == {writer.pid}  # As on macOS and Windows.

    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
    url = gallery.stdout.readline().decode().strip()
    browser.open(url).close()
    asked = url.partition("?")[0] + "api/search?q=tiger"
    with pytest.raises(urllib.error.HTTPError, match="423") as refusal:
        browser.open(asked)
    with refusal.value as answer:
        assert names_as_stopped(answer.read().decode(), writer)

    writer.send_signal(signal.SIGCONT)
    output, errors = search.communicate()
    assert len(output.splitlines()) == 2 and b"Waiting" not in errors
    with browser.open(asked) as answer:
        assert json.load(answer)["total"] == 2


def test_live_readers_that_always_overlap_do_not_starve_a_writer(tmp_path):
    shared, written = locks.Locks(tmp_path), threading.Event()
    entered = threading.Semaphore(0)

    def read():
        while not written.is_set():
            with shared.catalog(exclusive=False):
                entered.release()
                written.wait(0.7)  # Longer than a reader waits for a writer whose readers cannot be seen.

    with ThreadPoolExecutor() as pool:
        try:
            for _ in range(3):
                pool.submit(read)
                entered.acquire()
                written.wait(0.2)
            waits = iter(range(5))
            with locks.Locks(tmp_path, lambda *_: next(waits)).catalog(exclusive=True):
                pass
        finally:
            written.set()


def test_a_process_stopped_while_it_fills_the_cache_holds_up_no_other(tmp_path):
    program = """
import os, pathlib, signal, sys
from fwt_search.base.cache import cached_bytes
cached_bytes(pathlib.Path(sys.argv[1]), lambda: os.kill(os.getpid(), signal.SIGSTOP))
"""
    path = tmp_path / "graph"
    with ThreadPoolExecutor() as pool, subprocess.Popen([sys.executable, "-c", program, path]) as process:
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            assert pool.submit(cached_bytes, path, lambda: b"own").result(timeout=20) == b"own"
        finally:
            process.kill()
    assert [cached_bytes(path, lambda: b"first"), cached_bytes(path, lambda: b"second")] == [b"first", b"first"]


def test_a_search_stopped_in_the_cache_of_vectors_holds_up_no_other(tmp_path):
    program = """
import os, pathlib, signal, sys, types
from fwt_search.features.siglip import text_cache
with text_cache._opened(types.SimpleNamespace(folder=pathlib.Path(sys.argv[1]))) as cache, cache.transact():
    os.kill(os.getpid(), signal.SIGSTOP)
"""
    encoder = SimpleNamespace(folder=tmp_path, embed_all=lambda texts: [np.float32([len(text)]) for text in texts])
    with ThreadPoolExecutor() as pool, subprocess.Popen([sys.executable, "-c", program, tmp_path]) as process:
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            assert pool.submit(remembered_vectors, encoder, ["a cat"]).result(timeout=20) == [5]
        finally:
            process.kill()
