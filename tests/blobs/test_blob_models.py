import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from fwt_search import Library
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.cli import main
from fwt_search.evaluation.correspondence import correspondence
from fwt_search.evaluation.frequent_words import frequent20, frequent_word_scores
from fwt_search.library.overlay import save_overlay
from fwt_search.models.files import save_model
from fwt_search.models.loading import load_model
from fwt_search.training.options import TrainingOptions
from fwt_search.training.run import train_on

COMMON = TrainingOptions("blob", threads=1)


@pytest.fixture(scope="module", params=["table", "cmrm"])
def model(request, examples):
    return train_on(examples, COMMON, blobs=100, annotation=request.param)


@pytest.fixture(scope="module")
def library(model, scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    save_model(model, folder / "model.npz")
    with Library(folder / "library", model=folder / "model.npz") as opened:
        opened.index(scenes / "photos")
        yield opened


@pytest.mark.parametrize("suffix", [".npz", ".onnx"])
def test_files_agree_with_numpy(model, examples, tmp_path, suffix):
    save_model(model, path := tmp_path / f"model{suffix}")
    loaded = load_model(path)
    session = onnxruntime.InferenceSession(path) if suffix == ".onnx" else None
    for bag in examples.bags():
        expected = model.predict(bag.vectors)["probabilities"]
        assert np.array_equal(loaded.predict(bag.vectors)["probabilities"], expected)
        if session:
            assert session.run(["probabilities"], {"features": bag.vectors})[0] == pytest.approx(expected, abs=1e-5)


def test_exclusion_finds_exactly_the_photos_with_one_word_and_not_the_other(library, examples):
    expected = {file for file in examples.files if "tiger" in Path(file).stem and "river" not in Path(file).stem}
    assert {hit.path for hit in library.search("seen:tiger -seen:river")} == expected


def test_a_regions_word_matches_and_the_tables_are_in_duckdb(library, model, examples):
    file, vectors = examples.files[0], examples.bag(0).vectors
    annotations = library.show(file).annotations
    matching = {word for word, probability in annotations.items() if probability >= 0.5}
    assert matching == {examples.words[word] for word in model.scorer.region_words(vectors)}
    stored = library.sql("SELECT blob FROM blobs WHERE path = ? ORDER BY region", file)
    assert [row["blob"] for row in stored] == model.scorer.blobs(vectors).tolist()
    sums = library.sql("SELECT sum(probability) AS total FROM model.word_given_blob GROUP BY blob")
    assert [row["total"] for row in sums] == pytest.approx([1] * len(model.scorer.centroids), abs=1e-4)


def test_locate_finds_the_right_half(library, examples):
    locations = [library.locate(file, Path(file).stem.split("-")[0]) for file in examples.files]
    assert all(location.point[0] < 0.5 for location in locations)
    assert np.median([location.box for location in locations], axis=0) == pytest.approx((0, 0, 0.5, 1), abs=0.05)


def test_frequent_words_are_chosen_by_the_training_counts():
    truth = np.ones((4, 21), bool)
    truth[2:] = False
    given = np.zeros_like(truth)
    given[[0, 2, 3], 1:] = True
    scores = frequent_word_scores(given, truth, np.arange(21))
    assert list(scores.values()) == pytest.approx([1 / 3, 1 / 2, 1 - 2 / (3 + 2)])


def test_correspondence_tells_the_right_place_from_anywhere(model, examples, scenes, tmp_path):
    assert frequent20(model, examples, COMMON)["frequent20_e"] < 0.05
    right = correspondence(model, examples, scenes / "masks", COMMON)
    assert right["right_place"] > 0.95 * right["regions"]
    assert (right["located"], right["point_on_thing"], right["centre_on_thing"]) == (2 * len(examples), 1, 0.5)
    shutil.copy(scenes / "classes.txt", tmp_path)
    for mask in (scenes / "masks").iterdir():
        Image.open(mask).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / mask.name)
    mirrored = correspondence(model, examples, tmp_path, COMMON)
    assert mirrored["right_place"] < 0.05 * right["regions"]
    assert (mirrored["right_anywhere"], mirrored["point_on_thing"]) == (right["right_anywhere"], 0)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (Path.unlink, "cannot find the mask"),
        (lambda mask: mask.write_text("no picture"), "cannot read the mask"),
        (lambda mask: Image.new("RGB", (4, 4)).save(mask), "in colour"),
        (lambda mask: Image.new("L", (4, 4), 9).save(mask), "the value 9"),
        (lambda mask: mask.with_name("classes.txt").unlink(), "no classes.txt"),
        (lambda mask: mask.with_name("classes.txt").write_text("a\nb\nc\nd"), "none of the classes"),
    ],
)
def test_bad_masks_are_named(model, examples, scenes, tmp_path, spoil, complaint):
    masks = shutil.copytree(scenes / "masks", tmp_path / "masks")
    shutil.copy(scenes / "classes.txt", masks)
    spoil(masks / Path(examples.files[0]).name)
    with pytest.raises(InputError, match=complaint):
        correspondence(model, examples, masks, COMMON)


def test_the_overlay_tints_each_labelled_half(library, examples, tmp_path, monkeypatch, capsys):
    photo, out = examples.files[0], tmp_path / "overlay.png"
    monkeypatch.setattr(
        "sys.argv", ["fwt-search", "show", photo, "--overlay", str(out), "--library", str(library.path)]
    )
    with pytest.raises(SystemExit) as stopped:
        main()
    assert not stopped.value.code
    assert "2 labels" in capsys.readouterr().err
    drawn = Image.open(out)
    change = np.asarray(drawn, float) - np.asarray(Image.open(photo).resize(drawn.size))
    assert all(np.abs(half.mean(axis=(0, 1))).max() > 10 for half in np.split(change, 2, axis=1))


def test_the_overlay_replaces_no_file(library, examples, tmp_path):
    photo = Path(examples.files[0])
    before = photo.read_bytes()
    for file, complaint in ((photo, "exists"), (tmp_path / "x.txt", "must end in"), (tmp_path / "no/x.png", "cannot")):
        with pytest.raises(InputError, match=complaint):
            save_overlay(library, photo, file)
    assert photo.read_bytes() == before
    assert not list(tmp_path.iterdir())


def test_the_overlay_passes_over_a_taught_word_and_names_a_missing_photo(model, examples, tmp_path):
    (tmp_path / "photos").mkdir()
    photo = Path(shutil.copy(examples.files[0], tmp_path / "photos"))
    with Library(tmp_path / "library", model=model) as library:
        library.index(photo.parent)
        library.teach("Biscuit", photo)
        assert len(save_overlay(library, photo, tmp_path / "a.png")) == 2
        photo.unlink()
        with pytest.raises(UnreadablePhotoError, match=photo.name):
            save_overlay(library, photo, tmp_path / "b.png")
