"""The figures of teaching, learning and finding copies: python -m scripts.quality.teaching [--large LIBRARY].

The libraries hold no file names and no captions, so nothing but the pixels and the given examples can help.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Set
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

from fwt_index.ids import key_of
from fwt_index.records import PhotoRecord
from fwt_index.storage.store import Store
from fwt_search import Library
from fwt_search.browsing.copies import candidates
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.model import Model
from fwt_search.training.metrics import average_precision
from scripts.common.drawn_pages import draw_pages
from scripts.common.photo_sets import DATA, PhotoSet, f1
from scripts.speed.large_library import COPY_EVERY, real_entries

NAME = "Zorblax"
EXAMPLES = 5
COPIES = (
    (1.0, "JPEG", 40),
    (0.5, "JPEG", 80),
    (0.25, "JPEG", 70),
    (0.75, "WEBP", 60),
    (0.4, "PNG", 0),
    (0.25, "JPEG", 40),
)
"""(scale, format, quality)"""
EDITS: tuple[Callable[[Image.Image], Image.Image], ...] = (
    lambda image: image.crop((2, 0, image.width, image.height)),  # The next frame of a burst.
    lambda image: image.convert("L"),
    lambda image: ImageEnhance.Brightness(image).enhance(1.15),
    lambda image: ImageEnhance.Color(image).enhance(0.3).filter(ImageFilter.SHARPEN),
    lambda image: image.rotate(0.5, Image.Resampling.BICUBIC),
)
DRAWN = 120

Mask = NDArray[np.bool_]


def library_of(labels: Path, folder: Path, keyworded: Collection[int] = ()) -> Library:
    """Each photo's id is its row."""
    store, photos = Store(folder), PhotoSet.read(labels)
    model = LibraryModel(store, None, False, None).for_indexing(None)[0]
    assert isinstance(model, Model)
    entries = []
    for row, entry in enumerate(real_entries(model, [labels])[0]):
        with Image.open(photos.files[row]) as image:
            keywords = tuple(photos.keywords[row]) if row in keyworded else ()
            record = PhotoRecord(key=key_of(row), keywords=keywords, width=image.width, height=image.height)
        entries.append(replace(entry, record=record))
    with store.writing() as writer:
        writer.save_photos(entries, model.identity)
    store.close()
    return Library(folder)


def taught_f1(library: Library, truth: Mask, seed: int) -> tuple[float, float]:
    """Over all photos, and over all but the examples."""
    examples = np.random.default_rng(seed).choice(np.flatnonzero(truth), EXAMPLES, replace=False)
    library.teach(NAME, examples.tolist())
    found = np.isin(np.arange(len(truth)), [hit.id for hit in library.search(NAME)])
    library.unteach(NAME)
    return f1(found, truth), f1(np.delete(found, examples), np.delete(truth, examples))


def teaching(library: Library, truths: dict[str, Mask], draws: int) -> NDArray[np.float64]:
    """(words, 2)"""
    return np.array([np.mean([taught_f1(library, x, seed) for seed in range(draws)], axis=0) for x in truths.values()])


