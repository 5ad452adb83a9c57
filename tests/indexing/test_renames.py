"""A renamed folder's photos are followed without being read, and end as a fresh `index` would leave them."""

import os
import shutil

import pytest
from oracle import afresh, contents
from strips import counts, paint, paint_many

import fwt_search
from fwt_search import Library
from fwt_search.indexing import jobs, survey
from fwt_search.models.model import Model


def in_full(library):
    tables = ("topics", "frames")
    return [library.sql(f"SELECT * EXCLUDE (photo, id) FROM {table} ORDER BY ALL") for table in tables]


@pytest.mark.parametrize(("old", "new"), [("photos/day", "photos/tiger"), ("photos", "elsewhere")])
def test_no_file_is_read_and_ids_and_text_stay(library, model, tmp_path, text_csv, monkeypatch, old, new):
    paint_many(tmp_path / "photos" / "day", 6)
    library.index(tmp_path / "photos", text=text_csv({"photos/day/001.png": "Rajah"}))
    ids, root = [hit.id for hit in library.search("tiger")], tmp_path / new.split("/")[0]
    (tmp_path / old).rename(tmp_path / new)
    (edited := next(root.rglob("000.txt"))).write_text("a lake")
    read, model.texts = [], []
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "read_photo", lambda file, real=jobs.read_photo: read.append(file.path) or real(file))
        assert counts(library.index(root)) == {"moved": 6}
    assert (read, len(model.texts)) == ([str(edited.with_suffix(".png"))], 6 if old != "photos" else 1)
    assert sorted(hit.id for hit in library.search("tiger")) == sorted(ids)
    text = text_csv({edited.with_name("001.png"): "Rajah"})
    assert contents(library) == afresh(tmp_path / "afresh", root, model=model, text=text)
    assert (counts(library.index(root)), library.check().damaged) == ({}, {})


def test_a_stranger_with_the_same_name_size_and_times_is_not_taken_for_a_photo(library, photos, monkeypatch):
    monkeypatch.setattr(survey, "signature", lambda file, root: survey.without_path(0, file.path, root))
    library.index(photos)
    shutil.rmtree(photos / "trip")
    paint(photos / "tour" / "c.png", lion=1)
    assert counts(library.index()) == {"added": 1, "removed": 1}


def test_the_real_model_is_asked_again_only_about_other_words(sample_photos, tmp_path, monkeypatch):
    (folder := tmp_path / "photos" / "zoo 2023").mkdir(parents=True)
    shutil.copy(sample_photos / "chelsea.png", folder)
    model, asked = fwt_search.load_model(), []
    monkeypatch.setattr(Model, "annotate", lambda *given, real=Model.annotate: asked.append(1) or real(*given))
    with Library(tmp_path / "library", model=model) as library:
        library.index(folder.parent)
        for name, calls in (("kitten", 1), ("kitten 2024", 0)):
            folder, asked[:] = folder.rename(folder.with_name(name)), []
            assert (library.index().moved, len(asked)) == (1, calls)
        with Library(tmp_path / "afresh", model=model) as second:
            second.index(os.path.dirname(folder))
            assert (contents(library, ["cat"]), in_full(library)) == (contents(second, ["cat"]), in_full(second))
