import os
import pickle
import shutil
import sys
import types

import pytest
import strips
from strips import WORDS, StripModel, counts, names, paint

from fwt_search import InputError, Library, ModelError
from fwt_search.indexing import jobs
from fwt_search.photos.walk import photo_file

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links, permissions and names of any bytes")


def everything(library):
    return sorted(names(library.search(limit=None)))


def test_only_what_changed_is_decoded(library, model, photos):
    assert counts(library.index(photos)) == {"added": 3}
    assert counts(library.index()) == {}
    before = library.show(photos / "a.png").id
    (photos / "a.png").rename(photos / "trip" / "renamed.png")
    shutil.copy(photos / "b.png", photos / "copy.png")
    (photos / "trip" / "c.txt").write_text("Uncle Smith")
    assert counts(library.index()) == {"moved": 1, "added": 1, "changed": 1}
    assert len(model.encoded) == 3
    assert names(library.search("tiger")) == ["renamed", "b", "copy"]
    assert library.search("renamed")[0].id == before
    assert names(library.search("smith AND walrus")) == ["c"]

    paint(photos / "b.png", lion=0.9)
    (photos / "copy.png").unlink()
    assert counts(library.index()) == {"changed": 1, "removed": 1}
    assert (names(library.search("tiger")), names(library.search("lion"))) == (["renamed"], ["b"])
    assert (library.status().photos, len(model.encoded)) == (3, 4)


def test_a_vanished_photo_is_recognised_until_forgotten(library, model, photos, tmp_path, text_csv):
    library.index(photos, text=text_csv({"photos/a.png": "Smith", "photos/b.png": "Jones"}))
    (tmp_path / "other").mkdir()
    (photos / "a.png").rename(tmp_path / "other" / "back.png")
    (photos / "b.png").rename(tmp_path / "b.png")
    assert counts(library.index()) == {"removed": 2}
    assert counts(library.index(tmp_path / "other")) == {"moved": 1}
    assert (names(library.search("smith")), len(model.encoded)) == (["back"], 3)

    assert library.forget() == 1
    (tmp_path / "b.png").rename(photos / "b.png")
    assert counts(library.index()) == {"added": 1}
    assert (names(library.search("jones")), len(model.encoded)) == ([], 4)


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_root_stays(library, photos, tmp_path, leaves_mount_point):
    library.index(photos)
    photos.rename(tmp_path / "away")
    if leaves_mount_point:
        photos.mkdir()
    report = library.index(photos)
    assert (counts(report), report.offline, library.forget()) == ({}, [str(photos)], 0)
    assert [hit.offline for hit in library.search("tiger OR walrus")] == [True] * 3
    if leaves_mount_point:
        photos.rmdir()
    (tmp_path / "away").rename(photos)
    assert counts(library.index()) == {}
    assert not library.search("tiger")[0].offline


def test_a_renamed_root_is_a_move(library, photos, tmp_path):
    library.index(photos)
    assert counts(library.index(photos.rename(tmp_path / "new"))) == {"moved": 3}
    assert everything(library) == ["a", "b", "c"]


def test_roots_are_independent(library, photos, tmp_path):
    paint(tmp_path / "photos2" / "d.png")
    library.index([photos, tmp_path / "photos2"])
    (photos / "a.png").unlink()
    paint(tmp_path / "photos2" / "e.png")
    assert counts(library.index(photos)) == {"removed": 1}
    assert library.forget(photos) == 3
    assert counts(library.index()) == {"added": 1}
    assert everything(library) == ["d", "e"]


@pytest.mark.parametrize("order", [["", "trip"], ["trip", ""]])
def test_nested_roots_hold_each_photo_once(library, model, photos, order):
    for folder in order:
        library.index(photos / folder)
    assert counts(library.index(photos, photos / "trip")) == {}
    assert (everything(library), names(library.search("trip")), len(model.encoded)) == (["a", "b", "c"], ["c"], 3)
    (photos / "a.png").unlink()
    paint(photos / "trip" / "d.png")
    assert counts(library.index(photos / "trip")) == {"added": 1}


