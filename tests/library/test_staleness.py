"""A library that has been open all along answers like one that has just been opened."""

import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from strips import WORDS, StripModel, names, paint

from fwt_index.query.matching import facets
from fwt_index.storage import listing
from fwt_index.storage.reads import hashed, read
from fwt_search import Library, LibraryError, Term, UnknownPhotoError

overwrites = pytest.mark.skipif(sys.platform == "win32", reason="replaces files that are open")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for module in (read, listing, facets):
        monkeypatch.setattr(module, "BLOCK", 2)
    monkeypatch.setattr(hashed, "_BLOCK", 2)
    monkeypatch.setattr(listing, "_PAGES_BEFORE_LOADING", 0)


def answers(library):
    queries = [(query, 0.5) for query in ("tiger", "walrus", "lion -walrus", "smith")] + [("lion", 0.1)]
    pages = [library.search(query, threshold=cut, facets=True) for query, cut in queries]
    return [(page.hits, page.total, page.facets, page.notes) for page in pages]


def answers_afresh(library, model):
    with Library(library.path, model=model, read_only=True) as fresh:
        return answers(fresh)


def picture(folder, **things):
    return Path(paint(folder / "picture.png", salt=str(things), **things)).read_bytes()


@pytest.mark.parametrize("seed", [0, 1])
def test_seeded_changes_by_another_writer(library, tmp_path, monkeypatch, seed):
    chance, photos, ids = random.Random(seed), tmp_path / "photos", []
    models = {x.identity: x for x in (StripModel(), StripModel(scale=0.8, words=WORDS[::-1][1:]))}
    model = StripModel()
    monkeypatch.setattr(library._model, "stored", lambda info: models[info.identity])

    def things():
        return {word: chance.choice([0, 0.15, 0.2, 0.5, 0.6, 1]) for word in ("tiger", "lion", "walrus")}

    def a_file():
        return chance.choice(sorted(photos.glob("*.png")))

    for number in range(6):
        paint(photos / f"{number}.png", **things())
    steps = ["add", "add", "update", "remove", "edit", "move", "delete", "teach", "teach", "unteach", "model", "forget"]
    with Library(library.path, model=model) as writer:
        writer.index(photos)
        for step in ["add", *chance.sample(steps, len(steps))]:
            match step:
                case "add":
                    ids.append(len(ids) + chance.randrange(2))
                    writer.add(ids[-1], picture(tmp_path, **things()), text="Smith's lion")
                case "update" if ids:
                    writer.update(ids[-1], text="a walrus", keywords="tiger", taken="2020-01-01")
                case "remove":
                    writer.remove(gone := ids[0])
                    ids = [x for x in ids if x != gone]
                case "edit":
                    paint(a_file(), **things())
                case "move":
                    a_file().rename(photos / "moved.png")
                case "delete":
                    a_file().unlink()
                case "teach":
                    writer.teach(chance.choice(["lion", "walrus"]), not_photos=a_file())
                case "unteach" if writer.taught():
                    writer.unteach(writer.taught()[0].word)
                case "model":
                    writer.index(model=(model := list(models.values())[1]))
                case "forget":
                    writer.forget()
            if step in ("edit", "move", "delete"):
                writer.index()
            assert answers(library) == answers_afresh(library, model), step
            assert [library.show(x).id for x in ids] == ids, step
            for word, count in library.words():
                assert library.search(Term(word)).total == count, step


@overwrites
def test_a_backup_that_is_restored_and_then_added_to(library, model, photos, tmp_path):
    library.index(photos)
    shutil.copytree(library.path, tmp_path / "backup")
    library.add("lost", picture(tmp_path, walrus=1, tiger=1))
    answers(library)
    shutil.rmtree(library.path)
    shutil.copytree(tmp_path / "backup", library.path)
    with Library(library.path, model=model) as other:
        other.add("new", picture(tmp_path, lion=1))
    assert answers(library) == answers_afresh(library, model)


@overwrites
def test_a_catalog_that_is_restored_alone(library, photos, tmp_path):
    library.index(photos)
    shutil.copy2(library.path / "catalog.duckdb", tmp_path / "backup")
    library.teach("tiger", not_photos=photos / "a.png")
    assert names(library.search("tiger")) == ["b"]
    shutil.copy2(tmp_path / "backup", library.path / "catalog.duckdb")
    assert names(library.search("tiger")) == ["a", "b"]


def test_scans_outlast_the_commits_of_others(library, model, photos, tmp_path):
    library.index(photos)
    library.search("walrus")
    with Library(library.path, model=StripModel()) as other:
        for number in range(3):
            other.add(number, picture(tmp_path, walrus=1 - number / 10))
    assert library.search("walrus").total == 4
    assert model.scanned == [("walrus", 3), ("walrus", 3)]


