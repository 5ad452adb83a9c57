"""Photos of several frames, and frames of several qualities."""

import math
import random
import shutil
import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from oracle import afresh, contents
from PIL import Image
from strips import THINGS, WIDTH, GradedModel, StripModel, counts, names, paint, paint_many

import fwt_search
from fwt_index.ids import key_of
from fwt_index.records import Frame, PhotoRecord
from fwt_index.storage import vector_upkeep
from fwt_search import CheckReport, Library
from fwt_search.indexing.commits import tidy
from fwt_search.indexing.jobs import annotate

POSITIONS = ({"time": 0.0}, {"time": 2.5}, {"page": 3}, {"tile": (0.0, 0.5, 1.0, 1.0)})


def code(**things):
    return bytes([round(255 * things.get(thing, 0)) for thing in THINGS]).ljust(WIDTH, b"\0")


def store(library, clips):
    """`clips` has the codes of each id."""
    model, photos = library._model.for_adding(), []
    for name, codes in clips.items():
        frames = tuple(Frame(one, **position) for one, position in zip(codes, POSITIONS, strict=False))
        photos.append(annotate(PhotoRecord(key=key_of(name)), str(name).encode().ljust(16), frames, model))
    save(library, photos, model)


def save(library, photos, model):
    with library._store.writing() as writer:
        writer.save_photos(photos, model.identity)
    tidy(library._store, model)


def pooled(probabilities):
    odds = [x / (1 - x) for x in probabilities]
    best = max(math.cbrt(statistics.fmean(x**3 for x in odds)), max(odds) / 6)
    return best / (1 + best)


def ids(hits):
    return [hit.id for hit in hits]


def vector_bytes(library):
    return sum(path.stat().st_size for path in library.path.glob("vectors/*-*"))


def test_a_photo_is_one_hit_and_has_what_any_frame_has(library):
    chance, words = random.Random(0), ("tiger", "river", "walrus")

    def clip():
        return [{x: chance.choice([0, 0, 0.15, 0.4, 0.8]) for x in words} for _ in range(chance.randint(1, 4))]

    def change(numbers):
        clips.update({number: clip() for number in numbers})
        store(library, {number: [code(**frame) for frame in clips[number]] for number in numbers})

    def compare():
        for cut in (0.13, 0.32, 0.5):  # Clear of every pooled value, which is stored rounded.
            has = {x: {n for n, frames in clips.items() if pooled([one[x] for one in frames]) >= cut} for x in words}
            for query, expected in (
                *has.items(),
                ("walrus -tiger", has["walrus"] - has["tiger"]),
                ("tiger -walrus", has["tiger"] - has["walrus"]),
                ("tiger AND river", has["tiger"] & has["river"]),
            ):
                assert sorted(ids(library.search(query, threshold=cut, exclude_threshold=cut))) == sorted(expected)
        assert len(library.sql("FROM frames")) == sum(map(len, clips.values()))

    clips = {}
    change(range(24))
    compare()
    change(range(20, 30))
    library.update(3, text="Smith")
    compare()
    before = vector_bytes(library)
    library.remove(range(0, 30, 2))
    clips = {number: frames for number, frames in clips.items() if number % 2}
    library.forget()
    assert vector_bytes(library) == sum(map(len, clips.values())) * (WIDTH + 4) < before
    compare()
    library.index(model=StripModel(scale=0.99))
    compare()
    assert library.check() == CheckReport()


def test_show_explain_sql_and_check(library):
    store(library, {"a": [code(tiger=0.4), code(tiger=0.8, walrus=0.2), code(walrus=0.6), code(river=1)]})
    library.update("a", text="Smith")
    tiger = pooled([0.4, 0.8, 0, 0])
    assert library.show("a").annotations == pytest.approx({"river": 1, "animal": tiger, "tiger": tiger}, abs=1e-3)
    assert [library.explain("a", x).pixels for x in ("tiger", "walrus")] == pytest.approx(
        [tiger, pooled([0, 0.2, 0.6, 0])]
    )
    assert [(x.frame, x.time, x.page) for x in map(partial(library.locate, "a"), ("tiger", "walrus"))] == [
        (1, 2.5, None),
        (2, None, 3),
    ]
    assert library.locate("a", "river").box[1::2] == (0.5, 1)
    unplaced = dict.fromkeys(("time", "page", "tile"))
    assert library.sql("SELECT time, page, tile FROM frames ORDER BY frame") == [unplaced | x for x in POSITIONS]
    assert library.sql("SELECT count(*) AS n FROM topics") == [{"n": 1}]
    [file] = library.path.glob("vectors/codes*")
    file.write_bytes(file.read_bytes()[:-1] + b"x")
    assert library.check() == CheckReport({"codes": 1}, add_again=["a"])
    assert ids(library.search("river")) == ["a"]


def test_a_moved_file_keeps_all_its_frames(library, model, photos):
    library.index(photos)
    with library._store.reading() as snapshot:
        stored = snapshot.photos.at_path(str(photos / "a.png"))
        fingerprint = snapshot.pictures.fingerprint(stored.picture)
    frames = (Frame(code(lion=1), page=1), Frame(code(walrus=1), page=2))
    save(library, [annotate(stored.record, fingerprint, frames, model)], model)
    (photos / "a.png").rename(photos / "moved.png")
    assert (counts(library.index()), len(model.encoded)) == ({"moved": 1}, 3)
    assert names(library.search("lion AND walrus")) == ["moved"]
    assert library.sql("SELECT max(page) AS page FROM frames") == [{"page": 2}]


