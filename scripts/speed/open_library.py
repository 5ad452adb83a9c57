"""Time searches in an open `Library`, and print a table: python -m scripts.speed.open_library LIBRARY."""

import argparse
import random
import statistics
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import fwt_search

PHRASES = (
    *("a red bus in the rain", "children flying a kite", "an old stone bridge", "a messy desk", "a man on a surfboard"),
    *("a small table lamp", "a white pillow", "a tower behind trees", "a slice of cake", "a bathroom with blue tiles"),
)
_COMMONEST = 100
_QUERIES = 20
_PAGE = 20


def row(title: str, library: fwt_search.Library, searches: Iterable[dict[str, Any]]) -> str:
    times = []
    for search in searches:
        start = time.perf_counter()
        library.search(**search, limit=_PAGE)
        times.append(1000 * (time.perf_counter() - start))
    return f"| {title} | {statistics.median(times):,.1f} ms | {max(times):,.1f} ms |"


def pairs(words: list[str], **options: Any) -> list[dict[str, Any]]:
    """Each word once, in a new order."""
    a, b = random.sample(words[::2], _QUERIES), random.sample(words[1::2], _QUERIES)
    return [{"include": one, "exclude": other, **options} for one, other in zip(a, b, strict=True)]


def rows(library: fwt_search.Library) -> Iterator[str]:
    random.seed(0)
    yield row("The first facets, of all photos", library, [{"facets": True}])
    words = [word for word, _ in library.words()]
    for kind, choices in (("any words", words[_COMMONEST:]), (f"the {_COMMONEST} commonest words", words[:_COMMONEST])):
        chosen = random.sample(choices, 2 * _QUERIES)
        yield row(f"`a -b`, {kind}, not asked before", library, pairs(chosen))
        yield row("The same words in new pairs", library, pairs(chosen))
    yield row("The same with facets", library, pairs(chosen, facets=True))


def phrase_rows(library: fwt_search.Library) -> Iterator[str]:
    library.search(include="a phrase that loads the model", limit=1)
    yield row("A description, not asked before", library, [{"query": phrase} for phrase in PHRASES])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    with fwt_search.Library(parser.parse_args().library, read_only=True) as opened:
        print(f"| An open library of {opened.status().photos:,} photos | Median | Slowest |\n| --- | --- | --- |")
        for line in chain(rows(opened), phrase_rows(opened)):
            print(line, flush=True)
