"""The default checkpoint at each quality, from a folder, and sent to another process."""

import pickle

import pytest
from PIL import Image

import fwt_search
from fwt_search import InputError, ModelError
from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.features.siglip import inspection
from fwt_search.features.siglip.checkpoint import TOKENIZER, WEIGHTS
from fwt_search.features.siglip.downloads import Published
from fwt_search.models.interface import Text


@pytest.fixture(scope="module")
def labels(tmp_path_factory, sample_photos):
    folder, rows = tmp_path_factory.mktemp("labels"), ["file,keywords"]
    for word, name in (("cat", "chelsea.png"), ("cup", "coffee.png")):
        for number in range(3):
            Image.open(sample_photos / name).rotate(5 * number).resize((96, 64)).save(folder / f"{word}{number}.png")
            rows.append(f"{word}{number}.png,{word}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


@pytest.mark.parametrize(
    ("options", "own"), [(None, "balanced"), ({}, "best"), ({"method": "blob", "blobs": 4}, "balanced")]
)
def test_a_model_has_its_own_quality_or_the_one_asked_for_and_keeps_it_in_a_pickle(labels, tmp_path, options, own):
    path = None if options is None else tmp_path / "model.npz"
    if path:
        fwt_search.train(labels, path, **options)
    usual, fast = fwt_search.load_model(path), fwt_search.load_model(path, quality="fast")
    assert [x.features.quality for x in (usual, fast)] == [own, "fast"]

    code = fast.encode(image := Image.open(labels.with_name("cat0.png")))
    words = fast.annotate(code, [Text()]).fused
    copy = pickle.loads(pickle.dumps(fast))
    assert copy.identity == usual.identity
    assert copy.encode(image).tobytes() == code.tobytes()
    assert (copy.annotate(code, [Text()]).fused == words).all()
    with pytest.raises(InputError, match="no quality 'superb'"):
        fwt_search.load_model(path, quality="superb")


def test_other_features_have_no_quality(labels, tmp_path):
    fwt_search.train(labels, tmp_path / "model.npz", method="blob", features="dct", blobs=4)
    with pytest.raises(InputError, match="only siglip features have a quality"):
        fwt_search.load_model(tmp_path / "model.npz", quality="fast")


def test_a_folder_is_the_default_model_only_if_its_checksums_say_so(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    with pytest.raises(ModelError, match=r"without model\.safetensors"):
        fwt_search.load_model(tmp_path)
    for constant, file in (("WEIGHTS", WEIGHTS), ("TOKENIZER", TOKENIZER)):  # Small files in place of 1.5 GB.
        (tmp_path / file.name).write_text("published")
        monkeypatch.setattr(inspection, constant, Published.of(tmp_path / file.name))
    model = fwt_search.load_model(tmp_path)
    assert model.identity == fwt_search.load_model().identity
    assert model.features.encoder.checkpoint.folder == str(tmp_path)
    (tmp_path / "tuned").write_text("finetuned")
    (tmp_path / "tuned").replace(tmp_path / WEIGHTS.name)
    with pytest.raises(ModelError, match="fwt-search convert"):
        fwt_search.load_model(tmp_path)


@pytest.mark.parametrize("model", [5, b"model.npz", "a\0b"])
def test_what_is_no_path_is_refused_as_a_model(sample_photos, model):
    with pytest.raises(InputError, match="path"):
        fwt_search.annotate(sample_photos / "coffee.png", model)
