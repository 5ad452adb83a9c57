"""Time fwt-search beside rclip, whole process against whole process, and print the table of docs/benchmarks.md.

    python scripts/benchmark.py DATA --rclip PATH/TO/rclip --rclip-data DIR [--only indexing]

DATA is the folder of photo sets. DIR holds rclip's model files; its database there is deleted between runs.
Run it on an idle machine, with both models already downloaded. It needs `os.wait4`, so Linux or macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

CAMERA_COPIES = 450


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
    repeats: int

    def ours(self, library: Path, *arguments: str | Path) -> Run:
        return timed([Path(sys.executable).with_name("fwt-search"), *arguments, "--library", library])

    def rclip(self, folder: Path, *arguments: str) -> Run:
        return timed([self.rclip_program, *arguments], cwd=folder, env={"RCLIP_DATADIR": str(self.rclip_data)})

    def clear_rclip(self) -> None:
        for file in self.rclip_data.glob("db.sqlite3*"):
            file.unlink()

    def indexing(self) -> Iterator[str]:
        camera = self.scratch / "camera"
        camera.mkdir()
        for number, photo in enumerate(islice(cycle(sorted((self.data / "camera").iterdir())), CAMERA_COPIES)):
            (camera / f"IMG_{number:04}.jpg").write_bytes(photo.read_bytes() + str(number).encode())
        os.sync()
        yield self._index("Index 8–22 MP camera JPEGs", camera)
        yield self._index("Index 512 px photos", self.data / "ade20k/images")

    def _index(self, title: str, folder: Path, *options: str) -> str:
        library = self.scratch / "library"

        def ours() -> Run:
            shutil.rmtree(library, ignore_errors=True)
            return self.ours(library, "index", folder, *options)

        def theirs() -> Run:
            self.clear_rclip()
            return self.rclip(folder, "cat")

        runs, count = side_by_side(ours, theirs, self.repeats), len(list(folder.iterdir()))
        return row(title, runs, lambda run: f"{count / run.seconds:.1f} photos/s")


def row(title: str, runs: list[Run], show: Callable[[Run], str]) -> str:
    cells = " | ".join(f"{show(run)}, {run.megabytes:,.0f} MB" for run in runs)
    return f"| {title} | {cells} | {runs[1].seconds / runs[0].seconds:.2f}× |"


def main() -> None:
    parts = ["indexing"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rclip", type=Path, required=True)
    parser.add_argument("--rclip-data", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    print("| Whole process | fwt-search | rclip | Speed-up |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        paths = (path.absolute() for path in (args.data, args.rclip, args.rclip_data))
        bench = Bench(*paths, Path(scratch), args.repeats)
        for part in args.only or parts:
            for line in getattr(bench, part)():
                print(line, flush=True)


if __name__ == "__main__":
    main()
