"""A watched library ends as a fresh `index` would leave it, whatever happens to its folders."""

import errno
import json
import os
import random
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest
from oracle import afresh, contents
from strips import GradedModel, counts, paint, paint_many

from fwt_index.records import REFINED
from fwt_search import InputError, Library, LibraryBusyError
from fwt_search.indexing import idle_refining, watching

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and names of any bytes")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.3)
    monkeypatch.setattr(watching, "_ROOT_SECONDS", 0.1)


def until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.1)


def paths(library):
    return {hit.path for hit in library.search() if not hit.offline}


def caught_up(library, *folders):
    there = {str(x) for folder in folders for x in folder.rglob("[!.]*.png")}
    until(lambda: {hit.path for hit in library.search()} == there)


@contextmanager
def watched(library, *folders, **options):
    cancel, reports = Event(), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(library.watch, *folders, on_report=reports.append, cancel=cancel, **options)
        try:
            until(lambda: reports or running.done())
            yield reports
        finally:
            cancel.set()
            running.result()


def test_random_changes_end_in_the_library_of_a_fresh_index(library, model, photos, tmp_path):
    chance = random.Random(1)
    with watched(library, photos):
        for step in range(30):
            folders, files = sorted(photos.glob("**/")), sorted(photos.rglob("*.png"))
            folder, file = chance.choice(folders), chance.choice(files)
            match chance.randrange(7):
                case 0:
                    paint_many(folder / f"new {step}" / "deep", 3)
                case 1 if folder != photos:
                    folder.rename(photos / f"{chance.choice(['tiger', 'river'])} {step}")
                case 2:
                    shutil.copy(file, folder / f"copy {step}.png")
                case 3:
                    file.rename(folder / f"moved {step}.png")
                case 4 if len(files) > 2:
                    file.unlink()
                case 5:
                    file.with_suffix(".txt").write_text(chance.choice(["a field", "a river"]))
                case _:
                    paint(file, salt=str(step), river=chance.random())
            time.sleep(chance.choice([0, 0, 0.05, 0.4]))
        expected = afresh(tmp_path / "afresh", photos, model=model)
        until(lambda: contents(library) == expected)


def test_a_new_photo_costs_no_walk_and_is_read_only_when_whole(library, photos, tmp_path, monkeypatch):
    paint(photos / "idle" / "d.png")
    data = Path(paint(tmp_path / "whole.png", lion=1)).read_bytes()
    with watched(library, photos) as reports:
        caught_up(library, photos)
        (photos / "trip").rename(photos / "tour")
        caught_up(library, photos)
        monkeypatch.setattr(watching, "QUIET_SECONDS", 1.0)
        listed, scandir = [], os.scandir
        monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
        paint(photos / "tour" / "quick.png")  # The run that this starts meets the other one half written.
        with (photos / "tour" / "slow.png").open("wb", buffering=0) as file:
            for start in range(0, len(data), 4):
                file.write(data[start : start + 4])
                time.sleep(0.12)
        until(lambda: library.search("lion"))
    assert not [report for report in reports if report.skipped]
    assert str(photos / "idle") not in listed


def test_a_root_may_go_away_and_return_and_another_be_added(library, model, photos, tmp_path):
    library.index(photos)
    ids = {hit.id for hit in library.search()}
    with watched(library) as reports:
        photos.rename(tmp_path / "away")
        until(lambda: reports[-1].offline == [str(photos)])
        shutil.copytree(tmp_path / "away", photos)
        until(lambda: not reports[-1].offline)
        caught_up(library, photos)
        assert {hit.id for hit in library.search()} == ids
        with Library(library.path, model=model) as other:
            other.index(paint_many(tmp_path / "more", 1))
        for folder in (photos, tmp_path / "more"):
            paint(folder / "later.png")
            caught_up(library, photos, tmp_path / "more")


def test_an_idle_watcher_runs_nothing_though_the_library_is_in_its_root(model, photos, monkeypatch):
    runs, run = [], watching.run_indexing
    monkeypatch.setattr(watching, "run_indexing", lambda *arguments: runs.append(1) or run(*arguments))
    with Library(photos / "library", model=model) as library:
        library.index(photos)
        time.sleep(0.4)
        with watched(library):
            library.add(1, photos / "a.png")
            (photos / "backup.log").write_text("started")
            paint(photos / ".sync" / "part.png")
            time.sleep(1.5)
    assert len(runs) == 1


def test_scans_find_what_no_event_tells_of(library, photos, monkeypatch):
    monkeypatch.setattr(watching, "_may_matter", lambda *_: False)
    with watched(library, photos, rescan_minutes=0.01):
        caught_up(library, photos)
        paint(photos / "from another machine.png")
        caught_up(library, photos)


def test_without_events_it_says_so_and_scans(library, photos, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")

    monkeypatch.setattr(watching, "watch", refuse)
    with watched(library, photos, warn=(warnings := []).append):
        caught_up(library, photos)
        paint(photos / "later.png")
        caught_up(library, photos)
    assert ["watch limit" in warning for warning in warnings] == [True]


@linux
def test_a_name_of_any_bytes_does_not_stop_it(library, photos):
    with watched(library, photos):
        for name in (b"\xff.png", b"later.png"):
            caught_up(library, photos)
            paint(photos / os.fsdecode(name))
        caught_up(library, photos)


def test_others_wait_their_turn_but_a_second_watcher_is_refused(library, model, photos):
    library.index(photos)
    with watched(library), Library(library.path, model=model) as other:
        with pytest.raises(LibraryBusyError, match="already being watched"):
            other.watch()
        model.delay, before = 1.0, len(model.encoded)
        paint_many(photos / "slow", 6)
        until(lambda: len(model.encoded) > before)
        assert other.index().photos == 9
    assert len(model.encoded) == before + 6


@pytest.mark.parametrize("options", [{"rescan_minutes": 0}, {"rescan_minutes": "5"}, {"on_report": 1}, {"cancel": 1}])
def test_bad_arguments_are_refused(library, photos, options):
    with pytest.raises(InputError):
        library.watch(photos, **options)


@linux
def test_the_commands_watch_and_go_on_after_a_kill(start, library, model, photos, tmp_path):
    process = start("index", photos, "--watch", "--json", env={"STRIP_DELAY": "0.1"})
    assert json.loads(process.stdout.readline())["library"] == str(library.path)
    paint_many(photos / "card", 40)
    until(lambda: len(paths(library)) > 3)
    process.kill()
    process.wait()
    (photos / "card").rename(photos / "river")
    process = start("serve", "--watch", "--port", "0")
    caught_up(library, photos)
    paint(photos / "last.png")
    caught_up(library, photos)
    process.send_signal(signal.SIGINT)
    assert b" moved. The library" in process.communicate(timeout=60)[1]
    assert contents(library) == afresh(tmp_path / "afresh", photos, model=model)
    assert counts(library.index()) == {}


def test_it_refines_while_idle_and_makes_way_for_a_new_photo(tmp_path, monkeypatch):
    monkeypatch.setattr(idle_refining, "IDLE_SECONDS", 0.1)
    photos, model = paint_many(tmp_path / "photos", 15), GradedModel(delay=0.2)
    with Library(tmp_path / "library", model=model) as library:
        library.index(photos)
        with watched(library, refine=True):
            until(lambda: len(model.encoded) > 15)
            paint(photos / "new.png")
            caught_up(library, photos)
            assert library.status().qualities["fast"] > 1
            until(lambda: library.status().qualities == {REFINED: 16})