def learning(labels: Path, folder: Path, seed: int) -> None:
    photos = PhotoSet.read(labels)
    typed, rest = np.split(np.random.default_rng(seed).permutation(len(photos.files)), [len(photos.files) // 5])
    truths = {word: truth[rest] for word, truth in photos.truth(5).items() if truth[rest].any()}

    def measure(library: Library) -> str:
        precisions, f1s = [], []
        for word, truth in truths.items():
            hits = {hit.id: hit.score for hit in library.search(include=[word], threshold=0)}
            scores = np.array([hits[row] for row in rest.tolist()])
            precisions.append(average_precision(scores, truth))
            f1s.append(f1(scores >= 0.5, truth))
        return f"map {np.mean(precisions):.3f}, F1 {np.mean(f1s):.3f}"

    with library_of(labels, folder, set(typed.tolist())) as library:
        before, start = measure(library), time.process_time()
        words = library.learn()
        adopted, seconds = sum(word.skipped is None for word in words), time.process_time() - start
        print(f"learn, {len(truths)} words: {before} before, {measure(library)} after")
        print(f"  adopted {adopted} of {len(words)} keywords in {seconds:.1f} CPU s")


def copies(library: Library, files: list[str], folder: Path) -> None:
    """Each photo, screen and page gets a copy or a look-alike. The library's model plays no part."""
    folder.mkdir()
    photos = (Image.open(file).convert("RGB") for file in files)
    drawn = (Image.open(file) for file in draw_pages(folder.with_name("pages"), DRAWN))
    true: dict[str, set[frozenset[str]]] = {"photos": set(), "screens and pages": set()}
    for kind, images, changes in zip(true, (photos, drawn), (EDITS, (_with_another_digit,)), strict=True):
        for row, image in enumerate(images):
            name = f"{kind} {row}"
            if kind != "photos":
                image = _with_amount(image, "18.40")
            image.save(folder / f"{name}.jpg", quality=95)
            if row % 2 == 0:
                scale, form, quality = COPIES[row // 2 % len(COPIES)]
                smaller = image.resize((round(image.width * scale), round(image.height * scale)))
                smaller.save(folder / f"{name} copy.{form.lower()}", form, quality=quality)
                true[kind].add(frozenset((name, f"{name} copy")))
            elif np.ptp(np.asarray(image), axis=2).mean() > 1:  # A grey photo's grey version would be a true copy.
                changes[row // 2 % len(changes)](image).save(folder / f"{name} other.jpg", quality=90)
    library.index(folder)
    found = pairs_of([Path(x.path or "").stem for x in group] for group in library.duplicates())
    for kind, pairs in true.items():
        print_pairs(f"copies of {kind}", {pair for pair in found if min(pair).startswith(kind)}, pairs)
    print(f"  {len(found.difference(*true.values()))} false pairs, {len(list(folder.glob('* other.*')))} look-alikes")


def _with_amount(page: Image.Image, amount: str) -> Image.Image:
    pen = ImageDraw.Draw(page := page.copy())
    pen.rectangle((0, 0, page.width, 30), "white")
    pen.text((20, 6), f"Amount: {amount}", "black", ImageFont.load_default(16))
    return page


def _with_another_digit(page: Image.Image) -> Image.Image:
    return _with_amount(page, "16.40")


def pairs_of(groups: Iterable[list[str]]) -> set[frozenset[str]]:
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def print_pairs(name: str, found: Set[object], true: Set[object]) -> None:
    right = len(found & true)
    print(f"{name}, {len(true):,} pairs: recall {right / len(true):.3f}, precision {right / len(found):.3f}")


def timings(original: Path, folder: Path) -> None:
    def timed(name: str, call: Callable[[], object]) -> None:
        cpu, wall = time.process_time(), time.perf_counter()
        call()
        print(f"  {name}: {time.process_time() - cpu:.2f} CPU s, {time.perf_counter() - wall:.2f} s")

    with Library(shutil.copytree(original, folder)) as library:
        print(f"{(count := library.status().photos):,} photos")
        dogs, beds = (library.search(word, limit=400)[::80] for word in ("dog", "bed"))
        timed("teach, with loading the model", lambda: library.teach(NAME, dogs))
        timed("teach again, with --not", lambda: library.teach(NAME, not_photos=beds))
        timed("correct a known word", lambda: library.teach("bed", not_photos=beds))
        timed("search for the taught word", lambda: library.search(NAME, limit=20))
        timed("like:", lambda: library.search(f"like:{dogs[0].id}", limit=20))
        timed("words", library.words)
        timed("topics", library.topics)
    # Its files are empty or missing, so no pair can be verified: this is the search among the hashes alone.
    store, found = Store(folder), []
    timed("candidates for duplicates", lambda: found.extend(candidates(store)))
    with store.reading() as snapshot:
        names = {x.picture: Path(x.record.path or "").stem for x in snapshot.photos.with_docs(found[0])}
    store.close()
    near = pairs_of([names[copy], names[x]] for copy, originals in found[1].items() for x in originals)
    print_pairs("  planted copies", near, {frozenset((str(n), str(n + 1))) for n in range(0, count - 1, COPY_EVERY)})


def main() -> None:
    parts = ("teach", "learn", "copies")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="*", default=parts)
    parser.add_argument("--draws", type=int, default=3, help="how many random sets of examples to try")
    parser.add_argument("--large", type=Path, help="a library from large_library.py, to time a copy of")
    arguments = parser.parse_args()
    coco, corel = DATA / "coco" / "labels.csv", DATA / "corel5k" / "test.csv"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if "teach" in arguments.only:
            with library_of(coco, folder / "coco") as library:
                figures = teaching(library, PhotoSet.read(coco).truth(15), arguments.draws)
            print(
                "teach, COCO, {} classes: F1 {:.3f}, without the examples {:.3f}".format(len(figures), *figures.mean(0))
            )
            subjects = {word: PhotoSet.read(corel).truth(1)[word] for word in ("tiger", "jet", "polar")}
            with library_of(corel, folder / "corel") as library:
                for word, figure in zip(subjects, teaching(library, subjects, arguments.draws), strict=True):
                    print("teach, Corel, {}: F1 {:.3f}, without the examples {:.3f}".format(word, *figure))
        if "learn" in arguments.only:
            for seed in range(arguments.draws):
                learning(DATA / "ade20k" / "labels.csv", folder / f"ade20k {seed}", seed)
        if "copies" in arguments.only:
            with Library(folder / "copies") as library:
                copies(library, PhotoSet.read(coco).files, folder / "photos")
        if arguments.large:
            timings(arguments.large, folder / "large")


if __name__ == "__main__":
    main()
