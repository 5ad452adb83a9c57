"""Time a watcher and `within=` in a large library, and print a table: python -m scripts.speed.watching --keep DIR.

The library has an empty file for each photo. It is built once, and each run works on a copy of it.
"""

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import psutil

from fwt_search import Library, load_model
from fwt_search.indexing.survey import signature
from fwt_search.photos.walk import PhotoFile
from scripts.common.photo_sets import DATA
from scripts.speed.large_library import build

PHOTOS = sorted((DATA / "coco" / "images").glob("*.jpg"))
_MODELS = 40
"""The real photos of which the library's are perturbed copies."""
_NEW = 5
_IDLE_SECONDS = 20
_RESCAN_SECONDS = 15 * 60
_OURS = "new*"


def prepare(folder: Path, count: int) -> None:
    """It is built again for another model or signature, since no empty file could be read again."""
    stamp = f"{count} {load_model().identity} {signature(PhotoFile('', 0, 0), '')}"
    if not (done := folder / "prepared").exists() or done.read_text() != stamp:
        done.unlink(missing_ok=True)
        shutil.rmtree(folder / "library", ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        with (labels := folder / "labels.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("file", "keywords"), *((x, "photo") for x in PHOTOS[:_MODELS])])
        build(folder / "library", count, labels=[labels], files=folder / "photos")
        done.write_text(stamp)
    clean(folder / "photos")


def clean(root: Path) -> None:
    for path in (*root.glob(_OURS), *root.glob(f"*/*/{_OURS}")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def watcher(library: Library) -> Iterator[psutil.Popen]:
    """A real process, from the end of its first scan until it is killed."""
    command = [sys.executable, "-m", "fwt_search", "index", "--watch", "--json", "--library", library.path]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout.readline(), "the watcher has failed"
            yield process
        finally:
            process.kill()


def until(condition: Callable[[], object], seconds: float = 0.02) -> None:
    end = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < end, "the watcher has not caught up"
        time.sleep(seconds)


def total(library: Library) -> int:
    return library.search(limit=0).total


def cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def wait_until_idle(process: psutil.Process) -> None:
    until(lambda: process.cpu_percent(0.5) < 5)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    start, before = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - before


def within_rows(library: Library) -> Iterator[tuple[str, str]]:
    ids = [row["id"] for row in library.sql("SELECT id FROM photos")]
    word = library.words(limit=1)[0].word

    def search(limited: bool) -> float:
        given = [f"{id_} ".strip() for id_ in ids] if limited else None  # New strings, which have no hash yet.
        return 1000 * timed(lambda: library.search(word, limit=20, facets=True, within=given))[0]

    search(False)
    plain, first = statistics.median(search(False) for _ in range(9)), search(True)
    added = statistics.median(search(True) for _ in range(9)) - plain
    yield f"`within=` with {len(ids):,} ids adds", f"{added:.0f} ms; {first - plain:.0f} ms the first time"


def watcher_rows(library: Library, root: Path) -> Iterator[tuple[str, str]]:
    library.index()  # Whatever a newer version has to catch up with.
    scan = timed(library.index)[1]
    album, delays, costs = min(root.glob("*/*")), [], []
    with watcher(library) as process:
        wait_until_idle(process)
        for photo in PHOTOS[-_NEW:]:
            count, before = total(library), cpu(process)
            shutil.copyfile(photo, album / f"new {photo.name}")
            delays.append(timed(lambda count=count: until(lambda: total(library) > count))[0])
            wait_until_idle(process)
            costs.append(cpu(process) - before)
        before = cpu(process)
        time.sleep(_IDLE_SECONDS)
        idle = (cpu(process) - before) / _IDLE_SECONDS
    slowest = f"the slowest of {_NEW} took {max(delays):.1f} s"
    yield "From a new photo's last byte until a search finds it", f"{statistics.median(delays):.1f} s; {slowest}"
    yield "The watcher's CPU time for it", f"{statistics.median(costs):.2f} s, where a scan takes {scan:.2f} s"
    yield "An idle watcher", f"{idle:.2%} of a core; {idle + scan / _RESCAN_SECONDS:.2%} with its scans"


def contents(library: Library, folder: Path) -> list[object]:
    queries = (
        "SELECT * EXCLUDE (photo, id) FROM photos WHERE starts_with(path, ?) ORDER BY path",
        "SELECT path, word, probability, seen FROM annotations WHERE starts_with(path, ?) ORDER BY ALL",
    )
    return [library.sql(query, str(folder)) for query in queries]


def upheaval_rows(library: Library, root: Path, count: int, scratch: Path) -> Iterator[tuple[str, str]]:
    before, first, second = total(library), root / "new card", root / "new zoo trip"
    with watcher(library):
        first.mkdir()
        for number, photo in enumerate(islice(cycle(PHOTOS[:-_NEW]), count)):
            shutil.copyfile(photo, first / f"IMG_{number:04}.jpg")
        until(lambda: total(library) > before)
    stored = total(library) - before
    with watcher(library) as process:
        first.rename(second)
        until(lambda: len(contents(library, second)[0]) == count, 1)
        wait_until_idle(process)
    with Library(scratch / "afresh") as afresh:
        afresh.index(root, exclude="./2*")
        is_same = contents(afresh, root / "new") == contents(library, root / "new")
    title = f"{count:,} files copied in, a kill after {stored:,}, and their folder renamed"
    yield title, "the same as a fresh `index`" if is_same else "**differs from a fresh `index`**"
    for name, title in (("new beach holiday", "other words"), ("new beach holiday 2024", "another number")):
        old, second = second, second.rename(root / name)
        wall, busy = timed(lambda old=old, new=second: library.index(changed=[old, new]))
        cost = f"{1000 * wall / count:.1f} ms a photo; {1000 * busy / count:.1f} ms of CPU time"
        yield f"Renaming that folder, to {title}", cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True, help="the folder for the library and its files")
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--copied", type=int, default=2_000, help="how many files are copied in at once")
    parser.add_argument("--prepare", action="store_true", help="only build the library")
    arguments = parser.parse_args()
    prepare(kept := Path(os.path.realpath(arguments.keep)), arguments.photos)
    if arguments.prepare:
        return
    with (
        tempfile.TemporaryDirectory(dir=kept) as scratch,
        Library(shutil.copytree(kept / "library", Path(scratch, "library"))) as library,
    ):
        print(f"| A library of {total(library):,} files | |\n| --- | --- |")
        root = kept / "photos"
        copied = upheaval_rows(library, root, arguments.copied, Path(scratch))
        for rows in (within_rows(library), watcher_rows(library, root), copied):
            for title, figure in rows:
                print(f"| {title} | {figure} |", flush=True)
    clean(root)


if __name__ == "__main__":
    main()