def test_an_untaught_word_leaves_no_scan_behind(library, photos):
    paint(photos / "d.png", walrus=0.15)
    library.index(photos)
    library.teach("walrus", photos / "a.png")
    library.index(model=StripModel(words=(*WORDS, "walrus")))
    assert names(library.search("walrus", threshold=0.1)) == ["a", "c", "d"]
    library.unteach("walrus")
    assert names(library.search("walrus", threshold=0.1)) == ["c", "d"]


@pytest.mark.parametrize("lost", ["codes", "summaries"])
def test_adding_does_not_hide_that_vectors_are_lost(library, photos, tmp_path, lost):
    library.index(photos)
    next(library.path.glob(f"vectors/{lost}*")).unlink()
    library.add("new", picture(tmp_path, lion=1))
    assert library.search("walrus").notes
    library.index()
    assert names(library.search("walrus")) == ["c"]


def test_a_score_given_as_threshold_cuts_facets_and_hits_alike(library, tmp_path):
    library.add_many((level, picture(tmp_path, tiger=level / 255)) for level in range(48, 256, 7))
    for hit in library.search("tiger", threshold=0.2):
        page = library.search("tiger", threshold=hit.score, facets=True)
        assert (page[-1].id, page.facets.words["tiger"]) == (hit.id, page.total)


@pytest.mark.parametrize("cut", [0.2, 0.5])
@pytest.mark.parametrize("reaches", [True, False])
def test_every_path_agrees_at_a_threshold(tmp_path, cut, reaches):
    probability = np.float32(cut) if reaches else np.nextafter(np.float32(cut), np.float32(0))
    with Library(tmp_path / "library", model=StripModel(scale=float(probability))) as library:
        library.add(1, picture(tmp_path, tiger=1, walrus=1))
        found = [library.search(query, threshold=cut).total for query in ("tiger", "seen:tiger", "tig*", "walrus")]
        found += [1 - library.search(query, exclude_threshold=cut).total for query in ("-tiger", "-walrus")]
        found += [
            library.search(threshold=cut, facets=True).facets.words.get("tiger", 0),
            len(library.sql("FROM annotations WHERE word = 'tiger' AND probability >= ?", cut)),
            library.show(1).annotations.get("tiger", 0) >= cut,
        ]
        assert found == [reaches] * 9


def test_forget_erases_text_that_an_earlier_purge_left(library, tmp_path):
    for number in range(12):
        paint(tmp_path / "first" / f"{number}.png")
    (tmp_path / "first" / "0.txt").write_text("confidential")
    library.index(tmp_path / "first")
    for number in range(4):
        paint(tmp_path / "second" / f"{number}.png")
    library.index(tmp_path / "second")
    for path in (tmp_path / "first" / "0.png", *sorted((tmp_path / "second").iterdir())[1:]):
        path.unlink()
    library.index()
    assert library.forget() == 4
    assert not any(b"confidential" in path.read_bytes() for path in library.path.glob("text/*/*"))


def test_an_os_error_without_words_is_named(tmp_path, model, photos):
    def stop(step):
        raise TimeoutError

    library = Library(tmp_path / "library", model=model, progress=stop)
    with library, pytest.raises(LibraryError, match="TimeoutError"):
        library.index(photos)


def test_a_model_that_another_writer_has_just_chosen_is_not_relabelled(library, photos, tmp_path, monkeypatch):
    (empty := tmp_path / "empty").mkdir()
    library.index(empty)
    other = StripModel(scale=0.5)

    def load_slowly(path, **options):
        with Library(library.path, model=other) as host:
            host.add(1, picture(tmp_path, walrus=1))
        return StripModel()

    monkeypatch.setattr("fwt_search.models.loading.load_model", load_slowly)
    with pytest.raises(LibraryError, match="changed meanwhile"):
        library.index(photos, model="default")
    with Library(library.path, model=other) as host:
        assert [hit.score for hit in host.search("walrus")] == [0.5]


def test_a_folder_is_no_photo(library, photos):
    library.index(photos)
    with pytest.raises(UnknownPhotoError, match="trip is a folder: name photos"):
        library.teach("lion", str(photos / "trip"))


def test_a_file_managers_hidden_files_are_no_damage(library, photos):
    library.index(photos)
    [segment] = library.path.glob("text/*")
    (segment / ".DS_Store").write_text("icons")
    with Library(library.path, read_only=True) as reader:
        assert names(reader.search("text:trip")) == ["c"]