def test_like_locate_and_teaching_take_the_right_frame(tmp_path, sample_photos):
    model = fwt_search.load_model()
    files = ("chelsea.png", "coffee.png", "rocket.jpg")
    cat, cup, rocket = (model.encode(Image.open(sample_photos / name).convert("RGB")).tobytes() for name in files)
    with Library(tmp_path, model=model) as library:
        store(library, {"cat": [cat], "cup": [cup], "rocket": [rocket], "pets": [rocket, cat], "cafe": [cup, rocket]})
        assert set(ids(library.search("like:cat"))) == {"cat", "pets"}
        assert set(ids(library.search("like:pets"))) == {"cat", "pets", "rocket", "cafe"}
        assert library.locate("pets", "cat") == replace(library.locate("cat", "cat"), frame=1, time=2.5)
        assert {hit.id: hit.time for hit in library.search("like:cat")} == {"cat": 0, "pets": 2.5}
        library.teach("Zorblat", ["pets", "cat"])
        assert set(ids(library.search("Zorblat"))) == {"cat", "pets"}
        store(library, {"later": [cup, cup, cat]})
        assert set(ids(library.search("Zorblat"))) == {"cat", "pets", "later"}
        assert library.locate("later", "Zorblat").box == library.locate("cat", "Zorblat").box
        assert {hit.id: hit.frame for hit in library.search("Zorblat")} == {"cat": 0, "pets": 1, "later": 2}


def test_a_word_is_found_and_placed_in_a_panorama(tmp_path, sample_photos):
    wide = Image.new("RGB", (1280, 240))
    for number, name in enumerate(("rocket.jpg", "coffee.png", "grass.png", "chelsea.png")):
        wide.paste(Image.open(sample_photos / name).resize((320, 240)), (320 * number, 0))
    with Library(tmp_path / "library") as library:
        library.add(1, wide)
        [hit] = library.search("cat AND coffee")
        assert (hit.time, hit.box[0] > 0.7, 0.25 < library.locate(1, "coffee").point[0] < 0.5) == (None, True, True)
        assert len(fwt_search.save_overlay(library, 1, tmp_path / "words.png")) > 2


@pytest.fixture
def graded(tmp_path):
    with Library(tmp_path / "graded", model=GradedModel()) as library:
        library.index(paint_many(tmp_path / "many", 6))
        yield library


def test_nothing_drops_out_while_the_quality_changes(graded, photos, tmp_path):
    shutil.copy(tmp_path / "many" / "000.png", photos / "copy.png")
    graded.index(photos)
    graded.add(7, Path(paint(tmp_path / "added.png", walrus=0.9)).read_bytes())
    before = {hit.id: hit.score for hit in graded.search("walrus")}
    photos.rename(tmp_path / "away")
    report = graded.index(quality="best")
    assert (counts(report), report.add_again) == ({"reannotated": 6}, [7])
    assert (graded.status().qualities, graded.status().outdated) == ({"best": 6, "fast": 5}, 0)
    with Library(graded.path, model=GradedModel()) as fresh:
        page = fresh.search("walrus")
        assert (set(ids(page)), page.notes, page) == (before.keys(), (), graded.search("walrus"))
        assert sorted(names(hit for hit in page if hit.score != before[hit.id])) == ["000", "003"]
    graded.update(7, text="Smith")
    assert graded.explain(7, "walrus").pixels == pytest.approx(0xE0 / 255)
    (tmp_path / "away").rename(photos)
    graded.remove(7)
    graded.index()
    assert contents(graded) == afresh(tmp_path / "afresh", tmp_path / "many", photos, model=GradedModel("best"))


def test_a_reader_keeps_its_codes_while_they_are_replaced(graded):
    with graded._store.reading() as snapshot:
        vectors, before = snapshot.vectors, np.array(snapshot.vectors.codes)
    (foreign := graded.path / "vectors" / "codes-mine.bin").write_bytes(b"")
    size = vector_bytes(graded)
    graded.index(quality="best")
    assert np.array_equal(vectors.temporary_codes(), before)
    assert (vector_bytes(graded), foreign.exists()) == (size, True)


def test_a_compaction_that_is_cut_short_loses_nothing(graded, tmp_path, monkeypatch):
    def write_one_row(file):
        file.path.write_bytes(b"\1" * file.width)
        raise KeyboardInterrupt

    size, expected = vector_bytes(graded), afresh(tmp_path / "afresh", tmp_path / "many", model=GradedModel("best"))
    with monkeypatch.context() as patch:
        patch.setattr(vector_upkeep, "replace", lambda file, path: write_one_row(replace(file, path=path)))
        with pytest.raises(KeyboardInterrupt):
            graded.index(quality="best")
    assert contents(graded) == expected
    assert (counts(graded.index()), vector_bytes(graded), graded.check()) == ({}, size, CheckReport())
    assert contents(graded) == expected
