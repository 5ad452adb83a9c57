"""Model files that this format has written keep opening, and keep saying the same."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
from stored_models import CODES, FOLDER, RESULTS, results_of

import fwt_search

EXPECTED = {(x := json.loads(line))["file"]: x for line in RESULTS.read_text("ascii").splitlines()}


@pytest.fixture(scope="module")
def codes():
    with np.load(CODES) as archive:
        return dict(archive)


def test_every_stored_model_has_results():
    assert {path.name for path in FOLDER.glob("[!.]*")} == {*EXPECTED, CODES.name, RESULTS.name}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_gives_the_same_results(name, codes):
    model, expected = fwt_search.load_model(FOLDER / name, offline=True), EXPECTED[name]
    found = results_of(model, codes[model.features.name])
    for key in ("parts", "words", "frequencies"):
        assert found[key] == expected[key]
    assert found["arrays"].keys() == expected["arrays"].keys()
    for key, array in found["arrays"].items():
        np.testing.assert_allclose(array, expected["arrays"][key], rtol=1e-4, atol=1e-4, err_msg=key)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".onnx")])
def test_a_stored_graph_runs_in_plain_onnxruntime(name, codes):
    session, features = onnxruntime.InferenceSession(FOLDER / name), fwt_search.load_model(FOLDER / name).features
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["vocabulary"]) == EXPECTED[name]["words"]
    bags = map(features.bag, codes[metadata["features"]])
    found = [session.run(["probabilities"], {"features": bag.vectors})[0] for bag in bags]
    np.testing.assert_allclose(found, EXPECTED[name]["arrays"]["seen"], atol=1e-4)


@pytest.mark.parametrize("name", ["fwt.npz", "siglip.npz"])
def test_a_stored_model_indexes_and_finds(name, sample_photos, tmp_path):
    (tmp_path / "photos").mkdir()
    for number, photo in enumerate(("coffee.png", "chelsea.png")):
        shutil.copy(sample_photos / photo, tmp_path / "photos" / f"{number}.png")
    with fwt_search.Library(tmp_path / "library") as library:
        library.index(tmp_path / "photos", model=FOLDER / name)
        assert [hit.path[-5:] for hit in library.search("cup -cat")] == ["0.png"]
