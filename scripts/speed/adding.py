"""Compare `add_many` with indexing a folder of the same photos, by the CPU time of all threads.

python -m scripts.speed.adding FOLDER [--photos 100] [--repeats 3]
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from fwt_search import Library, Tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        files = [Path(shutil.copy(file, folder)) for file in sorted(args.folder.glob("*.jpg"))[: args.photos]]
        model = Tagger().model

        def cpu_seconds(way: str, count: int) -> float:
            with Library(tempfile.mkdtemp(dir=scratch), model=model, thumbnails=way == "add_many") as library:
                start = time.process_time()
                rows = ((number, file.read_bytes()) for number, file in enumerate(files[:count]))
                report = library.index(folder) if way == "index" else library.add_many(rows)
                assert report.added == count
                return time.process_time() - start

        cpu_seconds("add_many", 4)  # Loads the model.
        ways = ("index", "add_many", "add_many without thumbnails")
        rounds = [[cpu_seconds(way, len(files)) for way in ways] for _ in range(args.repeats)]
    times = dict(zip(ways, zip(*rounds, strict=True), strict=True))
    print("| Way in | CPU seconds, median | Range | Against `index` |\n| --- | --- | --- | --- |")
    for way, seconds in times.items():
        median, base = statistics.median(seconds), statistics.median(times["index"])
        print(f"| {way} | {median:.2f} | {min(seconds):.2f}–{max(seconds):.2f} | {median / base - 1:+.1%} |")


if __name__ == "__main__":
    main()
