"""Time fwt-search beside rclip, whole process against whole process, and print the table of docs/benchmarks.md.

    python -m scripts.speed.beside_rclip DATA --rclip PATH/TO/rclip --rclip-data DIR [--only PART] [--keep DIR]

DATA is the folder of photo sets. --rclip-data holds rclip's model files, and is not changed. The large libraries of
both programs take 7 GB and ten minutes to build: --keep names a folder in which they are kept for the next run.
Run it on an idle machine, with both models already downloaded. It needs `os.wait4`, so Linux or macOS.
"""

import argparse
import os
import secrets
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

CAMERA_COPIES = 450
SIZES = (1_000, 100_000, 1_000_000)
DESCRIPTION = (
    ("a small", "a big", "an old", "a new", "a wet", "a dirty", "a shiny", "a tall", "a broken", "a lonely"),
    ("bus", "boat", "house", "bicycle", "train", "truck", "bench", "tent", "statue", "fence", "tower", "sign"),
    ("near", "behind", "beside", "in front of", "next to", "by"),
    ("the river", "a church", "some trees", "the beach", "a bridge", "a field", "the mountains", "a crowd", "a lake"),
)
GROWN_FROM = 10_000
RESCANNED = 100_000
"""The size of the one library whose photos have files, which are empty."""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float


def timed(command: list[str | Path], **options: object) -> Run:
    # These two hold OpenBLAS to an older CPU's kernels on some build machines.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    environment |= options.pop("env", {})
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def script(name: str, *arguments: str | Path) -> str:
    """What it prints. It runs apart, since a process that has grown counts towards its children's peak memory."""
    return subprocess.check_output([sys.executable, "-m", f"scripts.speed.{name}", *arguments], text=True)


def side_by_side(ours: Callable[[], Run], theirs: Callable[[], Run], repeats: int) -> list[Run]:
    """The medians of runs that take turns."""
    runs = zip(*((ours(), theirs()) for _ in range(repeats)), strict=True)
    return [Run(statistics.median(x.seconds for x in side), max(x.megabytes for x in side)) for side in runs]


