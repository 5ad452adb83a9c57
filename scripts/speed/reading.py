"""Time the work before the encoder, by the CPU time of one thread: python -m scripts.speed.reading DATA"""

import argparse
import io
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.perceptual_hash import perceptual_hash
from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.walk import PhotoFile, Walk, walk
from scripts.common.markdown_tables import print_header, print_row

SIZE = 224


def milliseconds(call: Callable[[], object]) -> float:
    """The least of three runs, so that the first may load a decoder and warm the file cache."""
    return min(timeit.repeat(call, timer=time.thread_time, number=1, repeat=3)) * 1000


def files_in(folder: Path) -> list[PhotoFile]:
    return list(walk(str(folder), Walk()))


def steps(file: PhotoFile) -> list[float]:
    photo = read_photo(file)
    calls = (partial(read_photo, file), partial(photo.decode, SIZE), partial(perceptual_hash, photo.decode(SIZE)))
    return [milliseconds(call) for call in calls]


def progressive_copy(file: PhotoFile) -> bytes:
    with Image.open(file.path) as image:
        image.save(copy := io.BytesIO(), "JPEG", quality=90, progressive=True)
    return copy.getvalue()


def walking(count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            Path(folder, f"{number}.jpg").touch()
            Path(folder, f"{number}.jpg.xmp").touch()
        return milliseconds(partial(files_in, Path(folder))) / 1000


def main(data: Path) -> None:
    camera = files_in(data / "camera")
    print_header("Mean ms a photo", "`read_photo`", "Decoding", "Perceptual hash")
    for name, files in (("512 px", files_in(data / "ade20k" / "images")[:200]), ("8–22 MP", camera)):
        print_row(name, *(f"{statistics.mean(times):.2f}" for times in zip(*map(steps, files), strict=True)))
    times = [milliseconds(partial(read_image(progressive_copy(file)).decode, SIZE)) for file in camera]
    print_row("8–22 MP, saved as progressive", "", f"{statistics.mean(times):.2f}", "")

    times = []
    for file in files_in(data / "formats"):
        with suppress(UnreadablePhotoError):
            times.append(milliseconds(partial(read_photo, file)))
    print()
    print_header("Work", "Time")
    spread = f"median {statistics.median(times):.2f} ms, slowest {max(times):.2f} ms"
    print_row(f"`read_photo` over the {len(times)} readable files of `formats`", spread)
    for count in (25_000, 50_000):
        print_row(f"`walk` of a folder of {count:,} empty files, each with a sidecar", f"{walking(count):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
