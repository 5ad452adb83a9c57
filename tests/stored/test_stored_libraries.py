"""Libraries of every format keep opening, whole, and keep saying the same."""

import json
import shutil

import pytest
from stored_library import FOLDER, results_of

from fwt_search import Library


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.zip")))
def test_a_stored_library_gives_the_same_results(name, tmp_path, sample_photos):
    shutil.unpack_archive(FOLDER / f"{name}.zip", path := tmp_path / "library")
    expected = json.loads((FOLDER / f"{name}.json").read_bytes())
    assert all(expected["searches"].values())
    assert results_of(path) == expected

    # It also goes on taking photos, and its codes still answer a new phrase.
    with Library(path, create=False) as library:
        library.index()
        library.add("grass", (sample_photos / "grass.png").read_bytes())
        assert library.search("grass")[0].id == "grass"
        assert library.search('"tabby with green eyes"')[0].id == expected["searches"]["Smudge"][0][0]