@dataclass(frozen=True)
class Bench:
    data: Path
    rclip_program: Path
    rclip_data: Path
    scratch: Path
    keep: Path
    repeats: int
    sizes: list[int]

    def ours(self, library: Path, *arguments: str | Path) -> Run:
        return timed([Path(sys.executable).with_name("fwt-search"), *arguments, "--library", library])

    def rclip(self, home: Path, folder: Path, *arguments: str) -> Run:
        return timed([self.rclip_program, *arguments], cwd=folder, env={"RCLIP_DATADIR": str(home)})

    def new_rclip_home(self, home: Path) -> Path:
        """rclip's model, without a database."""
        shutil.rmtree(home, ignore_errors=True)
        return shutil.copytree(self.rclip_data, home, ignore=shutil.ignore_patterns("db.*"), copy_function=os.symlink)

    @property
    def files(self) -> Path:
        (folder := self.keep / "photos").mkdir(parents=True, exist_ok=True)
        return folder

    def library(self, size: int) -> Path:
        library = self.keep / f"library-{size}"
        if not (log := library.with_suffix(".log")).exists():
            shutil.rmtree(library, ignore_errors=True)
            labels = [self.data / name / "labels.csv" for name in ("ade20k", "coco")]
            files = ["--files", self.files] if size == RESCANNED else []
            log.write_text(script("large_library", library, str(size), "--labels", *labels, *files))
        return library

    def rclip_library(self, size: int) -> Path:
        """Its database is filled directly, with random vectors."""
        if (home := self.keep / f"rclip-{size}").exists():
            return home
        draft = self.new_rclip_home(self.keep / "rclip-draft")
        self.rclip(draft, self.scratch, "--no-indexing", "cat")
        if size == RESCANNED:
            self.library(size)
            files = ((str(path), path.stat().st_mtime) for path in self.files.rglob("*.jpg"))
        else:
            files = ((str(self.files / f"album {n // 200:04}" / f"{n}.jpg"), float(n)) for n in range(size))
        random = np.random.default_rng(0)
        rows = ((*file, (random.random(512, np.float32) - 0.5).tobytes(), random.bytes(16).hex()) for file in files)
        with closing(sqlite3.connect(draft / "db.sqlite3")) as db, db:
            db.executemany(
                "INSERT INTO images (filepath, modified_at, size, vector, hash) VALUES (?, ?, 0, ?, ?)", rows
            )
        return draft.rename(home)

    def search(self) -> Iterator[str]:
        def description() -> str:
            """A new one each time, since we keep the vectors of earlier searches."""
            return " ".join(map(secrets.choice, DESCRIPTION))

        kinds = (
            ("Keyword search with an exclusion", lambda: ["person", "-car"], lambda: ["person", "--subtract", "car"]),
            ("A new description", lambda: [description()], lambda: [description()]),
        )
        for title, our_query, their_query in kinds:
            for size in self.sizes:
                ours = partial(self._our_search, self.library(size), our_query)
                theirs = partial(self._their_search, self.rclip_library(size), their_query)
                yield self._warm_row(f"{title}, {size:,} photos", ours, theirs)

    def _our_search(self, library: Path, query: Callable[[], list[str]]) -> Run:
        return self.ours(library, "search", *query(), "--limit", "20")

    def _their_search(self, home: Path, query: Callable[[], list[str]]) -> Run:
        return self.rclip(home, self.files, "--no-indexing", "--top", "20", *query())

    def rescan(self) -> Iterator[str]:
        """rclip searches whenever it scans, so the second row has both programs do both."""
        library = self.library(RESCANNED)
        theirs = partial(self.rclip, self.rclip_library(RESCANNED), self.files, "person")

        def index_and_search() -> Run:
            index, search = self.ours(library, "index"), self.ours(library, "search", "person", "--limit", "10")
            return Run(index.seconds + search.seconds, max(index.megabytes, search.megabytes))

        yield self._warm_row(f"Re-scan of {RESCANNED:,} unchanged files", partial(self.ours, library, "index"), theirs)
        yield self._warm_row("The same, and then a keyword search", index_and_search, theirs)

    def disk(self) -> Iterator[str]:
        for size in self.sizes:
            ours = sum(file.stat().st_size for file in self.library(size).rglob("*") if file.is_file())
            theirs = (self.rclip_library(size) / "db.sqlite3").stat().st_size
            yield f"| Disk a photo, {size:,} photos | {ours / size:,.0f} bytes | {theirs / size:,.0f} bytes | |"

    def open(self) -> Iterator[str]:
        """The first run only brings the library's files into the operating system's cache."""
        run = partial(script, "open_library", self.library(self.sizes[-1]))
        run()
        yield "\n" + run()

    def upkeep(self) -> Iterator[str]:
        """What storing cost, merges included, when the largest library was built."""
        yield "\n" + self.library(self.sizes[-1]).with_suffix(".log").read_text()

    def growth(self) -> Iterator[str]:
        """The same real photos are indexed into a copy of a small library, and of the largest."""
        folder, library = self.data / "ade20k/images", self.scratch / "library"
        count = len(list(folder.iterdir()))

        def index_into(size: int) -> Run:
            shutil.rmtree(library, ignore_errors=True)
            shutil.copytree(self.library(size), library)
            os.sync()
            return self.ours(library, "index", folder)

        small, large = side_by_side(*(partial(index_into, size) for size in (GROWN_FROM, self.sizes[-1])), self.repeats)
        yield f"\n| Indexing {count:,} more photos into a library of | ms a photo | MB |\n| --- | --- | --- |"
        for size, run in ((GROWN_FROM, small), (self.sizes[-1], large)):
            yield f"| {size:,} | {1000 * run.seconds / count:.1f} | {run.megabytes:,.0f} |"

    def _warm_row(self, title: str, ours: Callable[[], Run], theirs: Callable[[], Run]) -> str:
        """With the files of both in the operating system's cache."""
        side_by_side(ours, theirs, 1)
        return row(title, side_by_side(ours, theirs, self.repeats), lambda run: f"{run.seconds:.2f} s")

    def indexing(self) -> Iterator[str]:
        camera = self.scratch / "camera"
        camera.mkdir()
        for number, photo in enumerate(islice(cycle(sorted((self.data / "camera").iterdir())), CAMERA_COPIES)):
            (camera / f"IMG_{number:04}.jpg").write_bytes(photo.read_bytes() + str(number).encode())
        os.sync()
        yield self._index("Index 8–22 MP camera JPEGs", camera)
        yield self._index("Index 512 px photos", self.data / "ade20k/images")
        yield self._index("Index 512 px photos, `--quality fast`", self.data / "ade20k/images", "--quality", "fast")

    def _index(self, title: str, folder: Path, *options: str) -> str:
        library = self.scratch / "library"

        def ours() -> Run:
            shutil.rmtree(library, ignore_errors=True)
            return self.ours(library, "index", folder, *options)

        def theirs() -> Run:
            return self.rclip(self.new_rclip_home(self.scratch / "rclip"), folder, "cat")

        runs, count = side_by_side(ours, theirs, self.repeats), len(list(folder.iterdir()))
        return row(title, runs, lambda run: f"{count / run.seconds:.1f} photos/s")


def row(title: str, runs: list[Run], show: Callable[[Run], str]) -> str:
    cells = " | ".join(f"{show(run)}, {run.megabytes:,.0f} MB" for run in runs)
    return f"| {title} | {cells} | {runs[1].seconds / runs[0].seconds:.2f}× |"


def main() -> None:
    parts = ["indexing", "search", "rescan", "disk", "open", "growth", "upkeep"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rclip", type=Path, required=True)
    parser.add_argument("--rclip-data", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="of the libraries that are searched")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    print("| Whole process | fwt-search | rclip | Speed-up |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        paths = (path.absolute() for path in (args.data, args.rclip, args.rclip_data))
        bench = Bench(*paths, Path(scratch), (args.keep or Path(scratch)).resolve(), args.repeats, args.sizes)
        for part in args.only or parts:
            for line in getattr(bench, part)():
                print(line, flush=True)


if __name__ == "__main__":
    main()
