"""`annotate`, `evaluate`, `index` and an exported graph are one function."""

import shutil

import numpy as np
import onnxruntime
import pytest
from sidecars import describe

import fwt_search
from fwt_index.probabilities import PROBABILITY_STEPS
from fwt_search.evaluation.run import scores_and_truth
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.training.examples import load_examples
from fwt_search.training.options import TrainingOptions

LABELS = {"che0": "zorblat", "cof0": "cup", "roc0": "rocket"}
TEXT = {
    "che0": {"dc_description": ["A rocket in the sky, without a cup"]},
    "cof0": {"photoshop_Headline": "Coffee for an astronaut", "dc_creator": ["Sky"]},
    "roc0": {"photoshop_City": "Rocket", "dc_title": ["A cup of coffee"]},
}


@pytest.fixture(params=["default", "trained", "paper"])
def chosen(request, labels):
    if request.param == "paper":
        return fwt_search.train(labels, features="dct", photo_components=2, word_components=2, topics=4)
    return request.getfixturevalue("trained") if request.param == "trained" else fwt_search.load_model()


def test_every_way_to_a_probability_gives_the_same(chosen, unseen, tmp_path):
    folder, words, options = tmp_path / "photos", chosen.vocabulary.words, TrainingOptions()
    for number, (name, word) in enumerate(LABELS.items()):
        (folder / word).mkdir(parents=True)
        describe(shutil.copy(unseen.with_name(f"{name}.png"), folder / word / f"{number}.png"), **TEXT[name])
    examples = load_examples(folder, chosen.features)

    def annotated(text, files=examples.files):
        found = (fwt_search.annotate(file, chosen, words=len(words), text=text) for file in files)
        return np.array([[photo.get(word, 0) for word in words] for photo in found])

    seen, fused = annotated(False), annotated(True)
    assert (fused >= seen).all()
    assert (fused > seen).any() or not chosen.meanings  # Here the topics of the paper would only lower words.

    competing = dict.fromkeys([*examples.words, *(() if chosen.frequencies is None else words)])
    columns = [words.index(word) for word in competing if word in words]
    for text, expected in ((False, seen), (True, fused)):
        evaluated = scores_and_truth(chosen, examples, options, text=text)[0]
        np.testing.assert_allclose(evaluated[:, : len(columns)], expected[:, columns], atol=1e-6)

    fwt_search.export(chosen, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    exported = [session.run(["probabilities"], {"features": bag.vectors})[0] for bag in examples.bags()]
    np.testing.assert_allclose(exported, seen, atol=1e-4)

    # A file's name and its keywords are evidence for these two alone, since for `evaluate` they are the labels.
    named = shutil.copy(examples.files[0], folder / "cup" / "skyAstronaut.png")
    describe(named, dc_subject=["coffee"])
    with fwt_search.Library(tmp_path / "library", model=chosen) as library:
        library.index(*folder.iterdir())
        for file, expected in zip((*examples.files, named), (*fused, *annotated(True, [named])), strict=True):
            stored = {word: x for word, x in zip(words, expected, strict=True) if x >= POSTING_FLOOR}
            assert library.show(file).annotations == pytest.approx(stored, abs=1.01 / PROBABILITY_STEPS)
