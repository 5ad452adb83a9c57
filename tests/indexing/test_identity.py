"""Ids, supplied text and exclusions follow pictures and roots, and no change to a file goes unseen."""

import builtins
import errno
import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance
from strips import counts, names, paint

from fwt_search import Library

sets_ctime = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no time of the last change")


def known(library):
    return {Path(hit.path).stem: (hit.id, library.show(hit).supplied_text) for hit in library.search(limit=None)}


@pytest.fixture
def captioned(library, photos, text_csv):
    library.index(photos, text=text_csv({"photos/a.png": "Ann", "photos/b.png": "Bob", "photos/trip/c.png": "Cy"}))
    return known(library)


@pytest.mark.parametrize("commit", [1, 100])
def test_any_renaming_keeps_ids_and_text(library, model, photos, captioned, monkeypatch, commit):
    monkeypatch.setattr("fwt_search.indexing.commits.LARGEST_COMMIT", commit)
    files = {captioned[path.stem]: path for path in sorted(photos.rglob("*.png"))}
    chance = random.Random(commit)
    for _ in range(3):
        pictures = {photo: path.read_bytes() for photo, path in files.items()}
        for path in files.values():
            path.unlink()
        files = {photo: photos / f"{name}.png" for photo, name in zip(files, chance.sample("abcd", 3), strict=True)}
        for photo, path in files.items():
            path.write_bytes(pictures[photo])
        assert not counts(library.index()).keys() - {"moved"}
        assert known(library) == {path.stem: photo for photo, path in files.items()}
    assert len(model.encoded) == 3


def test_a_newcomer_at_the_head_of_a_chain_takes_nothing(library, photos, captioned, monkeypatch):
    monkeypatch.setattr("fwt_search.indexing.commits.LARGEST_COMMIT", 1)
    (photos / "b.png").rename(photos / "d.png")
    (photos / "a.png").rename(photos / "b.png")
    paint(photos / "a.png", lion=1)
    assert counts(library.index()) == {"added": 1, "moved": 2}
    assert known(library) == {"a": ("fwt:4", None), "b": captioned["a"], "d": captioned["b"], "c": captioned["c"]}


def test_a_deleted_photo_leaves_its_text_to_a_copy_and_not_to_its_name(library, photos, captioned, text_csv):
    shutil.copy(photos / "a.png", photos / "0.png")
    os.utime(photos / "a.png")
    assert counts(library.index()) == {"added": 1}
    assert known(library)["a"] == captioned["a"]
    (photos / "a.png").unlink()
    library.index()
    paint(photos / "a.png", lion=1)
    library.index()
    assert names(library.search("text:ann")) == ["0"]
    library.index(text=text_csv({"photos/0.png": ""}))
    library.index()
    assert names(library.search("text:ann")) == []


def test_text_that_an_earlier_version_kept_by_path_stays_with_its_picture(library, photos, captioned):
    (photos / "a.png").unlink()
    library.index()
    with library._store.writing() as writer:
        writer.supply_texts({str(photos / "a.png"): "Ann", str(photos / "b.png"): "Bob"})
    (photos / "b.png").rename(photos / "d.png")
    for name in ("a.png", "b.png"):
        paint(photos / name, lion=1)
    library.index()
    assert {name: text for name, (_, text) in known(library).items()} == {"a": None, "b": None, "c": "Cy", "d": "Bob"}


@pytest.mark.parametrize(("change", "is_edit"), [("turned", True), ("shifted", False)])
def test_another_capture_time_is_another_shot_unless_the_pixels_agree(library, photos, sample_photos, change, is_edit):
    image, exif = Image.open(sample_photos / "rocket.jpg"), Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2019:12:25 12:00:00"
    image.save(photos / "d.jpg", exif=exif)
    library.index(photos)
    exif.get_ifd(0x8769)[0x9003], exif[0x112] = "2019:12:25 13:00:00", 6 if change == "turned" else 1
    image.crop((0 if change == "turned" else 12, 0, *image.size)).save(photos / "d.jpg", exif=exif)
    assert counts(library.index()) == ({"changed": 1} if is_edit else {"added": 1, "removed": 1})


def test_an_older_copy_inherits_the_text(library, photos, text_csv):
    shutil.copy(photos / "a.png", photos / "copy.png")
    library.index(photos, text=text_csv({"photos/a.png": "Ann"}))
    assert names(library.search("text:ann")) == ["a"]
    (photos / "a.png").unlink()
    library.index()
    assert names(library.search("text:ann")) == ["copy"]


