"""The real reader, on small pictures. The strip model has no words for writing, so it has every frame read."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import strips
from clips import shots, write_clip
from PIL import Image, ImageDraw, ImageFont
from strips import names

from fwt_search import CancelledError, InputError, Library
from fwt_search.ocr import engine, frames, reader


def page(*lines, size=(330, 110), paper="white", ink="black", top=14):
    picture = Image.new("RGB", size, paper)
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((12, top + 32 * row), line, ink, ImageFont.load_default(22))
    return picture


def read(picture):
    return [line.text for line in reader.read_picture(engine.load_engine(), picture)]


@pytest.fixture
def reads(monkeypatch):
    """The size of each picture that is read."""
    sizes = []

    def counted(engine, picture, check):
        sizes.append(picture.size)
        return reader.read_picture(engine, picture, check)

    monkeypatch.setattr(frames, "read_picture", counted)
    return sizes


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    page("Hotel Velmouth", "River Street 4711").save(folder / "booking.png")
    return folder


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 12])
def test_lines_come_in_reading_order_whichever_way_up(angle):
    lines = ["Please return the keys", "before noon on Sunday"]
    assert read(page(*lines).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")) == lines


def test_dark_mode_and_a_bare_strip():
    assert read(page("Battery is low", paper="#111", ink="#ddd")) == ["Battery is low"]
    assert read(page("Platform nine", size=(170, 30), top=1)) == ["Platform nine"]


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (2, 900)])
def test_slivers_have_no_writing(size):
    assert read(Image.new("RGB", size)) == []


def test_a_long_picture_has_each_line_once(monkeypatch):
    monkeypatch.setattr(reader, "_LEAST_STRETCH", 0)
    lines = [f"Stop {number}" for number in range(10, 22)]
    assert read(page(*lines, size=(105, 420))) == lines


def test_huge_letters_stay_one_word():
    picture = Image.new("RGB", (1500, 800), "white")
    ImageDraw.Draw(picture).text((40, 60), "STOP", "black", ImageFont.load_default(560))
    assert read(picture) == ["STOP"]


def test_dense_print_is_cut_off_at_the_smallest(monkeypatch):
    monkeypatch.setattr(reader, "MOST_LENGTH", 8)
    picture = page("small print", "and more of it", size=(330, 160))
    ImageDraw.Draw(picture).text((12, 90), "TOTAL", "black", ImageFont.load_default(48))
    assert read(picture) == ["TOTAL"]


def test_a_huge_scan_is_read_at_a_bounded_size(library, tmp_path, reads, monkeypatch):
    monkeypatch.setattr(frames, "READ_PIXELS", 60_000)
    page("Velmouth", size=(200, 150)).resize((3000, 2250)).save(tmp_path / "scan.jpg")
    library.index(ocr=True)
    library.add("scan", (tmp_path / "scan.jpg").read_bytes())
    assert [hit.id for hit in library.search("written:velmouth")] == ["scan"]
    assert np.prod(reads) < 61_000


def test_a_picture_is_read_once(library, folder, reads, tmp_path):
    shutil.copy(folder / "booking.png", folder / "early copy.png")
    library.index(folder)
    assert (library.search("Velmouth").total, reads) == (0, [])
    assert "--ocr" in library.search("written:Velmouth").notes[0]
    assert library.index(ocr=True).read == 2
    shutil.copy(folder / "booking.png", folder / "copy.png")
    (folder / "booking.png").rename(folder / "moved.png")
    library.index()
    library.index(model=strips.GradedModel(code_identity="another"))
    library.index(quality="best")
    library.refine()
    assert library.index().read == 0
    assert sorted(names(library.search("written:Velmouth"))) == ["copy", "early copy", "moved"]
    assert len(reads) == 1
    shutil.rmtree(tmp_path / "library" / "text")
    library.check()
    assert library.search("written:Velmouth").total == 3


def test_the_setting_is_kept_until_it_is_turned_off(library, folder):
    library.index(folder, ocr=True)
    page("Tarvik").save(folder / "new.png")
    assert library.index(changed=folder / "new.png").read == 1
    page("Quillon").save(folder / "late.png")
    library.index(ocr=False)
    library.index()
    assert [library.search(word).total for word in ("Velmouth", "Tarvik", "Quillon")] == [1, 1, 0]


def test_a_stopped_run_goes_on_and_the_photos_are_there_first(tmp_path, folder, model, reads):
    page("Tarvik").save(folder / "other.png")
    cancel = Event()

    def stop(step):
        if step.stage == "Reading the writing" and step.done:
            cancel.set()

    with Library(tmp_path / "library", model=model, progress=stop, threads=1) as library:
        with pytest.raises(CancelledError):
            library.index(folder, ocr=True, cancel=cancel)
        assert (library.status().photos, library.status().with_writing) == (2, 1)
        assert library.index().read == 1


def test_a_file_that_is_away_is_read_when_it_is_back(library, folder):
    library.index(folder)
    away = folder.rename(folder.with_name("away"))
    assert library.index(ocr=True).read == 0
    away.rename(folder)
    assert library.index().read == 1


def test_a_picture_that_breaks_the_reader_stays_and_is_not_tried_again(library, folder, monkeypatch):
    calls = []
    monkeypatch.setattr(engine.Engine, "find_lines", lambda *_, glance: calls.append(1) or 1 / 0)
    library.index(folder, ocr=True)
    library.index()
    [problem] = library.status().writing_problems
    assert (names(library.search("booking")), Path(problem.path).name, calls) == (["booking"], "booking.png", [1])


def test_pages_are_read_each_and_a_hit_names_its_own(library, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    page("Cover sheet").save(folder / "fax.tif", save_all=True, append_images=[page("Dear Quillon")])
    library.index(folder, ocr=True)
    [hit] = library.search("Quillon")
    assert (hit.frame, [(line.text, line.page) for line in hit.writing]) == (1, [("Dear Quillon", 2)])
    left, top, right, bottom = hit.box
    assert 0 < left < 0.06 and 0.35 < right < 0.5 and 0.05 < top < bottom < 0.45
    assert library.search('written:"sheet dear"').total == 0


def test_of_a_video_only_the_moments_that_show_writing_are_read(tmp_path, monkeypatch, reads):
    model = strips.StripModel(words=("text", "screenshot", "document"))
    monkeypatch.setattr(model, "_see", lambda word, codes, _: np.float32(0.9) * (codes["levels"].mean(axis=1) > 128))
    dark, light = (np.asarray(x) for x in (page("Tarvik", paper="#222", ink="white"), page("Quillon")))
    write_clip(tmp_path / "clips" / "talk.mp4", shots((3, dark), (3, light)))
    with Library(tmp_path / "library", model=model) as library:
        library.index(tmp_path / "clips", ocr=True)
        [hit] = library.search("written:quillon")
        assert 3 <= hit.time == hit.writing[0].time < 6
        assert library.search("written:tarvik").total == 0
        reads.clear()
        assert (library.index().read, reads) == (0, [])


@pytest.mark.parametrize(
    ("levels", "is_read"),
    [
        ({"text": 0.9}, True),
        ({"text": 0.1}, True),
        ({"sign": 0.3}, True),
        ({"bus": 0.3}, False),
        ({"sign": 0.1, "text": 0.03}, False),
        ({}, False),
    ],
)
def test_only_what_the_model_chooses_is_read(tmp_path, folder, monkeypatch, levels, is_read):
    model = strips.StripModel(words=("text", "screenshot", "document", "sign", "bus"))
    monkeypatch.setattr(model, "_see", lambda word, codes, _: np.full(len(codes), levels.get(word, 0), np.float32))
    with Library(tmp_path / "library", model=model) as library:
        library.index(folder)
        assert library.status().unread_writing == (levels.get("text", 0) > 0.5)
        assert library.index(ocr=True).read == is_read
        assert library.status().unread_writing == 0


@pytest.mark.parametrize(("level", "count"), [(0.6, 1), (0.9, 2)])
def test_a_glance_spares_the_reading_unless_the_model_is_sure(tmp_path, folder, monkeypatch, reads, level, count):
    model = strips.StripModel(words=("text", "screenshot", "document", "sign"))
    monkeypatch.setattr(model, "_see", lambda word, codes, _: np.full(len(codes), level * (word == "sign"), np.float32))
    page().save(folder / "blank.png")
    with Library(tmp_path / "library", model=model) as library:
        assert (library.index(folder, ocr=True).read, len(reads), library.status().unread_writing) == (1, count, 0)


def test_the_command_line_shows_it_and_the_reader_is_silent(start, folder, tmp_path):
    def run(*arguments):
        out, errors = start(*arguments).communicate()
        return out.decode(), errors.decode()

    out, errors = run("index", folder, "--ocr")
    assert out.startswith("1 added. Read the writing in 1 photo. The library")
    assert (out.count("\n"), errors) == (1, "Indexing photos...\nReading the writing...\n")
    assert "“Hotel Velmouth” (top left)" in run("search", "velmouth", "--explain")[0]
    assert json.loads(run("search", "written:street", "--json")[0])["writing"][0]["text"] == "River Street 4711"
    assert (
        "  writing       Hotel Velmouth\n                River Street 4711\n" in run("show", folder / "booking.png")[0]
    )
    assert run("forget", "--writing")[0] == "Forgot the writing in 1 photo.\n"


def test_the_reader_uses_no_network_and_leaves_the_logging_alone():
    script = """
import logging, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
from fwt_search.ocr.engine import load_engine
load_engine()
assert not logging.root.handlers and logging.root.level == logging.WARNING
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_without_the_extra_nothing_changes(library, folder, monkeypatch):
    engine.load_engine.cache_clear()
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(InputError, match="pip install rapidocr"):
        library.index(folder, ocr=True)
    assert (library.status().ocr, library.status().photos) == (False, 0)
