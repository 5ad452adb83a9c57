import json
import shutil

import pytest
import strips
from strips import names

from fwt_search import InputError, Library, Like, ModelError, UnknownPhotoError

CATS = [f"cat-{number}" for number in range(7)]


def found(library, query, **options):
    return sorted(names(library.search(query, **options)))


def test_a_new_word_spreads_and_counts_everywhere(seeing, of):
    report = seeing.teach("our Zorblax", of("cat", 0, 1, 2))
    assert (report.existed, report.examples, report.matches) == (False, 3, 7)
    with Library(seeing.path) as modelless:  # Its model was an object, so any use of it would raise.
        assert found(modelless, "our zorblax") == found(modelless, '"our zor"*') == CATS
        assert modelless.search("-our zorblax").total == 21
        assert modelless.words("zorb") == [("our Zorblax", 7)]
        assert modelless.search("cat", facets=True).facets.words["our Zorblax"] == 7
    assert seeing.show(*of("cat", 5)).annotations["our Zorblax"] >= 0.5
    assert len(seeing.sql("FROM annotations WHERE word = 'our Zorblax' AND probability >= 0.5")) == 7
    assert sorted(names(seeing.search("our zorblax", threshold=0))[:7]) == CATS
    assert seeing.explain(*of("cat", 5), "our zorblax").pixels >= 0.5
    assert seeing.search("our zorblax")[0].box


def test_later_photos_get_the_word_even_if_indexing_stopped_short(seeing, of, views, monkeypatch):
    seeing.teach("Zorblax", of("cat", 0, 1, 2))
    with monkeypatch.context() as patch:
        patch.setattr("fwt_search.indexing.commits.update_own_words", lambda *_, final: None)
        seeing.index(views / "later")
    assert found(seeing, "zorblax") == [*CATS, "cat-7"]
    seeing.add("new", of("cat", 6)[0].read_bytes())
    with Library(seeing.path) as modelless:
        assert modelless.search("zorblax").total == 9


def test_verdicts_decide_replace_each_other_and_can_be_undone(seeing, of):
    seeing.teach("Zorblax", of("cat", 0, 1, 2) + of("cup", 0), not_photos=of("cat", 3))
    assert "cup-0" in found(seeing, "zorblax", threshold=1)
    assert "cat-3" not in found(seeing, "zorblax", threshold=0)
    report = seeing.teach("zorblax", of("cat", 3), not_photos=of("cup", 0))
    assert (report.existed, report.examples, report.counter_examples) == (True, 4, 1)
    assert found(seeing, "zorblax") == CATS
    seeing.unteach("zorblax", of("cup", 0))
    [word] = seeing.taught()
    assert (word.examples, word.counter_examples) == (tuple(map(str, of("cat", 0, 1, 2, 3))), ())
    seeing.unteach("zorblax")
    assert seeing.taught() == seeing.words("zorb") == []


def test_a_correction_moves_like_photos_and_no_others(seeing, of):
    before = [seeing.show(photo).annotations for photo in (*of("cat", 6), *of("cup", 6))]
    report = seeing.teach("cats", not_photos=of("cat", 0, 1, 2))
    assert (report.word, report.existed) == ("cat", True)
    assert "cat" not in seeing.show(*of("cat", 0)).annotations
    assert seeing.show(*of("cat", 6)).annotations.get("cat", 0) < before[0]["cat"]
    assert seeing.show(*of("cup", 6)).annotations == before[1]
    seeing.unteach("cat")
    assert seeing.show(*of("cat", 6)).annotations == before[0]


def test_a_verdict_on_a_phrase_keeps_its_meaning(seeing, of):
    phrase = "an espresso on a red saucer"
    before = set(found(seeing, None, include=phrase))
    assert {"cup-0", "cup-1", "cup-2"} <= before
    seeing.teach(phrase, not_photos=of("cat", 0))
    assert set(found(seeing, None, include=phrase)) == before
    seeing.teach(phrase, of("cup", 0))
    assert set(found(seeing, None, include=phrase)) == before


def test_a_name_spreads_and_leaves_synonyms_alone(seeing, of):
    cookies, biscuits = found(seeing, "cookie"), found(seeing, "biscuit")
    assert "name of your own" in seeing.teach("Biscuit", of("cat", 0, 1, 2)).notes[0]
    assert found(seeing, "biscuit") == sorted({*CATS, *biscuits})
    assert found(seeing, "cookie") == cookies


@pytest.mark.parametrize("word", ["Cat", "cat", "Cats", "Rocket", "an espresso on a red saucer"])
def test_examples_take_no_photo_from_a_known_word(seeing, of, word):
    before = set(found(seeing, None, include=word))
    assert len(before) >= 3
    for step, photo in enumerate(of("pilot", 0, 1, 2) + of("cup", 0) + of("rocket", 0)):
        seeing.teach(word, photo)
        after = set(found(seeing, None, include=word))
        assert after >= before | {photo.stem}
        assert step or after == before | {photo.stem}
        before = after


