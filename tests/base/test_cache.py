import os

import platformdirs
import pytest

from fwt_search.base.cache import CACHE_VARIABLE, cache_folder, private_folder

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs modes")


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.fixture
def open_folder(tmp_path):
    (folder := tmp_path / "open").mkdir()
    folder.chmod(0o775)
    return folder


def test_the_default_cache_is_closed_even_if_it_was_open(open_folder, monkeypatch):
    monkeypatch.delenv(CACHE_VARIABLE, raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_dir", lambda name: str(open_folder))
    assert (cache_folder(), mode(open_folder)) == (open_folder, 0o700)


def test_a_named_cache_is_private_if_it_is_new(open_folder, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(open_folder / "new"))
    assert (mode(cache_folder()), mode(open_folder)) == (0o700, 0o775)


def test_a_shared_cache_stays_open_but_not_what_comes_from_photos(open_folder, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(open_folder))
    (open_folder / "features").mkdir(0o755)
    assert (mode(private_folder("features")), mode(private_folder("words")), mode(open_folder)) == (0o700, 0o700, 0o775)
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert private_folder("features") == open_folder / f"features-{other}"
