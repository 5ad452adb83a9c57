"""A checkpoint by its name, against a stand-in for the hub on the loopback address."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40
FILES = {
    "config.json": json.dumps({"model_type": "siglip"}).encode(),
    "tokenizer.model": b"pieces",
    "model.safetensors": b"weights" * 1000,
}
FETCH = """
from fwt_search.features.siglip.inspection import find_checkpoint

checkpoint = find_checkpoint("someone/private")
print(checkpoint.revision, *(len(path.read_bytes()) for path in checkpoint.files()))
"""


class PrivateHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = FILES.get(self.path.rpartition("/")[2], b"")
        if self.headers["Authorization"] != "Bearer made-up":
            content = b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


def test_a_private_checkpoint_is_fetched_and_nothing_is_printed(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), PrivateHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "FWT_"))} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_TOKEN": "made-up",
            "FWT_SEARCH_CACHE": str(tmp_path / "cache"),
            "TQDM_POSITION": "-1",  # The hub's client then draws its bars as on a terminal.
        }
        done = subprocess.run([sys.executable, "-c", FETCH], env=environment, capture_output=True, text=True)
        server.shutdown()
    assert (done.stdout.split(), done.stderr) == ([COMMIT, "6", "7000"], "")
