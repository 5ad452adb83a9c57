import json
from dataclasses import replace

import numpy as np
import pytest
from strips import names

from fwt_search import InputError, Library
from fwt_search.indexing.jobs import annotate
from fwt_search.training.laplace import fit_posterior


@pytest.fixture
def keyworded(seeing, siglip):
    """Views 0 to 5 have keywords, and view 6 has none."""
    with seeing._store.reading() as snapshot:
        photos = snapshot.photos.where("true")
        frames = snapshot.frames.of(photo.encoding for photo in photos)
        fingerprints = snapshot.pictures.fingerprints(photo.picture for photo in photos)
    entries = []
    for photo in photos:
        subject, number = names([photo.record])[0].split("-")
        if number != "6":
            keywords = {"cat": ("Tibbles", "2019"), "cup": ("coffee",)}.get(subject, ("space",))
            keywords += ("to print",) * (number in "03")
            record = replace(photo.record, keywords=keywords, people=("Eileen",) * (subject == "pilot"))
            entries.append(annotate(record, fingerprints[photo.picture], frames[photo.encoding], siglip))
    with seeing._store.writing() as writer:
        writer.save_photos(entries, siglip.identity)
    return seeing


def test_learn_adopts_what_pixels_predict_and_can_be_undone(keyworded, of):
    library, before = keyworded, keyworded.show(*of("cat", 6))
    library.teach("coffee", not_photos=of("cup", 6))
    words = {word.word: word for word in library.learn()}
    assert {name for name, word in words.items() if not word.skipped} == {"Tibbles", "coffee", "space"}
    assert (words["Tibbles"].photos, words["Tibbles"].precision, words["Tibbles"].recall) == (6, 1, 1)
    assert "pixels" in words["to print"].skipped
    assert "name" in words["Eileen"].skipped
    guessed = library.show(*of("cat", 6))
    assert guessed.annotations["Tibbles"] >= 0.5
    assert guessed.keywords == ()
    assert (library.search("tibbles").total, library.search("keyword:tibbles").total) == (7, 6)
    assert "cup-6" not in names(library.search("coffee"))

    assert library.unlearn() == 3
    assert library.show(*of("cat", 6)) == before
    assert [(word.word, word.learned) for word in library.taught()] == [("coffee", False)]


def test_learned_words_and_topics_reach_new_photos_and_other_libraries(keyworded, views, siglip, tmp_path):
    assert not next(word for word in keyworded.learn(people=True) if word.word == "Eileen").skipped
    keyworded.index(views / "later")
    assert "cat-7" in names(keyworded.search("seen:tibbles"))
    topics = keyworded.topics()
    assert [keyworded.search(f"topic:{topic.number}").total for topic in topics] == [topic.photos for topic in topics]
    assert len(topics) >= 3
    keyworded.export_words(tmp_path / "words.json")
    with Library(tmp_path / "other", model=siglip) as other:
        other.index(views / "later")
        with pytest.raises(InputError, match="no photo of this library has a keyword"):
            other.learn()
        other.import_words(tmp_path / "words.json")
        assert names(other.search("tibbles")) == ["cat-7"]


def test_one_learned_word_can_be_dropped(keyworded, of):
    keyworded.learn()
    keyworded.teach("Tibbles", not_photos=of("cup", 0))
    with pytest.raises(InputError, match="no example for or against"):
        keyworded.unteach("space", of("rocket", 0))
    keyworded.unteach("tibbles")
    assert "Tibbles" in keyworded.show(*of("cat", 6)).annotations
    keyworded.unteach("tibbles")
    assert "Tibbles" not in keyworded.show(*of("cat", 6)).annotations
    assert [word.word for word in keyworded.taught()] == ["coffee", "space"]


def test_imported_weights_of_the_wrong_size_lie_idle(keyworded, of, tmp_path):
    keyworded.learn()
    keyworded.export_words(file := tmp_path / "words.json")
    plain = json.loads(file.read_text())
    weights = next(word for word in plain["words"] if word["word"] == "Tibbles")["detectors"]["learned"]
    weights |= {name: weights[name][:16] for name in ("text", "whole", "region")}
    file.write_text(json.dumps(plain))
    keyworded.unlearn()
    by_name = keyworded.locate(*of("cat", 6), "tibbles")
    keyworded.import_words(file)
    assert keyworded.locate(*of("cat", 6), "tibbles").box == by_name.box


def test_leaving_a_group_out_agrees_with_fitting_again():
    random = np.random.default_rng(0)
    points = np.repeat(random.normal(size=(20, 30)), 3, axis=0).astype(np.float32)
    labels, groups = np.repeat(random.random(20) < 0.5, 3).astype(np.float32), np.repeat(np.arange(20), 3)
    kernel, zeros = points @ points.T / 30, np.zeros(60, np.float32)

    def refitted(group):
        kept = groups != group
        weights = fit_posterior(kernel[kept][:, kept], labels[kept], zeros[kept], zeros[kept]).weights
        return kernel[~kept][:, kept] @ weights

    expected = np.concatenate([refitted(group) for group in range(20)])
    assert fit_posterior(kernel, labels, zeros, zeros).left_out_with(groups) == pytest.approx(expected, abs=0.08)
