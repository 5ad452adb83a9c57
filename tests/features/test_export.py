"""The encoder's files in the cache: damaged, half written, written twice at once, or in an odd place."""

import multiprocessing
import os
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import count

import numpy as np
import pytest
import tiny_siglip
from PIL import Image

from fwt_search import ModelError
from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.features.siglip.downloads import FOLDER_VARIABLE
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.inspection import find_checkpoint
from fwt_search.features.siglip.measuring import run_in_float
from fwt_search.features.siglip.qualities import PLANS

IMAGE = Image.fromarray(np.random.default_rng(0).integers(256, size=(60, 60, 3), dtype=np.uint8))
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links and names of any bytes")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    tiny_siglip.write_checkpoint(folder := tmp_path_factory.mktemp("tiny"))
    checkpoint = find_checkpoint(str(folder))
    return checkpoint, run_in_float(checkpoint, [IMAGE]).ranges


def vectors(source):
    encoder = Encoder(*source)
    return np.vstack([*(encoder.regions(IMAGE, quality)[0] for quality in PLANS), encoder.embed("a dog")]).tobytes()


@pytest.fixture
def expected(source, tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return vectors(source)


@pytest.mark.parametrize("name", ["vision.weights", "vision.best.onnx", "tokens.npy", "spiece.model"])
def test_a_damaged_file_is_named_and_deleting_it_helps(source, expected, name, capfd):
    path = Encoder(*source).folder / name
    data = path.read_bytes()
    half = len(data) // 2
    for damaged in (b"", data[:half], data[:half] + bytes([data[half] ^ 0x40]) + data[half + 1 :]):
        path.unlink()  # Windows overwrites no mapped file.
        path.write_bytes(damaged)
        os.utime(path, (0, 0))
        with pytest.raises(ModelError, match=rf"^{re.escape(str(path))} is damaged: delete that file[^\n]*$"):
            vectors(source)
    path.unlink()
    assert vectors(source) == expected
    assert capfd.readouterr() == ("", "")


def test_an_export_may_be_stopped_at_any_file(source, expected, monkeypatch):
    syncs, stop = count(), 0

    def fsync(_):
        if next(syncs) == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", fsync)
    for stop in range(0, 18, 2):  # noqa: B007
        shutil.rmtree(Encoder(*source).folder)
        syncs = count()
        with pytest.raises(KeyboardInterrupt):
            vectors(source)
        assert vectors(source) == expected


def test_processes_may_export_at_once(source, expected):
    shutil.rmtree(Encoder(*source).folder)
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        found = [pool.submit(Encoder(*source).regions, IMAGE, quality) for quality in PLANS]
    assert expected.startswith(np.vstack([future.result()[0] for future in found]).tobytes())


@linux
def test_a_cache_may_be_copied_and_linked_to(source, expected, tmp_path, monkeypatch):
    shutil.copytree(tmp_path / "cache", tmp_path / "é 写真", copy_function=shutil.copyfile)
    (tmp_path / "link").symlink_to("é 写真")
    monkeypatch.delattr(type(source[0]), "files")
    for name in ("é 写真", "link"):
        monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / name))
        assert vectors(source) == expected


@linux
def test_a_cache_that_the_runtime_cannot_name_gets_advice_that_helps(source, tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / os.fsdecode(b"\xff")))
    with pytest.raises(ModelError, match=f"not UTF-8: set {CACHE_VARIABLE}"):
        vectors(source)
