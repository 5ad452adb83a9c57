"""What models leave alone in the program that uses them."""

import os
import subprocess
import sys
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fwt_search.base.cache import cached_file
from fwt_search.base.errors import ModelError
from fwt_search.base.runtime import open_session
from fwt_search.training.options import TrainingOptions

# It stops short of loading the runtime, so that nothing is reported even if the test fails.
SETTING_AT_IMPORT = """
import os, sys

def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(stop)
import fwt_search
fwt_search.load_model().prepare()
"""


@pytest.mark.parametrize(("given", "expected"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_the_runtimes_telemetry_is_off_unless_the_user_has_chosen(given, expected):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"} | given
    assert subprocess.check_output([sys.executable, "-c", SETTING_AT_IMPORT], env=environment).split() == [
        expected.encode()
    ]


@pytest.mark.parametrize("content", [b"", b"noise"])
def test_a_graph_that_cannot_run_gets_one_line_and_nothing_is_printed(tmp_path, capfd, content):
    (graph := tmp_path / "scorer.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"^ONNX Runtime cannot run the model[^\n]*$"):
        open_session(graph)
    assert capfd.readouterr() == ("", "")


def test_overlapping_trainings_give_back_the_hosts_blas_threads():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    if not threads():
        pytest.skip("this BLAS has no thread setting")
    with threadpool_limits(3):
        first, second = (TrainingOptions(threads=1).map("Counting", abs, [1, 2]) for _ in range(2))
        assert (next(first), next(second), list(first)) == (1, 1, [2])
        assert threads() == {1}
        assert list(second) == [2]
        assert threads() == {3}


def test_a_second_writer_of_a_cached_file_waits_for_the_first(tmp_path):
    started, writes = threading.Event(), []

    def write(draft):
        started.set()
        time.sleep(0.2)
        writes.append(draft.write_bytes(b"whole"))

    first = threading.Thread(target=cached_file, args=(tmp_path / "file", write))
    first.start()
    started.wait()
    assert cached_file(tmp_path / "file", write).read_bytes() == b"whole"
    first.join()
    assert writes == [5]