def test_a_hidden_folder_can_be_a_root_inside_another(library, photos):
    paint(photos / ".private" / "d.png")
    library.index(photos)
    library.index(photos / ".private")
    library.index()
    assert everything(library) == ["a", "b", "c", "d"]


@posix
def test_every_spelling_of_a_root_is_one_root(library, photos, tmp_path, monkeypatch, text_csv):
    (tmp_path / "link").symlink_to(photos)
    paint(tmp_path / "elsewhere" / "d.png")
    (photos / "linked").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(photos)
    library.index(tmp_path / "link", text=text_csv({"link/linked/d.png": "Smith"}))
    assert counts(library.index("~/photos/", ".", "trip/..")) == {}
    assert [root.path for root in library.status().roots] == [str(photos)]
    assert library.show("~/link/linked/d.png").supplied_text == "Smith"


@posix
def test_awkward_names(library, tmp_path):
    root = tmp_path / os.fsdecode(b"caf\xe9 'o'")
    paths = [paint(root / os.fsdecode(name), tiger=1) for name in (b"a\xff.png", b"a\\xff.png", b"b\n%_.png")]
    library.index(root)
    assert counts(library.index(root)) == {}
    assert {hit.path for hit in library.search("tiger folder:caf")} == set(paths)
    assert library.show(paths[0]).path == paths[0]


def test_exclusions_persist_until_changed(library, photos):
    assert counts(library.index(photos, exclude="trip")) == {"added": 2}
    assert counts(library.index(photos)) == {}
    assert counts(library.index(exclude=["a.*"])) == {"removed": 1}
    assert counts(library.index(unexclude="trip")) == {"added": 1}
    with pytest.raises(InputError, match="not excluded"):
        library.index(unexclude="trip")
    assert counts(library.index(exclude=["*.png"])) == {"removed": 2}
    assert counts(library.index(exclude=[])) == {"added": 3}


def test_supplied_text_persists_until_changed(library, model, photos, text_csv):
    report = library.index(photos, text=text_csv({"photos/a.png": "Smith", "photos/b.png": "Smith", "no.png": "x"}))
    assert report.unmatched_text == [str(photos.parent / "no.png")]
    paint(photos / "a.png", lion=1)
    library.index()
    assert names(library.search("smith")) == ["a", "b"]
    assert counts(library.index(text=text_csv({"photos/b.png": "", "photos/trip/c.png": "Smith"}))) == {"changed": 2}
    assert (names(library.search("smith")), len(model.encoded)) == (["a", "c"], 4)


def test_a_broken_file_is_skipped_until_it_changes(library, photos):
    library.index(photos)
    (photos / "a.png").write_text("no picture")
    (photos / "bad.png").write_text("no picture")
    assert counts(library.index()) == {"skipped": 2}
    assert counts(library.index()) == {}
    assert [os.path.basename(file.path) for file in library.status().skipped] == ["a.png", "bad.png"]
    assert everything(library) == ["b", "c"]
    paint(photos / "a.png")
    (photos / "bad.png").unlink()
    assert counts(library.index()) == {"added": 1}
    assert library.status().skipped == []


@posix
def test_a_read_error_loses_nothing_and_is_retried(library, photos, tmp_path):
    for name, target in (("d.png", paint(tmp_path / "drive" / "d.png")), ("more", tmp_path / "drive" / "more")):
        (photos / name).symlink_to(target)
    paint(tmp_path / "drive" / "more" / "e.png")
    library.index(photos)
    (tmp_path / "drive").rename(tmp_path / "away")
    assert counts(library.index()) == counts(library.index()) == {"skipped": 2}
    assert everything(library) == ["a", "b", "c", "d", "e"]
    (tmp_path / "away").rename(tmp_path / "drive")
    assert counts(library.index()) == {}
    assert library.status().skipped == []


