import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import strips
from hypothesis import settings

from fwt_search import Library
from scripts.common.photo_sets import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The labelled photo sets, which are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip(f"needs the photo sets in {DATA}, or where FWT_SEARCH_TEST_DATA says")
    return DATA


@pytest.fixture(scope="session")
def sample_photos():
    """The folder of freely licensed photos that scikit-image ships."""
    import skimage.data

    return Path(skimage.data.__file__).parent


@pytest.fixture
def model():
    return strips.StripModel()


@pytest.fixture
def library(tmp_path, model):
    with Library(tmp_path / "library", model=model) as opened:
        yield opened


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    strips.paint(folder / "a.png", tiger=0.9)
    strips.paint(folder / "b.png", tiger=0.8, river=0.9)
    strips.paint(folder / "trip" / "c.png", river=0.7, walrus=0.9)
    return folder


@pytest.fixture
def text_csv(tmp_path):
    def write(texts):
        with (tmp_path / "text.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("file", "text"), *texts.items()])
        return tmp_path / "text.csv"

    return write


@pytest.fixture(scope="session")
def bytecode_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture(scope="session")
def private_mounts(tmp_path_factory):
    """The start of a command whose mounts no other process sees, and which end with it."""
    prefix = ("unshare", "--map-root-user", "--mount")
    trial = [*prefix, "mount", "-t", "tmpfs", "tmpfs", tmp_path_factory.mktemp("mount")]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs to be allowed to mount")
    return prefix


@pytest.fixture
def start(tmp_path, bytecode_folder):
    """Starts the command line in a real process, with the strip model and this test's library."""
    processes = []

    def start(*arguments, env=None, **options):
        environment = os.environ | {"FWT_SEARCH_LIBRARY": str(tmp_path / "library")} | (env or {})
        if environment.pop("PYTHONDONTWRITEBYTECODE", None):  # Or every process would compile every module.
            environment.setdefault("PYTHONPYCACHEPREFIX", str(bytecode_folder))
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        processes.append(subprocess.Popen([sys.executable, strips.__file__, *arguments], env=environment, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def run(start):
    def run(*arguments, status=0, **options):
        process = start(*arguments, **options)
        output, errors = map(os.fsdecode, process.communicate(timeout=120))
        assert process.returncode == status, errors
        assert "Traceback" not in errors
        return output, errors

    return run
