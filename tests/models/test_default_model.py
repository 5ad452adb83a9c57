"""The real default model, on real photos."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fwt_search import Library
from fwt_search.models.interface import POSTING_FLOOR, Text
from fwt_search.models.loading import load_model

PHOTOS = ("chelsea.png", "astronaut.png", "camera.png", "coffee.png", "rocket.jpg", "grass.png")
CAT, ASTRONAUT, PHOTOGRAPHER, COFFEE, ROCKET, GRASS = range(len(PHOTOS))


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def images(sample_photos):
    return [Image.open(sample_photos / name).convert("RGB") for name in PHOTOS]


@pytest.fixture(scope="module")
def codes(model, images):
    return np.concatenate([model.encode(image) for image in images])


@pytest.fixture(scope="module")
def annotations(model, codes):
    return model.annotate(codes, [Text()] * len(codes))


@pytest.fixture(scope="module")
def find(model, sample_photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number, name in enumerate(PHOTOS):
        shutil.copyfile(sample_photos / name, folder / f"{number}{name[-4:]}")
    with Library(tmp_path_factory.mktemp("library"), model=model) as library:
        library.index(folder)
        yield lambda query, **options: [int(hit.path[-5]) for hit in library.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("cat", {CAT}),
        ("CATS", {CAT}),
        ("animal", {CAT}),
        ("people", {ASTRONAUT, PHOTOGRAPHER}),
        ("person -astronaut", {PHOTOGRAPHER}),
        ("coffee OR rocket -person", {COFFEE, ROCKET}),
        ("grass with no people", {GRASS}),
        ('"espresso on a wooden table"', {COFFEE}),
        ("Emma OR Anna OR Hugh OR Smith", set()),
        ("penguin OR walrus OR quokka", set()),
    ],
)
def test_queries_find_what_the_photos_show(find, query, expected):
    assert set(find(query)) == expected


def test_threshold_zero_ranks_all_that_is_not_excluded(find):
    ranking = find("cat -person", threshold=0)
    assert ranking[0] == CAT
    assert set(ranking) == {CAT, COFFEE, ROCKET, GRASS}


@pytest.mark.parametrize("word", ["cat", "person", "barista", "spoon", "sky", "zebra", "dog", "kitten", "pet", "face"])
def test_a_scan_gives_what_the_postings_hold(model, codes, annotations, word):
    scanned = model.scanner(word)(codes, annotations.summaries)
    assert scanned == pytest.approx(annotations.seen[:, model.word_id(word)], abs=1e-3)


def test_a_clear_animal_explains_away_its_rivals_but_not_its_own_lineage(model, codes):
    vectors = model.features.bag(codes[CAT]).vectors
    loss = replace(model.scorer, rivals=None).score(vectors)["scores"] - model.scorer.score(vectors)["scores"]
    assert all(loss[model.word_id(word)] > 0.5 for word in ("dog", "tiger", "bird"))
    assert loss[model.word_id("face")] > 0
    assert all(loss[model.word_id(word)] == 0 for word in ("cat", "kitten", "pet", "animal", "couch", "person"))


def test_a_second_animal_in_its_own_regions_stays(model):
    looks = model.scorer.embeddings - model.scorer.embeddings.mean(axis=0)
    cat, dog = (model.features.codec.mean + 0.7 * looks[model.word_id(word)] for word in ("cat", "dog"))
    vectors = np.array([cat, *[cat] * 22, *[dog] * 3])
    loss = replace(model.scorer, rivals=None).score(vectors)["scores"] - model.scorer.score(vectors)["scores"]
    assert loss[model.word_id("dog")] < 0.2 < 1 < loss[model.word_id("fox")]


def test_broad_words_are_improbable_where_they_are_absent(model, annotations):
    for word, photos in {"person": [COFFEE, GRASS], "animal": [COFFEE, ROCKET], "vehicle": [CAT, COFFEE]}.items():
        assert annotations.seen[photos, model.word_id(word)].max() < POSTING_FLOOR, word
    assert annotations.seen[CAT, model.word_id("person")] < 0.3, "a face alone makes no person"


def test_a_code_depends_on_its_own_pixels_alone(model, images, codes):
    with ThreadPoolExecutor(3) as pool:
        again = np.concatenate(list(pool.map(model.encode, images[::-1])))
    assert again[::-1].tobytes() == codes.tobytes()


def test_a_word_is_at_least_as_probable_as_its_kinds(model, annotations):
    for word, implied in model.vocabulary.broader.items():
        broader = annotations.seen[:, [model.word_id(x) for x in implied]]
        assert (broader >= annotations.seen[:, [model.word_id(word)]]).all(), word


@pytest.mark.parametrize(("size", "colour"), [((1, 1), "black"), ((3000, 2), "white"), ((64, 64), "grey")])
def test_flat_and_thin_photos_get_finite_probabilities(model, size, colour):
    result = model.annotate(model.encode(Image.new("RGB", size, colour)), [Text()])
    assert np.isfinite(result.seen).all()
    assert result.seen[0, model.word_id("person")] < 0.5


def test_a_thing_is_located_where_it_is(model, images):
    pair = Image.new("RGB", (600, 300))
    pair.paste(images[COFFEE].resize((300, 300)))
    pair.paste(images[CAT].resize((300, 300)), (300, 0))
    code = model.encode(pair)
    summary = model.annotate(code, [Text()]).summaries
    x = {term: model.locate(code, summary, term)[0].point[0] for term in ("cup", "animal", "tabby with green eye")}
    assert x["cup"] < 0.5 < min(x["animal"], x["tabby with green eye"])


def test_text_raises_what_it_names_but_invents_nothing(model, codes, annotations):
    result = model.annotate(codes[[COFFEE]], [Text(sentences=("A spoon, a table and a zebra",))])
    spoon, zebra = model.word_id("spoon"), model.word_id("zebra")
    assert result.fused[0, spoon] > result.seen[0, spoon]
    assert result.fused[0, zebra] < POSTING_FLOOR
    assert (result.seen == annotations.seen[COFFEE]).all()
    assert (result.fused >= result.seen).all()


def test_names_are_penalised_and_descriptions_are_not(model):
    assert all(model.concepts(name)[0].bias < -3 for name in ("emma", "anna", "hugh", "smith", "sarah", "mohammed"))
    assert all(model.concepts(text)[0].bias >= 0 for text in ("quokka", "smiling", "cosy", "girl with red hair"))


def test_a_prop_and_its_name_make_no_person(model, codes):
    result = model.annotate(codes[[COFFEE]], [Text(names=("coffee",), keywords=("espresso bar",))])
    assert result.fused[0, model.word_id("barista")] <= result.fused[0, model.word_id("person")] < 0.5


@pytest.mark.parametrize(
    ("text", "related", "unrelated"),
    [
        (Text(names=("Serengeti 2019",)), "zebra", "couch"),
        (Text(keywords=("Crufts dog show",)), "poodle", "zebra"),
        (Text(sentences=("We spent the whole of our second week with the children in the Serengeti",)), "zebra", "car"),
    ],
)
def test_text_points_to_words_that_it_does_not_spell(model, text, related, unrelated):
    relatedness = model.read(text).relatedness
    assert relatedness[model.word_id(related)] > 0.2
    assert relatedness[model.word_id(unrelated)] == 0


def test_a_keyword_of_the_vocabulary_is_no_hint_of_its_neighbours(model):
    assert not model.read(Text(keywords=("Zebras",))).relatedness.any()


@pytest.mark.parametrize("folder", ["Pets", "Serengeti", "Our kitchen", "Space Center"])
def test_a_hint_makes_no_match_of_what_the_pixels_doubt(model, codes, folder):
    text = Text(names=(folder,))
    result, evidence = model.annotate(codes, [text] * len(codes)), model.read(text)
    hinted = (evidence.relatedness > 0) & (model.hierarchy.lift(evidence.mentions) == 0)
    assert (result.fused > result.seen)[:, hinted].any()
    assert result.fused[hinted & (result.seen < 0.3)].max() < 0.5


@pytest.mark.parametrize("name", ["IMG 0042 copy", "DSCN 1", "New folder", "Camera", "3 fa 85 f 64 5717 bfc 2 c"])
def test_names_that_machines_give_say_nothing(model, name):
    assert model.read(Text(names=(name,))) is None


def test_a_name_or_a_modifier_counts_less_than_a_statement(model):
    def strength(word, **text):
        return model.read(Text(**text)).mentions[model.word_id(word)]

    assert strength("river", sentences=("A hut by the river",)) == 1
    assert strength("dog", sentences=("A dog swimming",)) == 1
    assert 0 < strength("river", names=("By the river",)) < 1
    assert 0 < strength("light", sentences=("A light carpet",)) < 1
