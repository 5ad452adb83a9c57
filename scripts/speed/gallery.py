"""Time the gallery on a large library, as a user meets it.

    python -m scripts.speed.gallery LIBRARY PHOTOS

It runs `fwt-search serve` and Chromium. Each query is new to the server when it is timed. A synthetic library has no
pictures, so the thumbnail cache is filled with thumbnails of the folder PHOTOS. The browser's own cache starts empty.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
from playwright.sync_api import sync_playwright

from fwt_search import Library
from fwt_search.base.cache import CACHE_VARIABLE, cache_folder
from fwt_search.photos.read import read_image
from fwt_search.photos.thumbnail import thumbnail
from fwt_search.web.cards import cards_of
from fwt_search.web.pictures import GRID_HEIGHT, ThumbnailCache

QUERIES = 20
PAGE = 120
SETTLING_SECONDS = 15
BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
FIRST_SCREEN = """async (query) => {
    const isInView = (node) => node.getBoundingClientRect().top < innerHeight;
    const nextFrame = () => new Promise(requestAnimationFrame);
    document.querySelector("#query").value = query;
    const start = performance.now();
    document.querySelector("#search").requestSubmit();
    while (document.body.classList.contains("loading")) await nextFrame();
    const tiles = [...document.querySelectorAll(".tile")].filter(isInView);
    await Promise.all(tiles.map((tile) => tile.querySelector("img").decode()));
    await nextFrame();
    return [performance.now() - start, tiles.length];
}"""


def common_queries(library: Library) -> list[str]:
    """Common words, alone and without another. No word is in two queries."""
    words = [f'"{word}"' for word, _ in library.words(limit=3 * QUERIES)]
    triples = zip(words[::3], words[1::3], words[2::3], strict=False)
    return [query for one, two, three in triples for query in (one, f"{two} -{three}")]


def fill_cache(folder: Path, library: Library, queries: list[str], photos: Path) -> None:
    files = sorted(photos.glob("*.jpg"))[:PAGE]
    jpegs = itertools.cycle([thumbnail(read_image(file.read_bytes()), GRID_HEIGHT * 3 // 2) for file in files])
    pages = [library.search(limit=PAGE, sort="date"), *(library.search(query, limit=PAGE) for query in queries)]
    with closing(ThumbnailCache(folder, 10**9)) as cache:
        for card in cards_of(library, [hit.id for page in pages for hit in page]).values():
            cache.put(card, next(jpegs))


@contextmanager
def serving(library: Path, cache: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "fwt_search", "serve", "--port", "0", "--library", str(library)]
    environment = os.environ | {CACHE_VARIABLE: str(cache)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip() or sys.exit("the gallery did not start")
            time.sleep(SETTLING_SECONDS)
            yield url
        finally:
            server.terminate()


def time_answers(url: str, question: str, queries: list[str], **others: str) -> list[float]:
    with httpx2.Client(base_url=url.partition("?")[0], trust_env=False, timeout=60) as client:
        client.get(url)
        answers = [client.get(f"api/{question}", params={"q": query} | others).raise_for_status() for query in queries]
    return [answer.elapsed.total_seconds() * 1000 for answer in answers]


def time_screens(url: str, queries: list[str]) -> list[tuple[float, int]]:
    screens = []
    with sync_playwright() as playwright:
        flags = [*BROWSER_FLAGS, "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for query in queries:
            with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
                page = context.new_page()
                page.goto(url, wait_until="networkidle")
                screens.append(page.evaluate(FIRST_SCREEN, query))
    return screens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("photos", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for entry in cache_folder().iterdir():  # The model is shared, and the user's thumbnails are left alone.
            if entry.name != "thumbnails":
                Path(scratch, entry.name).symlink_to(entry)
        with Library(arguments.library, read_only=True) as library:
            queries = common_queries(library)
            asked, shown = queries[:QUERIES], queries[QUERIES:]
            fill_cache(Path(scratch, "thumbnails"), library, shown, arguments.photos)
            print(f"{library.status().photos:,} photos")
        with serving(arguments.library, Path(scratch)) as url:
            searches, words, filters = (time_answers(url, x, asked) for x in ("search", "refinements", "filters"))
            endings = time_answers(url, "completions", asked, text="ca")
            screens, counts = zip(*time_screens(url, shown), strict=True)
    print("| Wall time | Median | Slowest |\n| --- | --- | --- |")
    for name, times in (
        (f"A keyword search over HTTP, with {PAGE} hits", searches),
        ("Its words and the counts of what is left out", words),
        ("Its dates, places, folders, cameras, people and kinds", filters),
        ("The completions of two letters within it", endings),
        (f"From Enter to a screen of {statistics.median(counts):.0f} thumbnails", screens),
    ):
        print(f"| {name} | {statistics.median(times):.0f} ms | {max(times):.0f} ms |")


if __name__ == "__main__":
    main()
