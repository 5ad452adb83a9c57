"""Downloads, against a real server on the loopback address."""

import hashlib
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest

from fwt_search.base.cache import cached_file
from fwt_search.base.errors import ModelError
from fwt_search.features.siglip.checkpoint import REPOSITORY, REVISION, fetch
from fwt_search.features.siglip.downloads import FOLDER_VARIABLE, Published, download

CONTENT = bytes(range(256)) * 20_000
FILE = Published("weights.bin", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.authorizations.append(self.headers["Authorization"])
        if self.server.faults:
            if status := self.server.faults.pop(0):
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "30")
                self.end_headers()
            return
        if self.server.moved_to:
            self.send_response(302)
            self.send_header("Location", self.server.moved_to)
            self.end_headers()
            return
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if self.server.ranges else 0
        self.server.starts.append(start)
        self.send_response(206 if self.server.ranges else 200)
        if self.server.ranges:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(CONTENT[start : self.server.breaks_at][: self.server.most])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ranges, server.breaks_at, server.starts = True, None, []
        server.faults, server.most = [], None
        server.moved_to, server.authorizations = None, []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def server(monkeypatch, waits):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    with serving() as server:
        yield server


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_download_goes_on(server, tmp_path, ranges):
    steps = []

    def get():
        return cached_file(tmp_path / FILE.name, lambda draft: download(server.url, FILE, draft, steps.append))

    server.breaks_at, server.ranges = 3_000_000, ranges
    with pytest.raises(ModelError, match=r"^cannot download the model .*connect and run again[^\n]*$"):
        get()
    assert not (tmp_path / FILE.name).exists()
    server.breaks_at = None
    assert get().read_bytes() == CONTENT
    assert (server.starts[-1] > 2_000_000) == ranges
    assert steps[-1].done == steps[-1].total
    get()
    assert len(server.starts) == 8  # One that got somewhere, six that did not, and the last.


def test_a_busy_server_and_a_dropped_connection_are_tried_again(server, tmp_path, waits):
    server.faults = [503, None, 429, 502]
    download(server.url, FILE, draft := tmp_path / "draft", None)
    assert draft.read_bytes() == CONTENT
    assert waits == [1, 2, 31, 8]


def test_a_download_goes_on_for_as_long_as_it_gets_further(server, tmp_path):
    server.most = 500_000
    download(server.url, FILE, draft := tmp_path / "draft", None)
    assert draft.read_bytes() == CONTENT
    assert server.starts == list(range(0, len(CONTENT), 500_000))


@pytest.mark.parametrize(("status", "requests"), [(503, 6), (404, 1), (401, 1)])
def test_a_lasting_refusal_gets_one_line(server, tmp_path, status, requests):
    server.faults = [status] * 20
    with pytest.raises(ModelError, match=rf"^cannot download the model .*{status}[^\n]*$"):
        download(server.url, FILE, tmp_path / "draft", None)
    assert len(server.authorizations) == requests


def test_a_damaged_download_is_not_kept(server, tmp_path):
    (draft := tmp_path / "draft").write_bytes(b"wrong start")
    with pytest.raises(ModelError, match="damaged"):
        download(server.url, FILE, draft, None)
    assert not draft.exists()


def test_the_token_goes_to_the_hub_and_not_where_it_redirects(server, tmp_path):
    (draft := tmp_path / "draft").write_bytes(CONTENT[:1000])
    with serving() as storage:
        server.moved_to = storage.url
        download(server.url, FILE, draft, None)
    assert draft.read_bytes() == CONTENT
    assert (server.authorizations, storage.authorizations, storage.starts) == (["Bearer made-up"], [None], [1000])


def test_an_unusable_proxy_gets_one_line(server, tmp_path, monkeypatch):
    monkeypatch.setenv("all_proxy", server.url.replace("http", "socks4"))
    monkeypatch.setenv("no_proxy", "")
    huggingface_hub.close_session()
    with pytest.raises(ModelError, match=r"^cannot download the model .*check the proxy[^\n]*$"):
        download(server.url, FILE, tmp_path / "draft", None)


def test_a_copy_in_the_hubs_cache_is_used_only_if_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    copy = tmp_path / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION / FILE.name
    copy.parent.mkdir(parents=True)
    copy.write_bytes(CONTENT)
    assert fetch(FILE, tmp_path / "downloads", offline=True) == copy
    copy.write_bytes(CONTENT[::-1])
    with pytest.raises(ModelError, match="not on this machine yet"):
        fetch(FILE, tmp_path / "downloads", offline=True)


def test_offline_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    with pytest.raises(ModelError, match=FOLDER_VARIABLE):
        fetch(FILE, tmp_path, offline=True)


def test_a_local_folder_stands_in_for_the_hub_if_it_holds_the_right_file(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / FILE.name).write_bytes(CONTENT)
    assert fetch(FILE, tmp_path / "downloads", offline=True) == tmp_path / FILE.name
    (tmp_path / FILE.name).write_bytes(CONTENT[::-1])
    with pytest.raises(ModelError, match="not the file"):
        fetch(FILE, tmp_path / "downloads", offline=True)
