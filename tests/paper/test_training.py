"""The paper's system, trained on painted landscapes: one thing above another."""

import csv
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import fwt_search
from fwt_search.base.errors import InputError
from fwt_search.evaluation.run import evaluate_on
from fwt_search.features.dct import DctFeatures
from fwt_search.features.interface import Bag
from fwt_search.models.files import save_model
from fwt_search.models.interface import Text
from fwt_search.models.loading import load_model
from fwt_search.training.added_words import add_words
from fwt_search.training.examples import load_examples
from fwt_search.training.options import TrainingOptions
from fwt_search.training.run import train_on

COLOURS = {
    "sky": (120, 170, 240),
    "sea": (10, 60, 140),
    "tree": (20, 90, 30),
    "grass": (120, 190, 60),
    "wall": (170, 80, 60),
    "road": (90, 90, 90),
    "lava": (250, 120, 0),
}
SCENES = {"Hawaii": ("sky", "sea"), "Sherwood": ("tree", "grass"), "Berlin": ("wall", "road")}
SMALL = {"photo_components": 4, "word_components": 4, "tag_photos": 3}


def write_set(folder, scenes, each, seed):
    random = np.random.default_rng(seed)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "keywords", "text"])
        for number, (place, things) in enumerate([*scenes.items()] * each):
            pixels = np.repeat([COLOURS[thing] for thing in things], 16, axis=0)[:, None] + random.normal(0, 5, 3)
            pixels = pixels + random.normal(0, 8, (32, 48, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")
            table.writerow([f"{number}.png", ";".join(things), place])
    return folder / "labels.csv"


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FWT_SEARCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return load_examples(write_set(tmp_path_factory.mktemp("training"), SCENES, 12, 0), DctFeatures())


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return load_examples(write_set(tmp_path_factory.mktemp("unseen"), SCENES, 3, 1), DctFeatures())


@pytest.fixture(scope="module")
def models(examples):
    return {
        "sml": train_on(examples, TrainingOptions("sml"), photo_components=4, word_components=4),
        "fwt": train_on(examples, TrainingOptions(), **SMALL),
        "views": train_on(examples, TrainingOptions(), views="luminance,22-63", candidates=4, tags="joint", **SMALL),
    }


@pytest.mark.parametrize("name", ["sml", "fwt", "views"])
def test_unseen_photos_match_their_words(models, unseen, name):
    figures = evaluate_on(models[name], unseen, TrainingOptions(), text=False)
    assert figures["label_map"] == figures["image_map"] == 1
    assert figures["match_f1"] > 0.9


@pytest.mark.parametrize("name", ["sml", "fwt", "views"])
def test_onnx_agrees_with_numpy_even_on_flat_and_tiny_photos(models, unseen, name, tmp_path, sample_photos):
    model = models[name]
    save_model(model, tmp_path / "model.onnx")
    assert load_model(str(tmp_path / "model.onnx")).identity == model.identity
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    images = [Image.new("RGB", (1, 1), colour) for colour in ("black", "white", COLOURS["sea"])]
    images.append(Image.open(sample_photos / "astronaut.png"))
    bags = [*unseen.bags(), *(model.features.bag(model.features.encode(image)[0]) for image in images)]
    for vectors in [bags[0].vectors[:1], *(bag.vectors for bag in bags)]:
        expected = model.predict(vectors)
        for key, found in zip(expected, session.run(list(expected), {"features": vectors}), strict=True):
            assert np.abs(found - expected[key]).max() < 1e-4


def test_a_seed_gives_one_model_on_any_number_of_threads(examples, models):
    assert train_on(examples, TrainingOptions(threads=1), **SMALL).identity == models["fwt"].identity
    assert train_on(examples, TrainingOptions(seed=1), **SMALL).identity != models["fwt"].identity


@pytest.mark.parametrize("name", ["fwt", "views"])
def test_a_tag_finds_photos_without_text(models, unseen, name, tmp_path):
    assert models[name].context.tags == ("berlin", "hawaii", "sherwood")
    save_model(models[name], tmp_path / "model.npz")
    with fwt_search.Library(tmp_path / "library") as library:
        library.index(unseen.files[0].removesuffix("0.png"), model=tmp_path / "model.npz")
        assert {hit.path for hit in library.search("hawaii")} == set(unseen.files[::3])
        assert {hit.path for hit in library.search("grass")} == set(unseen.files[1::3])


def test_a_tag_tips_a_doubtful_photo(models):
    model = models["fwt"]
    for place, things in SCENES.items():
        found = model.infer(np.zeros(6, np.float32), model.read(Text(sentences=(place,)))).probabilities
        assert {model.vocabulary.words[word] for word in np.argsort(found)[-2:]} == set(things)


@pytest.mark.parametrize("name", ["sml", "fwt", "views"])
def test_a_word_is_added_and_no_other_score_moves(models, unseen, name, tmp_path):
    labels = write_set(tmp_path, {"Etna": ("sky", "lava")}, 5, 2)
    old, new = models[name], add_words(models[name], labels)
    assert new.vocabulary.words == (*old.vocabulary.words, "lava")
    for bag in unseen.bags():
        before, after = (model.scorer.score(bag.vectors)["scores"] for model in (old, new))
        assert after[:6] == pytest.approx(before, abs=1e-3)
        assert new.predict(bag.vectors)["probabilities"][6] < 0.5
    write_set(tmp_path, {"Etna": ("sky", "lava")}, 1, 3)
    assert new.predict(load_examples(labels, new.features).bag(0).vectors)["probabilities"][6] > 0.5
    with pytest.raises(InputError, match="no word that the model lacks"):
        add_words(new, labels)


class Regions(DctFeatures):
    """Bags as an encoder gives them: a varying handful of long unit vectors, one dimension of them constant."""

    name, dimensions = "regions", 768

    def bag(self, code):
        patches = super().bag(code)
        step = 57 + int(code["luminance"][0]) % 80
        vectors = patches.vectors[::step] @ np.random.default_rng(0).normal(size=(64, 768)).astype(np.float32)
        vectors[:, 0] = 0
        return Bag(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), patches.masks[::step])


def test_a_few_long_vectors_a_photo(examples, unseen):
    model = train_on(replace(examples, features=Regions()), TrainingOptions("sml"))
    assert evaluate_on(model, replace(unseen, features=Regions()), TrainingOptions())["label_map"] == 1


@pytest.mark.parametrize("method", ["sml", "fwt"])
def test_two_flat_photos_are_enough(tmp_path, method):
    for colour in ("black", "white"):
        (tmp_path / colour).mkdir()
        Image.new("L", (2, 2), colour).save(tmp_path / colour / "photo.png")
    examples = load_examples(tmp_path, DctFeatures())
    model = train_on(examples, TrainingOptions(method))
    found = np.array([model.predict(bag.vectors)["probabilities"] for bag in examples.bags()])
    assert ((found >= 0.5) == examples.labels).all()


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("fwt", {"topics": 0}, "topics must be a whole number"),
        ("fwt", {"word_components": 2.5}, "word-components must be a whole number"),
        ("fwt", {"rarity": float("nan")}, "rarity must be from 0 to 1"),
        ("fwt", {"tags": "all"}, "tags must be one of"),
        ("fwt", {"views": "all,60-64"}, "no view '60-64'"),
        ("sml", {"topics": 5}, "has no option topics"),
        ("sml", {"tags": "joint"}, "has no option tags"),
        ("fwt", {"topics": 10**8}, "topics must be a whole number from 1 to 2,000"),
        ("sml", {"word_components": 10**8}, "word-components must be a whole number from 1 to"),
        ("fwt", {"rarity": "0.5"}, "rarity must be from 0 to 1"),
    ],
)
def test_bad_options_are_named_before_any_photo_is_read(tmp_path, method, options, message):
    with pytest.raises(InputError, match=message):
        fwt_search.train(tmp_path / "absent.csv", method=method, features="dct", **options)


def test_spellings_that_a_search_confuses_are_one_word_and_doubtful_ones_are_named(examples, tmp_path):
    def train(keywords, **options):
        with (tmp_path / "labels.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("file", "keywords"), *zip(examples.files, keywords * 2, strict=False)])
        return fwt_search.train(tmp_path / "labels.csv", warn=warnings.append, **options)

    warnings = []
    keywords = ["Café;tree", "cafe;trees", "café;CAFE", "sky, sea;???", "!!!"]
    model = train(keywords, method="sml", features="dct", word_components=2)
    assert model.vocabulary.words == ("!!!", "???", "café", "sky, sea", "tree", "trees")
    assert model.frequencies.tolist() == [2, 2, 6, 2, 2, 2]
    for named, warning in zip(("'cafe = café'", "'sky, sea'", "'tree / trees'"), warnings, strict=True):
        assert named in warning
    assert train(["cafe;cafes"], add_to=model).vocabulary.words[6:] == ("cafes",)
    assert [": 'café / cafes'." in warning for warning in warnings[3:]] == [True]
