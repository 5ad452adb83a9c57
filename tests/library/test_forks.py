"""A library on both sides of a `fork`, in real processes."""

import os
import subprocess
import sys

import forking
import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def run(program, folder):
    done = subprocess.run([sys.executable, forking.__file__, program, folder], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stdout


@pytest.mark.parametrize(
    "program", ["when_idle", "among_threads", "beside_a_stuck_thread", "in_a_run", "with_the_default_model"]
)
def test_parent_and_child_both_go_on_and_exit_cleanly(program, tmp_path):
    run(program, tmp_path)


def test_a_child_does_not_keep_the_lock_of_a_parent_that_died(tmp_path):
    assert run("outliving_the_parent", tmp_path) == b"used\n"
