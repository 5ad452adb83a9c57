"""Another checkpoint, from its folder to a search."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sentencepiece
import tiny_siglip
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tiny_siglip import CONFIG, TEXT, VISION, Reference

import fwt_search
from fwt_search import InputError, ModelError
from fwt_search.base.arrays import unit
from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.features.siglip.downloads import FOLDER_VARIABLE, Published
from fwt_search.features.siglip.geometry import geometry_of
from fwt_search.features.siglip.inspection import find_checkpoint
from fwt_search.features.siglip.measuring import SAMPLE_TEXTS, run_in_float
from fwt_search.features.siglip.qualities import PLANS
from fwt_search.models.builtin import builtin_calibration


@pytest.fixture(scope="module")
def home(tmp_path_factory, sample_photos):
    home, random = tmp_path_factory.mktemp("conversion"), np.random.default_rng(0)
    (home / "photos").mkdir()
    for name in ("chelsea.png", "coffee.png", "rocket.jpg", "astronaut.png"):
        image = Image.open(sample_photos / name).convert("RGB")
        for number, (x, y) in enumerate(random.integers(0, 200, (11, 2)).tolist()):
            image.crop((x, y, x + 100, y + 80)).save(home / "photos" / f"{name[:3]}{number}.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(home / "cache"))
        patch.delenv(FOLDER_VARIABLE, raising=False)
        yield home


@pytest.fixture(scope="module")
def weights(home):
    (home / "tiny").mkdir()
    return tiny_siglip.write_checkpoint(home / "tiny")


@pytest.fixture(scope="module")
def model(home, weights):
    command = ["convert", home / "tiny", home / "photos", "--out", home / "tiny.npz"]
    result = subprocess.run([sys.executable, "-m", "fwt_search", *command], capture_output=True, text=True, check=True)
    assert "44 photos are few" in result.stderr
    return fwt_search.load_model(home / "tiny.npz")


@pytest.fixture
def image(home):
    return Image.open(home / "photos" / "cof0.png")


def test_both_towers_agree_with_numpy(home, weights, model, image):
    pieces = sentencepiece.SentencePieceProcessor(str(home / "tiny" / "spiece.model")).encode("a dog")
    text = unit(Reference(weights, "text_model", TEXT).text(pieces + [1] * (16 - len(pieces))))
    pixels = np.asarray(image.resize((58, 58), Image.Resampling.BICUBIC))
    photo = unit(Reference(weights, "vision_model", VISION).photo(pixels))
    exact = run_in_float(find_checkpoint(str(home / "tiny")), [image]).vectors
    assert exact[0] == pytest.approx(photo, abs=1e-4)
    assert exact[1 + SAMPLE_TEXTS.index("a dog")] == pytest.approx(text, abs=0.01)  # Its tokens are int8.

    best = fwt_search.load_model(home / "tiny.npz", quality="best").features
    assert unit(best.bag(best.encode(image)[0]).vectors[0]) @ photo > 0.995
    assert best.encoder.embed(" A,  dog! ") @ text > 0.995


def test_stored_regions_spread_over_the_words_like_the_defaults(home, model):
    bags = [model.features.bag(model.encode(Image.open(path))[0]) for path in (home / "photos").iterdir()]
    products = np.vstack([bag.vectors[1:] for bag in bags]) @ model.scorer.embeddings.T
    assert products.var(axis=1).mean() ** 0.5 == pytest.approx(builtin_calibration()["spread"], rel=0.05)
    assert bags[0].masks.shape == (26, 7, 7)


def test_the_file_is_an_ordinary_model(home, model, tmp_path):
    photo = home / "photos" / "cof0.png"
    fwt_search.export(model, tmp_path / "tiny.onnx")
    ((word, probability),) = fwt_search.annotate(photo, tmp_path / "tiny.onnx", words=1, text=False).items()
    with fwt_search.Library(tmp_path / "library") as library:
        library.index(home / "photos", model=home / "tiny.npz")
        assert library.status().model == model.identity
        assert len(library.search('"never heard of"', threshold=0, limit=None)) == 44
    code = model.encode(Image.open(photo))
    assert model.predict(model.features.bag(code[0]).vectors)["probabilities"][model.word_id(word)] == pytest.approx(
        probability, abs=1e-4
    )


def test_converting_again_gives_the_same_model_without_reading_the_words(home, model, tmp_path):
    steps, warnings = [], []
    shutil.copytree(home / "tiny", tmp_path / "moved")
    again = fwt_search.convert(tmp_path / "moved", home / "photos", progress=steps.append, warn=warnings.append)
    assert again.identity == model.identity
    assert "Reading words" not in {step.stage for step in steps}


def test_another_machine_needs_the_very_same_checkpoint(home, model, image, tmp_path, monkeypatch):
    code, sent = model.encode(image), pickle.dumps(model)
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    file = home / "tiny" / "model.safetensors"
    shutil.copytree(home / "tiny", tmp_path / "copy")
    try:
        file.write_bytes(file.read_bytes()[:-4] + bytes(4))
        with pytest.raises(ModelError, match=rf"lacks the model\.safetensors .* {FOLDER_VARIABLE}"):
            pickle.loads(sent).prepare()
        monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "copy"))
        assert pickle.loads(sent).encode(image).tobytes() == code.tobytes()
    finally:
        shutil.copy(tmp_path / "copy" / file.name, file)


@pytest.mark.parametrize("name", ["vision.weights", "vision.balanced.onnx", "text.weights", "tokens.npy"])
def test_a_file_that_is_lost_from_the_cache_is_made_again(model, image, name):
    expected = model.encode(image).tobytes(), model.features.encoder.embed("a dog").tobytes()
    (model.features.encoder.folder / name).unlink()
    again = pickle.loads(pickle.dumps(model))
    assert (again.encode(image).tobytes(), again.features.encoder.embed("a dog").tobytes()) == expected


def test_a_folder_with_another_checkpoint_points_to_convert(home, weights):
    with pytest.raises(ModelError, match=r"^[^\n]*`fwt-search convert [^\n]*$"):
        fwt_search.load_model(home / "tiny")


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("config.json", {"model_type": "siglip2"}, "NaFlex"),
        ("config.json", {"model_type": "clip"}, "'clip', not 'siglip'"),
        ("config.json", {**CONFIG, "vision_config": {**VISION, "num_hidden_layers": 2}}, "does not fit its config"),
        ("config.json", {**CONFIG, "vision_config": {**VISION, "image_size": "58"}}, "image_size is '58'"),
        ("config.json", {**CONFIG, "text_config": {**TEXT, "hidden_act": "relu"}}, "hidden_act"),
        ("config.json", [], "no JSON object"),
        ("config.json", None, "has no config.json"),
        ("preprocessor_config.json", {"image_mean": [0.48, 0.46, 0.41]}, "image_mean"),
        ("model.safetensors", "cut short", "cannot read the weights"),
        ("spiece.model", "noise", "no SentencePiece model"),
        ("spiece.model", None, "has no tokenizer.model or spiece.model"),
    ],
)
def test_an_unusable_checkpoint_gets_one_line(home, weights, tmp_path, name, content, complaint):
    folder = shutil.copytree(home / "tiny", tmp_path / "bad")
    (folder / name).unlink(missing_ok=True)
    if content is not None:
        (folder / name).write_text(json.dumps(content))
    with pytest.raises(ModelError, match=rf"^[^\n]*{complaint}[^\n]*$"):
        fwt_search.convert(folder, home / "photos", tmp_path / "model.npz", warn=lambda _: None)
    assert not (tmp_path / "model.npz").exists()


def test_copies_of_one_photo_are_no_sample(home, weights, tmp_path):
    for number in range(50):
        shutil.copy(home / "photos" / "cof0.png", tmp_path / f"{number}.png")
    with pytest.raises(InputError, match="has 1 different photos"):
        fwt_search.convert(home / "tiny", tmp_path)


def test_a_model_file_cannot_name_a_path_to_write():
    with pytest.raises(ValueError, match="no plain file name"):
        Published("../tokenizer.model", 1, "0" * 64)


@given(st.integers(5, 40), st.integers(1, 40), st.sampled_from(list(PLANS.values())))
def test_no_layer_merges_more_than_half_of_its_tokens(grid, layers, plan):
    vision = {"image_size": 14 * grid + 3, "patch_size": 14, "num_hidden_layers": layers}
    fitted = plan.fitted_to(geometry_of({"model_type": "siglip", "vision_config": vision}, {}))
    assert 5 <= fitted.grid <= grid
    left = patches = fitted.grid**2
    for layer, count in sorted(fitted.merges.items()):
        assert layer < layers
        assert count <= left // 2
        left -= count
    if layers >= 12:
        assert patches - left == pytest.approx(sum(plan.merges.values()) * patches / plan.grid**2, abs=2.5)
