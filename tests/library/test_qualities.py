"""A library's quality, with the real encoder."""

from dataclasses import replace
from threading import Event

import pytest
from oracle import afresh, contents
from PIL import Image
from strips import counts, names

import fwt_search
from fwt_search import CancelledError, InputError, Library
from fwt_search.features.siglip.features import SiglipFeatures

QUERIES = ("cat", "-cup")


@pytest.fixture
def folder(tmp_path, sample_photos):
    (tmp_path / "real").mkdir()
    for name in ("chelsea.png", "coffee.png", "rocket.jpg"):
        Image.open(sample_photos / name).reduce(2).save(tmp_path / "real" / name)
    return tmp_path / "real"


@pytest.fixture
def encoded(monkeypatch):
    """The quality of each encoding."""
    qualities, encode = [], SiglipFeatures.encode
    monkeypatch.setattr(SiglipFeatures, "encode", lambda x, image: qualities.append(x.quality) or encode(x, image))
    return qualities


def test_a_change_is_announced_resumed_and_ends_like_a_new_library(folder, tmp_path, encoded):
    stop, announced = Event(), []

    def watch(step):
        if "again at the quality 'fast'" in step.stage:
            announced.append(encoded.count("fast"))
            if step.done:
                stop.set()

    with Library(tmp_path / "library", progress=watch) as library:
        library.index(folder)
        before = contents(library, QUERIES)
        assert (library.status().quality, counts(library.index(quality="balanced"))) == ("balanced", {})
        with pytest.raises(InputError, match="no quality 'superb'"):
            library.index(quality="superb")
        with pytest.raises(CancelledError):
            library.index(quality="fast", cancel=stop)
        status = library.status()
        assert (announced[0], status.outdated, status.qualities) == (0, 0, {"balanced": 2, "fast": 1})
        for query, name in (('"tabby with green eyes"', "chelsea"), ('"an espresso on a saucer"', "coffee")):
            page = library.search(query)
            assert (names(page), page.notes) == ([name], ())
    with Library(tmp_path / "library") as library:
        encoded.clear()
        assert (counts(library.index()), encoded) == ({"reannotated": 2}, ["fast"] * 2)
        expected = afresh(tmp_path / "afresh", folder, queries=QUERIES, quality="fast")
        assert before != contents(library, QUERIES) == expected
        assert len(list(library.path.glob("vectors/codes*"))) == 1
        assert library.check().damaged == {}


def test_it_outlasts_a_change_of_model_and_holds_for_added_photos(folder, tmp_path, encoded):
    usual = fwt_search.load_model(quality="best")
    other = type(usual)(replace(usual.vocabulary, synonyms={}), usual.features, usual.scorer, usual.context)
    with Library(tmp_path / "library") as library:
        library.index(folder, quality="fast")
        assert counts(library.index(model=other)) == {"reannotated": 3}
    with Library(tmp_path / "library", model=other) as library:
        library.add(7, Image.new("RGB", (64, 64), "red"))
        assert encoded == ["fast"] * 4
        assert library.index(quality="balanced").add_again == [7]


def test_a_taught_example_that_has_left_keeps_teaching(folder, tmp_path):
    with Library(tmp_path / "library") as library:
        library.index(folder, quality="fast")
        library.teach("zorblat", folder / "chelsea.png")
        Image.open(folder / "chelsea.png").rotate(3).save(folder / "chelsea.png")
        library.index(quality="balanced")
        assert [hit.path for hit in library.search("zorblat")] == [str(folder / "chelsea.png")]


def test_other_models_have_none(library, photos, run):
    assert "only a model on siglip features" in run("index", photos, "--quality", "fast", status=2)[1]
    assert library.status().roots == []
