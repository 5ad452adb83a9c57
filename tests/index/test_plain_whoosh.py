"""The manual's search with Whoosh alone, against ours."""

import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sidecars import describe
from stored_library import FOLDER
from strips import WORDS, StripModel, paint

from fwt_search import Library

MANUAL = (Path(__file__).parents[2] / "docs" / "development" / "storage-format.md").read_text("utf-8")
SCRIPT = f"""
import json, sys
sys.modules["fwt_index"] = sys.modules["fwt_search"] = None
{re.search(r"with Whoosh alone.*?```py(.*?)```", MANUAL, re.DOTALL)[1]}
print(json.dumps([search(sys.argv[1], word) for word in sys.argv[2:]]))
"""


def assert_the_same(path, library, words):
    plain = json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, path, *words]))
    for word, found in zip(words, plain, strict=True):
        hits = library.search(include=[word], limit=None)
        assert [path for path, _ in found] == [hit.path for hit in hits] != []
        assert [score for _, score in found] == pytest.approx([hit.score for hit in hits], abs=1e-6)


def test_with_text_ties_and_replaced_photos(tmp_path):
    chance, folder = random.Random(0), tmp_path / "photos"
    with Library(path := tmp_path / "library", model=StripModel()) as library:
        for numbers in (range(150), range(140, 160)):
            for number in numbers:
                levels = {word.replace(" ", "_"): chance.choice((0, 0.5, 1, chance.random())) for word in WORDS}
                photo = paint(folder / f"{number}.png", **levels)
                describe(photo, dc_subject=chance.sample(WORDS, 1), dc_title=[", ".join(chance.sample(WORDS, 2))])
            library.index(folder)
            (folder / f"{numbers.start}.png").unlink()
        assert len(list((path / "text").iterdir())) > 1
        assert_the_same(path, library, WORDS)


def test_in_an_upgraded_library(tmp_path):
    shutil.unpack_archive(FOLDER / "format-1.zip", tmp_path)
    with Library(tmp_path, offline=True) as library:
        assert_the_same(tmp_path, library, ["animal", "coffee", "rocket", "person"])
