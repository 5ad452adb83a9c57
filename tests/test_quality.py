"""The default model on labelled photos, through the public API. The full measures are in docs/benchmarks.md."""

import numpy as np
import pytest
from corpus import expected_in

from fwt_search import Library, load_model
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.teaching.detector import Sample
from fwt_search.teaching.few_shot import fit_word
from scripts.common.photo_sets import PhotoSet
from scripts.quality.scorers import Searches, average_precision, score_sentences, score_words

# Rounding differs between CPUs, and moves a figure by up to 0.01.
FLOORS = {"map": 0.74, "set_f1": 0.62, "phrase_f1": 0.6, "exclude_f1": 0.46, "exclude_ap": 0.55, "person_f1": 0.88}
CEILINGS = {"exclude_leak10": 0.16, "algebra_faults": 0, "absent_share": 0.002}
CEILINGS |= {"rival_share": 0.06, "person_doubt": 0.25}


@pytest.fixture(scope="module")
def coco(shared_data, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("coco")) as library:
        library.index(shared_data / "coco" / "images")
        yield library, PhotoSet.read(shared_data / "coco" / "labels.csv")


def test_a_wanted_photo_that_is_not_ranked_counts_against_the_ranking():
    wanted = np.array([True, False, True, True])
    assert average_precision(np.array([2, 1, 0]), wanted) == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert average_precision(np.array([], int), wanted) == 0


def test_a_scorer_judges_only_the_photos_of_its_set(library, photos):
    library.index(photos)
    search = Searches(library, PhotoSet(["c.png", "b.png"], [["river"], ["tiger", "river"]], ["", ""]))
    assert search.ranking("river").tolist() == [1, 0]
    assert search.matches("tiger").tolist() == [False, True]


def test_sentences_find_their_photos_on_coco(coco):
    scores = score_sentences(*coco)
    assert scores["empty"] <= 0.03
    assert scores["found1"] >= 0.63
    assert scores["found10"] >= 0.92
    assert scores["wrong_thing"] <= 0.25
    assert scores["pair_f1"] >= scores["pair_f1_and"]


def test_search_quality_holds_on_coco(coco):
    scores = score_words(*coco)
    assert {name: scores[name] for name, floor in FLOORS.items() if scores[name] < floor} == {}
    assert {name: scores[name] for name, ceiling in CEILINGS.items() if scores[name] > ceiling} == {}


@pytest.mark.parametrize("word", ["horse", "Pferd", "caballo"])
def test_a_zebra_is_no_horse_in_any_language(coco, word):
    search, truth = Searches(*coco), coco[1].truth(1)
    found = search.matches(word)
    assert (found & truth["horse"]).any()
    assert not (found & truth["zebra"]).any()


def test_unrelated_examples_seldom_share_a_look_in_a_small_library(coco):
    model, random = load_model(), np.random.default_rng(0)
    with coco[0]._store.reading() as snapshot:
        photos = Sample.read(snapshot.vectors, snapshot.vectors.starts[snapshot.vectors.starts >= 0], model)
    draws = (random.permutation(len(photos)) for _ in range(150))
    assert np.mean([fit_word(SiglipParts.of(model), photos[x[:3]], photos[x[3:15]]).is_clear for x in draws]) <= 0.15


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
