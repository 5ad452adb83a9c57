"""Libraries that 0.1.0 left two photos into a change. Each has six files, now offline, and an added photo."""

import shutil
from pathlib import Path

import pytest
from strips import GradedModel

from fwt_search import Library

FOLDER = Path(__file__).with_name("halfway")


@pytest.mark.parametrize(
    ("change", "model", "qualities", "add_again"),
    [
        ("quality", GradedModel(), {"best": 2, "fast": 5}, [7]),
        ("model", GradedModel(scale=0.9), {"fast": 7}, []),
        ("encoder", GradedModel(code_identity="other"), {"fast": 7}, [7]),
    ],
)
def test_it_opens_whole_and_ends_its_change_without_the_photos(tmp_path, change, model, qualities, add_again):
    shutil.unpack_archive(FOLDER / f"{change}.zip", tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.glob("vectors/*")}
    with Library(tmp_path, model=model) as library:
        assert files == {path: path.read_bytes() for path in tmp_path.glob("vectors/*")}
        status = library.status()
        assert (status.outdated, status.qualities, status.add_again) == (5, qualities, add_again)
        assert [library.search(word).total for word in ("tiger", "walrus")] == [7, 1]
        assert library.check().damaged == {}
        library.index(model=GradedModel() if change == "encoder" else None)
        page = library.search("walrus")
        # The two that the other encoder had reached need their files to come back from it.
        assert (page.total, library.status().outdated) == ((2, 2) if change == "encoder" else (3, 0))
        assert (model.encoded, library.check().damaged) == ([], {})
        assert len(list(tmp_path.glob("vectors/*"))) == (4 if change == "encoder" else 3)
