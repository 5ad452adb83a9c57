"""Sentences with the real model, on photos whose content is plain."""

import shlex
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import fwt_search
from fwt_search import Library, Term
from fwt_search.features.siglip.encoder import Encoder

SAMPLES = {"cat": "chelsea.png", "coffee": "coffee.png", "rocket": "rocket.jpg", "astronaut": "astronaut.png"}


@pytest.fixture(scope="module")
def album(tmp_path_factory, sample_photos):
    images = {name: Image.open(sample_photos / file).convert("RGB") for name, file in SAMPLES.items()}
    red = Image.open(sample_photos / "motorcycle_left.png").convert("RGB")
    with Library(tmp_path_factory.mktemp("album")) as library:
        library.add_many(images.items())
        library.add("red", red, text="Anna at the workshop", taken="2019-05-01")
        library.add("blue", np.asarray(red)[..., ::-1].copy(), taken="2021-05-01")
        library.add("grass", Image.open(sample_photos / "grass.png"), text="The kids are chasing a very fast kite")
        yield library


def found(library, query, **options):
    return {hit.id for hit in library.search(query, **options)}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a cup of coffee on a wooden table", "coffee"),
        ("cat looking at the camera", "cat"),
        ("smiling woman in a space suit", "astronaut"),
        ("a zebra on a wooden table", ""),
        ("dog looking at the camera", ""),
        ("red motorcycle", "red"),
        ("blue motorcycle", "blue"),
        ("green motorcycle", ""),
        ("motorcycle that is not red", "blue"),
        ("rotes Motorrad", "red"),
        ("motorcycle parked in a garage", "red blue"),
        ("Anna's motorcycle parked in a garage", "red"),
        ("motorcycle parked in a garage in 2021", "blue"),
        ("motorcycle parked in a garage -anna", "blue"),
        ("kids chasing a kite", "grass"),
        ("eine Tasse Kaffee", "coffee"),
        ("foto de un gato", "cat"),
        ("动物", "cat"),
        ("没有猫的动物", ""),
        ("ракета на стартовой площадке", "rocket"),
    ],
)
def test_a_sentence_finds_what_it_says(album, query, expected):
    assert found(album, query) == set(expected.split())


LEAVES = st.sampled_from(["red motorcycle", "a cup on a table", "smiling woman", "kids chasing a kite", "cat", "Katze"])
CUTS = st.sampled_from([0.5, 0.5, 0, 0.1, 0.9])


@settings(max_examples=40)
@given(LEAVES, LEAVES, CUTS, CUTS)
def test_descriptions_are_sets(album, one, other, cut, exclude_cut):
    a, b, not_b = (found(album, text, threshold=x) for text, x in ((one, cut), (other, cut), (other, exclude_cut)))
    options = {"threshold": cut, "exclude_threshold": exclude_cut}
    assert found(album, f"{one} -({other})", **options) == a - not_b
    assert found(album, f"{one} AND {other}", **options) == a & b
    assert found(album, f"({one}) OR ({other})", **options) == a | b


def test_a_verdict_on_a_thing_holds_for_the_descriptions_that_name_it(album):
    album.teach("motorcycle", not_photos="blue")
    try:
        assert "blue" not in found(album, "motorcycle parked in a garage")
    finally:
        album.unteach("motorcycle")


def test_a_foreign_word_says_what_it_was_taken_for(album):
    results = album.search("Katze")
    assert (results.notes, results.suggestion) == (("'Katze' also finds 'cat'",), None)


def test_a_sentence_takes_one_pass_of_the_text_tower_and_none_in_the_next_run(album, monkeypatch):
    passes, embed_all = [], Encoder.embed_all
    monkeypatch.setattr(Encoder, "embed_all", lambda self, texts: passes.extend(texts) or embed_all(self, texts))
    query = Term(f"a tall rocket {time.time_ns()}", "about")
    for _ in range(2):
        with Library(album.path, model=fwt_search.load_model()) as library:
            library.search(query)
    assert passes == [query.text]


@pytest.mark.parametrize("typed", ["motorcycle -peple", "(cat OR rockte) -'a big motorcycel'"])
def test_a_suggestion_can_be_pasted_into_a_shell(album, typed):
    def search(text):
        command = f"{shlex.quote(sys.executable)} -m fwt_search search --library {shlex.quote(str(album.path))} {text}"
        return subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stderr

    suggestion = search(shlex.quote(typed)).partition("Did you mean: ")[2].splitlines()[0]
    errors = search(suggestion)
    assert f"for {album.search(typed).suggestion}\n" in errors
    assert "Did you mean" not in errors
