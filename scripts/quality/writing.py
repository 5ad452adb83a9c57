"""What reading only the chosen photos finds and costs, against reading every photo.

    python -m scripts.quality.writing ../shared/data --keep DIR [--library LIBRARY...] [--cjk-font FILE]

The first run reads the photos of coco and ade20k, and some generated pages, in twelve core-minutes.
That depends on no model and is kept in DIR, so a later run only asks the model again. The libraries hold both sets, and
were indexed without --ocr.
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from fwt_index.records import WHOLE
from fwt_search import Library
from fwt_search.library.library import snapshot_of
from fwt_search.ocr.choosing import ChosenFrame, unread_frames
from fwt_search.ocr.engine import load_engine
from fwt_search.ocr.frames import read_frame
from fwt_search.ocr.reader import may_have_writing
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import photo_file
from scripts.common.markdown_tables import print_table
from scripts.common.written_pages import Pages

SETS = ("coco", "ade20k")
TUNING, HELD_OUT = slice(0, None, 2), slice(1, None, 2)
CONFIDENT = 0.9


class Kept:
    """A result for each file with its CPU time, worked out once."""

    def __init__(self, store: Path, work: Callable[[Path], object]) -> None:
        self._store, self._work = store, work
        rows = map(json.loads, store.read_text().splitlines() if store.exists() else ())
        self._rows = {name: (result, seconds) for name, result, seconds in rows}

    def __call__(self, path: Path) -> tuple:
        if (name := "/".join(path.parts[-3:] if path.parent.name == "images" else [path.name])) not in self._rows:
            load_engine()
            start = time.process_time()
            self._rows[name] = self._work(path), time.process_time() - start
            with self._store.open("a") as file:
                print(json.dumps([name, *self._rows[name]]), file=file)
        return self._rows[name]


def read(path: Path) -> list[tuple[str, float]]:
    lines = read_frame(load_engine(), read_photo(photo_file(str(path))), ChosenFrame(WHOLE, True), lambda: None)
    return [(line.text, line.confidence) for line in lines]


def glance(path: Path) -> bool:
    return may_have_writing(load_engine(), read_photo(photo_file(str(path))).decode(4000))


def choices(library: Library) -> dict[Path, bool]:
    """The photos that the model chooses, and whether it is sure of each."""
    with snapshot_of(library) as snapshot:
        frames = unread_frames(snapshot, library._model.current())
        return {Path(x.record.path): frames[x.picture][0].is_sure for x in snapshot.photos.with_pictures(frames)}


def compare(files: list[Path], chosen: dict[Path, bool], reads: Kept, glances: Kept) -> list[object]:
    def words(path: Path) -> int:
        text = " ".join(text for text, confidence in reads(path)[0] if confidence >= CONFIDENT)
        return len(set(re.findall(r"[^\W\d_]{4,}", text.lower())))

    unsure = [path for path in files if chosen.get(path) is False]
    taken = [path for path in files if path in chosen and (chosen[path] or glances(path)[0])]
    cost = sum(glances(path)[1] for path in unsure) + sum(reads(path)[1] for path in taken)
    found, total = sum(map(words, taken)), sum(map(words, files))
    counts = len(files), sum(path in chosen for path in files), len(taken)
    return [*counts, f"{found} of {total}, {found / total:.1%}", f"{cost / sum(reads(x)[1] for x in files):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("--keep", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--library", nargs="+", default=[])
    parser.add_argument("--cjk-font", type=Path, help="for pages in Chinese and Japanese, on the first run")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    data, keep = arguments.data, arguments.keep
    reads, glances = Kept(keep / "reads.jsonl", read), Kept(keep / "glances.jsonl", glance)
    if not (folder := keep / "pages").exists():
        folder.mkdir(parents=True)
        said = {}
        for number, (kind, picture, words) in enumerate(Pages(data, arguments.cjk_font).all()):
            picture.save(folder / f"{number}.jpg", quality=85)
            said.setdefault(kind, {})[f"{number}.jpg"] = words
        (keep / "said.json").write_text(json.dumps(said))

    sets = [sorted((data / name / "images").iterdir()) for name in SETS]
    tuning, held_out = ([path for paths in sets for path in paths[part]] for part in (TUNING, HELD_OUT))
    with tempfile.TemporaryDirectory() as scratch, Library(scratch) as library:
        library.index(folder, *([] if arguments.library else [data / name / "images" for name in SETS]))
        chosen = choices(library)
    for path in arguments.library:
        with Library(path, read_only=True) as library:
            chosen |= choices(library)
    groups = {"Photos, for tuning": tuning, "Photos, held out": held_out, "Pages": sorted(folder.iterdir())}
    header = ("", "Pictures", "Chosen by the model", "Read", "Words found", "Share of the CPU time")
    print_table("Chosen against all", header, ([x, *compare(y, chosen, reads, glances)] for x, y in groups.items()))

    rows = []
    for kind, files in json.loads((keep / "said.json").read_text()).items():
        texts = {name: " ".join(text for text, _ in reads(folder / name)[0]) for name in files}
        found = [x in texts[name] for name in files for x in files[name] if len(x) >= 4 or not x.isascii()]
        seconds = sum(reads(folder / name)[1] for name in files) / len(files)
        rows.append([kind, len(files), len(found), f"{sum(found) / len(found):.1%}", f"{seconds:.1f}"])
    print_table("Generated pages", ("", "Pictures", "Words", "Read exactly", "CPU seconds each"), rows)


if __name__ == "__main__":
    main()
