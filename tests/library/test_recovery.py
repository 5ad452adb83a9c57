"""After each fault the library opens, has lost no commit, and ends up like one that was built afresh."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import strips
from oracle import afresh, contents
from strips import counts, names, paint, paint_many

from fwt_search import Library

SUPPORT = Path(strips.__file__).parent


def succeed(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_kills_at_seeded_points(tmp_path):
    assert int(succeed(sys.executable, SUPPORT / "crashes.py", tmp_path, 0, 12)) >= 6


def test_a_disk_that_fills_and_then_turns_read_only(tmp_path, private_mounts):
    (disk := tmp_path / "disk").mkdir()
    mounted = ("sh", "-c", 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"', disk)
    succeed(*private_mounts, *mounted, sys.executable, SUPPORT / "small_disk.py", disk, tmp_path)


def test_files_that_change_between_the_survey_and_their_turn(tmp_path, model):
    folder = paint_many(tmp_path / "many", 8)
    half_written, pending = folder / "004.png", [True]
    whole = shutil.copy2(half_written, tmp_path / "whole.png")

    def meddle(step):
        if step.stage == "Indexing photos" and pending and pending.pop():
            (folder / "000.png").unlink()
            (folder / "001.png").rename(folder / "moved.png")
            paint(folder / "002.png", salt="other", river=0.9)
            (folder / "003.txt").unlink()
            half_written.write_bytes(b"")
            (folder / "005.png").unlink()
            (folder / "005.png").mkdir()

    with Library(tmp_path / "library", model=model, progress=meddle) as library:
        assert counts(library.index(folder)) == {"added": 4, "skipped": 4}
        shutil.copy2(whole, half_written)  # With the size and the time that the survey saw.
        library.index()
        assert contents(library) == afresh(tmp_path / "afresh", folder, model=model)


def test_a_root_that_is_unplugged_midway_loses_no_photo(tmp_path, model, photos):
    def unplug(step):
        if step.stage == "Indexing photos" and photos.exists():
            photos.rename(tmp_path / "away")

    Library(tmp_path / "library", model=model).index(photos)
    os.utime(photos / "a.png", (0, 0))
    with Library(tmp_path / "library", model=model, progress=unplug) as library:
        assert counts(library.index()) == {"skipped": 1}
        assert names(library.search("tiger")) == ["a", "b"]


def test_readers_beside_teach_and_another_process_that_indexes(library, model, tmp_path, start):
    first, more = paint_many(tmp_path / "first", 6), paint_many(tmp_path / "more", 60)
    library.index(first)
    pair = [first / "000.png", first / "001.png"]
    process = start("index", more, "--model", "default", "--threads", "1", env={"STRIP_DELAY": "0.02"})

    def teach():
        lessons = 0
        while process.poll() is None or not lessons:
            library.teach("lion", pair)
            library.teach("lion", not_photos=pair)
            lessons += 1
        library.teach("lion", pair)

    def read():
        found = set()
        with Library(library.path, read_only=True, model=model) as reader:
            while not teacher.done():
                found.add(tuple(sorted(names(reader.search("lion")))))
        return found

    with ThreadPoolExecutor(3) as pool:
        teacher = pool.submit(teach)
        readers = [pool.submit(read) for _ in range(2)]
    teacher.result()
    assert process.returncode == 0
    assert set.union(*(reader.result() for reader in readers)) == {(), ("000", "001")}  # Never half a lesson.
    with Library(tmp_path / "afresh", model=model) as other:
        other.index(first, more)
        other.teach("lion", pair)
        assert contents(library, ["lion", "tiger -lion"]) == contents(other, ["lion", "tiger -lion"])
