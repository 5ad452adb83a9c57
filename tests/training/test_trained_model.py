import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import fwt_search
from fwt_search.cli.app import app
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.interface import Text
from fwt_search.training import methods
from fwt_search.training.examples import load_examples
from fwt_search.training.options import TrainingOptions
from fwt_search.training.regions import fit_examples


def subjects(hits):
    return sorted(Path(hit.path).stem[:3] for hit in hits)


def test_a_word_is_learned_from_its_examples(trained, unseen):
    figures = fwt_search.evaluate(trained, unseen, text=False)
    assert (figures["label_map"], figures["match_f1"]) == (1, 1)
    assert fwt_search.evaluate("default", unseen, text=False)["match_f1"] < 1


def test_no_half_made_identity_is_kept(trained, model_file, monkeypatch):
    model = fwt_search.load_model(model_file)
    with monkeypatch.context() as patch:
        patch.setattr("fwt_search.models.trained_model.builtin_model", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            _ = model.identity
    assert model.identity == trained.identity


def test_a_seed_gives_one_model_on_any_number_of_threads(trained, labels):
    steps = []
    assert fwt_search.train(labels, threads=1, progress=steps.append).identity == trained.identity
    assert fwt_search.Step("Learning words", 6, 6) in steps


def test_a_library_changes_model_without_decoding_and_keeps_untrained_words(model_file, unseen, tmp_path, monkeypatch):
    with fwt_search.Library(tmp_path / "library") as library:
        library.index(unseen.parent)
        queries = ("cat", "animal", '"a tabby with green eyes"')
        before = [[(hit.path, hit.score) for hit in library.search(query)] for query in queries]
        monkeypatch.delattr(SiglipFeatures, "encode")
        assert library.index(model=model_file).reannotated == 8
        assert subjects(library.search("zorblat")) == subjects(library.search("cat")) == ["che", "che"]
        for query, hits in zip(queries, before, strict=True):
            assert {hit.path: hit.score for hit in library.search(query)} == pytest.approx(dict(hits), abs=0.01)
        assert ["topics" in note for note in library.search("quuxville").notes] == [True]
        ranked = library.search("cup", threshold=0)
        assert (len(ranked), subjects(ranked[:2])) == (8, ["cof", "cof"])
        for word in ("cup", "spoon"):
            assert library.locate(ranked[0].path, word).mask.any()
            assert library.explain(ranked[0].path, word).topics > library.explain(ranked[-1].path, word).topics
        assert library.index(model="default").reannotated == 8


def test_a_tag_reaches_photos_through_their_topics(trained, unseen):
    codes = load_examples(unseen, trained.features).codes()
    scanner = trained.scanner("quuxville")
    found = scanner(codes, trained.annotate(codes, [Text()] * len(codes)).summaries) >= 0.5
    assert found.tolist() == [True] * 2 + [False] * 6
    assert "topics" in scanner.note


def test_each_photo_gets_its_own_number_of_words(trained, unseen):
    found = [set(fwt_search.annotate(unseen.with_name(name), trained)) for name in ("che0.png", "roc0.png")]
    assert found == [{"zorblat"}, {"rocket", "sky"}]
    assert len(fwt_search.annotate(unseen.with_name("che0.png"), trained, words=4)) == 4


def test_text_that_names_a_word_raises_it(trained, unseen):
    scores = trained.scorer.score(load_examples(unseen, trained.features).bag(0).vectors)["scores"]
    text, sky = trained.read(Text(sentences=("under the sky",))), trained.word_id("sky")
    assert trained.infer(scores).probabilities[sky] < trained.infer(scores, text).probabilities[sky] < 0.5


def test_an_added_word_leaves_the_others_as_they_were(trained, labels, unseen, tmp_path):
    rows = [f"{path},{'frobnitz;sky' * path.name.startswith('ast')}" for path in sorted(labels.parent.glob("*.png"))]
    (tmp_path / "more.csv").write_text("\n".join(["file,keywords", *rows]))
    fwt_search.train(tmp_path / "more.csv", tmp_path / "grown.onnx", add_to=trained)
    grown = fwt_search.load_model(tmp_path / "grown.onnx")
    assert grown.vocabulary.words == (*trained.vocabulary.words, "frobnitz")
    bags = [bag.vectors for bag in load_examples(unseen, trained.features).bags()]
    old, new = (np.array([model.predict(bag)["probabilities"] for bag in bags]) for model in (trained, grown))
    np.testing.assert_allclose(new[:, :-1], old, atol=1e-5)
    assert (new[:, -1] >= 0.5).tolist() == [False] * 6 + [True] * 2
    with pytest.raises(fwt_search.InputError, match="no word that the model lacks"):
        fwt_search.train(labels, add_to=trained)


def test_a_photo_that_is_no_example_is_scored_as_the_scorer_scores_it(trained, labels, monkeypatch):
    monkeypatch.setattr("fwt_search.training.words._HARD_NEGATIVES", (1, 1))
    examples = load_examples(labels, trained.features)
    fitted = fit_examples(examples, TrainingOptions())
    scores = np.array([fitted.scorer.score(bag.vectors)["scores"] for bag in examples.bags()])
    assert (np.count_nonzero(fitted.scorer.example_weights, axis=0) == 5 + 3 + 3).all()
    assert (np.isclose(fitted.held_out, scores, atol=0.01) & ~examples.labels).sum(axis=0).min() >= 20 - 11


def test_train_has_an_option_for_every_setting():
    options = {parameter.name for parameter in app.commands["train"].params}
    for trainer in (methods.REGIONS, *methods.METHODS.values()):
        assert {field.name for field in fields(trainer.options)} <= options


def test_the_commands(labels, unseen, tmp_path):
    def run(*arguments, status=0):
        done = subprocess.run([sys.executable, "-m", "fwt_search", *arguments], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    model, photo = tmp_path / "model.npz", unseen.with_name("cof0.png")
    run("train", labels, "--out", model, "--topics", "3")
    assert run("evaluate", model, unseen, "--json")[0]["n_plus"] == 6
    assert [topic["topic"] for topic in run("topics", model, "--json")] == [0, 1, 2]
    [found] = run("annotate", tmp_path / "missing.png", photo, "--model", model, "--json", status=2)
    assert set(found["annotations"]) == {"coffee", "cup"}
    run("export", model, "--out", tmp_path / "model.pt", status=2)
