"""Measure video on clips that are made from labelled photos, with pans and cuts.

    python -m scripts.speed.video quality DATA/coco [--keep DIR]
    python -m scripts.speed.video speed DATA/coco [--keep DIR] [--minutes 60]

--keep names a folder in which the clips are kept for the next run. An hour of 1080p takes 8 GB there.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import psutil
from PIL import Image

from fwt_search import Library, Term
from scripts.common.markdown_tables import print_header, print_row
from scripts.common.photo_sets import PhotoSet, f1

BITS_A_PIXEL = 17e6 / (1920 * 1080 * 30)
"""As a phone records 1080p."""
ZOOM = 0.85
ABSENT = """penguin octopus walrus astronaut jellyfish kangaroo bagpipes scorpion koala gorilla crocodile flamingo
lobster volcano submarine saxophone accordion hedgehog raccoon peacock dolphin shark tiger lion igloo harp""".split()  # noqa: SIM905
GROUPINGS = {"clips of 3 shots": 3, "clips of 15 shots, about a minute": 15}


def panned(photo: str, count: int, size: tuple[int, int], chance: np.random.Generator) -> Iterator[np.ndarray]:
    """A window that moves from one corner to the opposite one."""
    image = Image.open(photo).convert("RGB")
    scale = ZOOM * min(image.width / size[0], image.height / size[1])
    window, flips = np.multiply(size, scale), chance.integers(2, size=2)
    for share in np.linspace(0, 0.999, count):
        corner = np.where(flips, 0.999 - share, share) * (image.size - window)
        yield np.asarray(image.resize(size, Image.Resampling.BILINEAR, (*corner, *(corner + window))))


def write_shot(path: Path, photo: str, seconds: int, size: tuple[int, int], rate: int, seed: int) -> None:
    """H.264 with a key frame each second. Grain, as a sensor adds it, uses up the bit rate."""
    chance = np.random.default_rng(seed)
    grain = chance.normal(0, 3, (size[1] + 64, size[0], 1)).astype(np.int16)
    with av.open(draft := str(path.with_suffix(".draft")), "w", format="mp4") as container:
        options = {"preset": "superfast", "bf": "0", "x264-params": "stitchable=1"}
        stream = container.add_stream("libx264", rate=rate, options=options)
        context = stream.codec_context
        context.width, context.height, context.gop_size = *size, rate
        context.bit_rate = round(BITS_A_PIXEL * size[0] * size[1] * rate)
        for pixels in panned(photo, seconds * rate, size, chance):
            noisy = (pixels + grain[chance.integers(64) :][: size[1]]).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "rgb24")))
        container.mux(stream.encode())
    Path(draft).rename(path)


def join(path: Path, shots: Sequence[tuple[Path, int]]) -> None:
    """Without encoding them again."""
    if path.exists():
        return
    path.parent.mkdir(exist_ok=True)
    with av.open(draft := str(path.with_suffix(".draft")), "w", format="mp4") as container:
        stream, start = None, 0
        for file, seconds in shots:
            with av.open(str(file)) as shot:
                stream = stream or container.add_stream_from_template(shot.streams.video[0])
                for packet in (x for x in shot.demux() if x.size):
                    packet.pts = packet.dts = packet.pts + round(Fraction(start) / packet.time_base)
                    packet.stream = stream
                    container.mux(packet)
            start += seconds
    Path(draft).rename(path)


def make_shots(folder: Path, files: Sequence[str], size: tuple[int, int], rate: int) -> list[tuple[Path, int]]:
    """Each with its seconds, which go from 2 to 6."""
    folder.mkdir(parents=True, exist_ok=True)
    shots = [(folder / f"{number}.mp4", 2 + number % 5) for number in range(len(files))]
    for number, (path, seconds) in enumerate(shots):
        if not path.exists():
            write_shot(path, files[number], seconds, size, rate, number)
    return shots


def quality(photos: PhotoSet, kept: Path, scratch: Path) -> None:
    shots, truth = make_shots(kept / "small shots", photos.files, (640, 360), 10), photos.truth(10)
    with Library(scratch / "photos") as library:
        library.index(Path(photos.files[0]).parent)
        found = {word: {hit.path for hit in library.search(Term(word, "seen"))} for word in (*truth, *ABSENT)}
    as_photos = {
        word: np.array([str(Path(x).resolve()) in paths for x in photos.files]) for word, paths in found.items()
    }
    print(f"{len(photos.files)} pictures, {len(truth)} words and {len(ABSENT)} absent words\n")
    print_header("As", "Count", "Frames", "F1", "F1 of its photos' union", "Right shot", "Absent words' matches")
    absent = np.array([as_photos[word] for word in ABSENT])
    mean_f1 = np.mean([f1(as_photos[word], shown) for word, shown in truth.items()])
    print_row("photos", len(shots), len(shots), mean_f1, "", "", f"{absent.sum()} ({absent.mean():.2%})")
    for name, length in GROUPINGS.items():
        groups = np.arange(len(shots) // length * length).reshape(-1, length)
        for number, group in enumerate(groups):
            join(kept / f"by {length}" / f"{number}.mp4", [shots[x] for x in group])
        with Library(scratch / str(length)) as library:
            library.index(kept / f"by {length}")
            hits = {word: library.search(Term(word, "seen")) for word in (*truth, *ABSENT)}
            moments = {word: {int(Path(x.path).stem): x.time for x in page} for word, page in hits.items()}
            frames = len(library.sql("FROM frames"))
        matched = {word: np.isin(np.arange(len(groups)), list(times)) for word, times in moments.items()}
        ends = np.array([seconds for _, seconds in shots])[groups].cumsum(axis=1)
        right = [
            shown[groups[clip, ends[clip].searchsorted(moment, "right")]]
            for word, shown in truth.items()
            for clip, moment in moments[word].items()
            if shown[groups[clip]].any()
        ]
        scores = [
            np.mean([f1(sets(word), shown[groups].any(axis=1)) for word, shown in truth.items()])
            for sets in (matched.get, lambda word, groups=groups: as_photos[word][groups].any(axis=1))
        ]
        absent = np.array([matched[word] for word in ABSENT])
        share = f"{np.mean(right):.1%} of {len(right)}"
        print_row(name, len(groups), frames, *scores, share, f"{absent.sum()} ({absent.mean():.2%})")


def speed(photos: PhotoSet, kept: Path, scratch: Path, minutes: int) -> None:
    shots = make_shots(kept / "1080p shots", photos.files[:5], (1920, 1080), 30)
    turns = [shots[n:] + shots[:n] for n in range(len(shots))]
    lists = {
        "ten clips of a minute": [order * 3 for turn in turns for order in (turn, turn[::-1])],
        f"one film of {minutes} minutes": [list(islice(cycle(shots), minutes * 15))],
    }
    print_header("1080p H.264", "Mbit/s", "Frames", "Seconds", "Times real time", "CPU seconds", "Peak MB")
    for name, videos in lists.items():
        for number, video in enumerate(videos):
            join(kept / name / f"{number}.mp4", video)
        length = sum(seconds for video in videos for _, seconds in video)
        rate = sum(file.stat().st_size for file in (kept / name).iterdir()) * 8e-6 / length
        seconds, cpu, megabytes = watched("index", kept / name, "--library", scratch / name)
        with Library(scratch / name) as library:
            frames = len(library.sql("FROM frames"))
        print_row(name, f"{rate:.0f}", frames, *(f"{x:.1f}" for x in (seconds, length / seconds, cpu)), megabytes)


def watched(*arguments: str | Path) -> tuple[float, float, int]:
    """The seconds, the CPU seconds and the peak memory of a whole command, with its decoding processes."""
    start, peak, cpu = time.perf_counter(), 0, {}
    process = psutil.Popen([sys.executable, "-m", "fwt_search", *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children()]
            peak = max(peak, sum(x.memory_info().rss for x in family))
            cpu |= {x.pid: sum(x.cpu_times()[:2]) for x in family}
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - start, sum(cpu.values()), peak // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["quality", "speed"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--minutes", type=int, default=60)
    args = parser.parse_args()
    photos = PhotoSet.read(args.folder / "labels.csv")
    with tempfile.TemporaryDirectory() as scratch:
        kept = args.keep or Path(scratch, "clips")
        if args.part == "quality":
            quality(photos, kept, Path(scratch))
        else:
            speed(photos, kept, Path(scratch), args.minutes)


if __name__ == "__main__":
    main()