@pytest.mark.parametrize(
    ("folder", "message"), [("nothing", "cannot read"), ("photos/a.png", "not a folder"), ("library", "itself")]
)
def test_a_bad_folder_changes_nothing(library, photos, tmp_path, folder, message):
    with pytest.raises(InputError, match=message):
        library.index(photos, tmp_path / folder)
    assert library.status().roots == []


def test_a_new_model_annotates_from_the_stored_codes(library, photos):
    library.index(photos)
    assert library.search("walrus")[0].score > 0.85
    newer = StripModel(words=("red car", *reversed(WORDS)), scale=0.6)
    assert counts(library.index(model=newer)) == {"reannotated": 3}
    assert (names(library.search("tiger")), newer.encoded) == (["a"], [])
    assert library.search("walrus")[0].score < 0.6
    assert counts(library.index()) == {}


def test_a_change_of_encoder_is_announced_and_can_be_resumed(tmp_path, photos):
    paint(tmp_path / "other" / "d.png", tiger=0.7)

    def stop_halfway(step):
        if step.stage.startswith("Decoding photos again") and step.done == 2:
            raise KeyboardInterrupt

    with Library(tmp_path / "library", model=StripModel(), progress=stop_halfway) as library:
        library.index(photos, tmp_path / "other")
        with pytest.raises(KeyboardInterrupt):
            library.index(photos, model=StripModel(code_identity="wider"))
        results = library.search("tiger")
        assert (names(results), results.notes[0][:15]) == (["a", "b", "d"], "2 of the photos")
    with Library(tmp_path / "library", model=(model := StripModel(code_identity="wider"))) as library:
        assert (counts(library.index()), len(model.encoded)) == ({"reannotated": 2}, 2)
        assert (names(library.search("walrus")), library.search("tiger").notes) == (["c"], ())
    assert len(list((tmp_path / "library" / "vectors").glob("*-*"))) == 2


def test_a_model_file_is_kept_in_the_library(tmp_path, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "fwt_search.models.loading", types.SimpleNamespace(load_model=strips.load_model))
    (tmp_path / "mine.npz").write_text("0.6")
    with Library(tmp_path / "library") as library:
        library.index(photos, model=tmp_path / "mine.npz")
    (tmp_path / "mine.npz").unlink()
    with Library(tmp_path / "library") as library:
        assert counts(library.index()) == {}
        assert library.search("walrus")[0].score < 0.6
        assert counts(library.index(model="default")) == {"reannotated": 3}


def test_a_keyword_search_needs_no_model(library, photos):
    library.index(photos)
    with Library(library.path) as bare:
        assert names(bare.search("tigers -river")) == ["a"]
        with pytest.raises(ModelError, match="pass it again"):
            bare.search("walrus")


def test_upkeep_changes_no_result(library, model, tmp_path, monkeypatch):
    monkeypatch.setattr("fwt_search.indexing.commits.LARGEST_COMMIT", 2)
    for number in range(30):
        paint(tmp_path / "photos" / f"{number:02}.png", tiger=(number + 1) / 30, river=number % 2)
    library.index(tmp_path / "photos")
    for number in range(0, 30, 3):
        (tmp_path / "photos" / f"{number:02}.png").unlink()
    library.index()
    assert names(library.search("tiger -river png")) == ["28", "26", "22", "20", "16", "14"]
    with library._store.reading() as snapshot:
        assert len(snapshot.text.segments) < 5
        # Two of the photos have no word that reaches the floor.
        for table, docs in (("all_postings", 18), ("annotations.topics", 20), ("annotations.brightest", 20)):
            assert snapshot.sql.value(f"SELECT count(DISTINCT doc) FROM {table}") == docs


def test_a_job_can_be_sent_to_another_process(photos, model):
    job, task = pickle.loads(pickle.dumps((jobs.run_job, jobs.Task(photo_file(photos / "a.png"), str(photos), 0))))
    entry = pickle.loads(pickle.dumps(job(task, model)))
    assert [WORDS[word] for word in entry.annotation.words] == ["tiger", "animal"]
