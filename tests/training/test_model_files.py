import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

import fwt_search
from fwt_exporters import npz
from fwt_search.models.files import save_model
from fwt_search.models.model import Model
from fwt_search.training.examples import load_examples


@pytest.mark.parametrize("which", ["trained", "default"])
def test_plain_onnxruntime_agrees_with_numpy(which, trained, unseen, tmp_path):
    model = trained if which == "trained" else fwt_search.load_model()
    fwt_search.export(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert tuple(json.loads(session.get_modelmeta().custom_metadata_map["vocabulary"])) == model.vocabulary.words
    for bag in load_examples(unseen, model.features).bags():
        expected = model.predict(bag.vectors)
        for found, wanted in zip(
            session.run(list(expected), {"features": bag.vectors}), expected.values(), strict=True
        ):
            np.testing.assert_allclose(found, wanted, atol=1e-4)
    loaded = fwt_search.load_model(tmp_path / "model.onnx")
    assert (type(loaded), loaded.identity) == (type(model), model.identity)


@pytest.mark.parametrize("features", ["siglip", "dct", "segments"])
@pytest.mark.parametrize("method", ["fwt", "sml", "blob"])
def test_every_method_works_on_all_features(method, features, labels, unseen, tmp_path):
    small = {"photo_components": 4, "word_components": 4}
    options = {"blobs": 20} if method == "blob" else {} if (method, features) == ("fwt", "siglip") else small
    model = fwt_search.train(labels, tmp_path / "model", method=method, features=features, **options)
    figures = fwt_search.evaluate(tmp_path / "model", unseen, text=False)
    assert figures == fwt_search.evaluate(model, unseen, text=False)
    assert figures["label_map"] > 0.7
    assert ("frequent20_e" in figures) == (method == "blob")


@pytest.fixture(scope="module")
def small(labels):
    return fwt_search.train(labels, method="blob", features="dct", blobs=5, annotation="table")


def rewritten(data, change):
    manifest, arrays = npz.from_npz(data)
    change(manifest, arrays)
    return npz.to_npz(manifest, arrays)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a whole model file"),
        (lambda data: b"file,keywords\n", "not a whole model file"),
        (lambda data: onnx.ModelProto(producer_name="other").SerializeToString(), "not a whole model file"),
        (lambda data: npz.to_npz({"format": "other"}, {}), "not a whole model file"),
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: rewritten(data, lambda m, a: m.update(version=99)), "has format 99"),
        (lambda data: rewritten(data, lambda m, a: a.pop("model.scorer.mean")), "lacks 'model.scorer.mean'"),
        (lambda data: rewritten(data, lambda m, a: a.update({"model.scorer.mean": np.zeros(1)})), "checksum"),
        (lambda data: rewritten(data, lambda m, a: m["model"].update({"class": "Popen"})), "'Popen' is no part"),
    ],
)
def test_a_damaged_or_foreign_file_gets_one_line(small, tmp_path, spoil, message):
    save_model(small, path := tmp_path / "model.npz")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(fwt_search.ModelError, match=message) as caught:
        fwt_search.load_model(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["word_given_blob", "centroids"])
def test_arrays_that_do_not_fit_together_are_refused(small, tmp_path, name):
    scorer = replace(small.scorer, **{name: getattr(small.scorer, name)[:, :-1]})
    save_model(Model(small.vocabulary, small.features, scorer, small.context), tmp_path / "model.npz")
    with pytest.raises(fwt_search.ModelError, match="is damaged"):
        fwt_search.load_model(tmp_path / "model.npz")
