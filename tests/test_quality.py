"""The default model on labelled photos, through the public API. The full measures are in docs/benchmarks.md."""

import json
import subprocess
import sys

import pytest
from corpus import expected_in

from fwt_search import Library

FLOORS = {"map": 0.70, "set_f1": 0.59, "phrase_f1": 0.57, "exclude_f1": 0.45, "exclude_ap": 0.50}
# Rounding differs between CPUs, and moves the leak by 0.009.
CEILINGS = {"exclude_leak10": 0.165, "algebra_faults": 0, "absent_share": 0.002}


@pytest.fixture(scope="module")
def scored(shared_data, tmp_path_factory):
    """Runs a scorer on COCO. The scorers share one library."""
    library = tmp_path_factory.mktemp("coco")

    def run(scorer):
        command = [sys.executable, shared_data.parent / "tools" / scorer, shared_data / "coco", "--library", library]
        return json.loads(subprocess.check_output(command))

    return run


def test_sentences_find_their_photos_on_coco(scored):
    scores = scored("score_sentences.py")
    assert scores["empty"] <= 0.03
    assert scores["found1"] >= 0.63
    assert scores["found10"] >= 0.92
    assert scores["wrong_thing"] <= 0.25
    assert scores["pair_f1"] >= scores["pair_f1_and"]


def test_search_quality_holds_on_coco(scored):
    scores = scored("score_search.py")
    assert {name: scores[name] for name, floor in FLOORS.items() if scores[name] < floor} == {}
    assert {name: scores[name] for name, ceiling in CEILINGS.items() if scores[name] > ceiling} == {}


def test_every_kind_of_file_is_found_by_each_of_its_keywords(shared_data, tmp_path):
    pytest.importorskip("rawpy")
    root = (shared_data / "formats").resolve()
    with Library(tmp_path / "library") as library:
        library.index(root)
        assert all(skipped.path.endswith(".jxl") for skipped in library.status().skipped)
        missed = [
            (photo["path"], keyword)
            for photo in expected_in(root).values()
            for keyword in photo["keywords"]
            if not photo["path"].endswith(".jxl")
            and str(root / photo["path"]) not in {hit.path for hit in library.search(include=[keyword])}
        ]
    assert missed == []