def test_an_edit_is_the_same_photo_and_a_stranger_is_not(tmp_path, sample_photos, text_csv):
    (folder := tmp_path / "photos").mkdir()
    cat, cup, rocket = (Image.open(sample_photos / name) for name in ("chelsea.png", "coffee.png", "rocket.jpg"))
    for name, image in {"a": cat, "b": cup, "c": rocket}.items():
        image.save(folder / f"{name}.jpg")
    with Library(tmp_path / "library") as library:
        library.index(folder, text=text_csv({f"photos/{name}.jpg": name for name in "abc"}))
        before = known(library)
        cat.crop((60, 0, 400, 270)).save(folder / "a.jpg")
        ImageEnhance.Brightness(cup.convert("L")).enhance(1.2).rotate(90, expand=True).save(folder / "b.jpg")
        Image.open(sample_photos / "astronaut.png").save(folder / "c.jpg")
        assert counts(library.index()) == {"changed": 2, "added": 1, "removed": 1}
        assert known(library) == before | {"c": ("fwt:4", None)}


def test_forgetting_an_inner_root_keeps_what_the_outer_covers(library, photos, captioned):
    paint(photos / "trip" / "private" / "d.png")
    paint(photos / ".hidden" / "e.png")
    library.index(photos / "trip", photos / ".hidden", exclude="private")
    assert library.forget(photos / "trip", photos / ".hidden") == 1
    assert (counts(library.index()), known(library), len(library.status().roots)) == ({}, captioned, 1)


def test_an_inner_root_keeps_the_outer_globs(library, photos):
    paint(photos / "trip" / "private" / "d.png")
    library.index(photos, exclude="./trip/private")
    assert counts(library.index(photos / "trip", exclude="*.gif")) == {}


@pytest.mark.parametrize(
    ("glob", "how"), [("./trip", "moved"), ("{}/trip", "nested"), ("photos/trip", "copied"), ("trip", "renamed")]
)
def test_globs_follow_their_root(library, photos, tmp_path, glob, how):
    library.index(photos, exclude=glob.format(photos))
    place = tmp_path / "new" / "deep" if how == "nested" else tmp_path / "new"
    shutil.copytree(photos, place) if how == "copied" else os.renames(photos, place)
    for path in list(place.glob("*.png")) if how == "renamed" else ():
        path.rename(path.with_stem(f"x{path.stem}"))
    paint(tmp_path / "other" / "trip" / "d.png")
    library.index(tmp_path / "new", tmp_path / "other")
    assert {name[-1] for name in known(library)} == {"a", "b", "d"}


@sets_ctime
def test_an_edit_that_keeps_size_and_time_is_seen(library, model, photos):
    for name, year in (("d.jpg", 2019), ("d.edited", 2018)):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"{year}:12:25 12:00:00"
        Image.new("RGB", (20, 20)).save(photos / name, "JPEG", exif=exif)
    (photos / "a.txt").write_text("Smith")
    library.index(photos)
    for path, data in ((photos / "d.jpg", (photos / "d.edited").read_bytes()), (photos / "a.txt", b"Jones")):
        status = path.stat()
        path.write_bytes(data)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counts(library.index()) == {"changed": 2}
    assert (names(library.search("date:2018")), names(library.search("text:jones"))) == (["d"], ["a"])

    shutil.copytree(photos.rename(photos.with_name("backup")), photos)
    assert (counts(library.index()), len(model.encoded)) == ({}, 4)
    steps = []
    with Library(library.path, model=model, progress=steps.append) as reopened:
        reopened.index()
    assert {step.stage for step in steps} == {"Looking for photos"}


def test_a_sidecar_that_was_unreadable_is_read_again(library, photos, monkeypatch):
    (photos / "a.txt").write_text("Smith")
    real_open = open

    def failing(path, *arguments, **options):
        if str(path).endswith("a.txt"):
            raise OSError(errno.EIO, "Input/output error")
        return real_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", failing)
        assert library.index(photos).with_problems == 1
        assert counts(library.index()) == {}
    assert counts(library.index()) == {"changed": 1}
    assert (names(library.search("smith")), library.status().problems) == (["a"], [])