@pytest.mark.parametrize("confirmed", [("cat 0", "cup 0"), ("cat 0", "cat 1"), ("cat 0",)])
def test_a_keyword_without_a_look_does_not_spread(seeing, of, confirmed, tmp_path):
    tagged = of("cat", 0, 1) + of("cup", 0, 1) + of("rocket", 0, 1)
    (table := tmp_path / "text.csv").write_text("file,text\n" + "".join(f"{path},USA\n" for path in tagged))
    seeing.index(text=table)
    before = found(seeing, "USA")
    assert "no other photo" in seeing.teach("USA", [of(*x.split())[0] for x in confirmed]).notes[-1]
    assert found(seeing, "USA") == before


@pytest.mark.parametrize(
    ("word", "shown", "absent", "message"),
    [
        ("x", ["cat-0"], ["cat-0"], "both as an example"),
        ("x", ["cat-0", "absent"], [], "not in the library"),
        ("x", [], [], "at least one photo"),
        ("??", ["cat-0"], [], "a letter or a digit"),
        ("a\x1b[0m", ["cat-0"], [], "printable"),
    ],
)
def test_bad_lessons_change_nothing(seeing, views, word, shown, absent, message):
    shown, absent = ([views / "first" / f"{name}.jpg" for name in side] for side in (shown, absent))
    with pytest.raises(InputError, match=message):
        seeing.teach(word, shown, not_photos=absent)
    assert seeing.taught() == []


def test_a_word_outlasts_its_photos_and_a_change_of_model(seeing, of, views, siglip, tmp_path):
    seeing.teach("Zorblax", of("cat", 0, 1, 2))
    seeing.forget(views / "first")
    moved = shutil.copytree(views / "later", tmp_path / "moved")
    shutil.copy(*of("cat", 0), moved / "renamed.jpg")
    seeing.index(moved, model=strips.StripModel())
    assert found(seeing, "zorblax") == ["renamed"]
    (moved / "renamed.jpg").unlink()
    seeing.index(model=siglip)
    assert found(seeing, "zorblax") == ["cat-7"]


def test_words_go_to_a_library_without_their_examples(seeing, of, views, siglip, tmp_path):
    seeing.teach("Biscuit", of("cat", 0, 1, 2), not_photos=of("cup", 0))
    file = tmp_path / "words.json"
    assert seeing.export_words(file) == 1
    with Library(tmp_path / "other", model=siglip) as other:
        other.index(views / "later")
        plain = json.loads(file.read_text())
        damaged = plain | {"words": [*plain["words"], plain["words"][0] | {"examples": [{"shows": "yes"}]}]}
        for text in (json.dumps(damaged), "[]", file.read_text()[:500]):
            (tmp_path / "bad.json").write_text(text)
            with pytest.raises(InputError, match="is not what"):
                other.import_words(tmp_path / "bad.json")
        assert other.taught() == []
        assert other.import_words(file) == other.import_words(file) == 1
        assert found(other, "biscuit") == ["cat-7"]
        assert other.taught() == seeing.taught()


def test_other_models_record_verdicts_and_say_so(tmp_path):
    a, b, c = (strips.paint(tmp_path / "p" / f"{name}.png", tiger=0.9) for name in "abc")
    with Library(tmp_path / "library", model=strips.StripModel()) as library:
        library.index(tmp_path / "p")
        assert "only the photos that you name" in library.teach("Rajah", a).notes[-1]
        library.teach("tiger", not_photos=[b])
        assert (found(library, "rajah"), found(library, "tiger -rajah")) == (["a"], ["c"])
        assert dict(library.words())["tiger"] == 2
        for call in (library.learn, lambda: library.search(Like(c))):
            with pytest.raises(ModelError, match="SigLIP"):
                call()


def test_like_finds_the_subject_of_a_photo_inside_or_outside(seeing, of, views):
    [hit, *_] = hits = seeing.search(f'like:"{of("cat", 3)[0]}"')
    assert (names(hits)[0], sorted(names(hits))) == ("cat-3", CATS)
    assert seeing.search(f"like:{hit.id}", read_files=False) == seeing.search(Like(hit)) == hits
    assert seeing.search(f"-like:{hit.id}").total == 21
    outside = views / "later" / "cat-7.jpg"
    assert found(seeing, Like(outside)) == CATS
    for path in (outside, views / "missing.jpg"):
        with pytest.raises(UnknownPhotoError, match="only photos of the library"):
            seeing.search(Like(path), read_files=False)
    with pytest.raises(InputError, match="not an image"):
        seeing.search(Like(seeing.path / "library.json"))


def test_a_thesaurus_extends_overrides_and_comes_off(seeing, of, tmp_path):
    seeing.teach("Zorblax", of("cup", 0, 1, 2))
    (file := tmp_path / "words.txt").write_text("Cat | Katze, biscuit | household\nmachina | | | a rocket launch pad\n")
    assert seeing.index(thesaurus=file).reannotated == 28
    assert found(seeing, "katze") == found(seeing, "seen:biscuit") == found(seeing, "cat") == CATS
    assert set(found(seeing, "seen:household")) >= set(CATS)
    assert seeing.show(*of("rocket", 0)).annotations["machina"] >= 0.5
    assert seeing.index().reannotated == 0
    assert seeing.search("zorblax").total == 7
    for bad in ("a | b | c | d | e", "cat | x\ndog | x", "cat, dog", "| cat", "# nothing"):
        file.write_text(bad)
        with pytest.raises(InputError, match=r"words\.txt"):
            seeing.index(thesaurus=file)
    seeing.index(thesaurus="")
    assert seeing.words("machina") == found(seeing, "seen:biscuit") == []
