"""Searches against plain Python sets."""

import csv
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strips import StripModel, names, paint

from fwt_index.query.tree import And, Not
from fwt_search import Filter, Library, Term
from fwt_search.models.interface import POSTING_FLOOR

VISIBLE = ("tiger", "river", "grass", "walrus")
SAID = ("tiger", "river", "walrus", "smith", "jones")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Photos that were added, changed and removed over several commits, and the truth about each."""
    folder, chance, truth = tmp_path_factory.mktemp("world"), random.Random(0), {}
    with Library(folder / "library", model=StripModel()) as library:
        for _ in range(14):
            for number in chance.sample(range(90), 10):
                path = folder / "photos" / ("even", "odd")[number % 2] / f"{number}.png"
                seen = {word: chance.choice([0, 0, 0.02, 0.2, 0.45, 0.6, 0.95]) for word in VISIBLE}
                truth[path] = (seen, chance.choices(SAID, k=chance.randrange(5)))
                paint(path, **seen)
            truth.pop(path)
            path.unlink()
            with (folder / "text.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("file", "text"), *((p, " ".join(said)) for p, (_, said) in truth.items())])
            library.index(folder / "photos", text=folder / "text.csv")
        yield library, truth


def expected(query, truth, cut, other_cut):
    if isinstance(query, Not):
        return set(truth) - expected(query.part, truth, other_cut, cut)
    if isinstance(query, Filter):
        return {path for path in truth if path.parent.name == query.value}
    if isinstance(query, Term) and query.scope == "about":
        # The model sees none of these descriptions as a whole, so it is all their words: by text, or as vocabulary.
        if not cut:
            return set(truth)
        words = [word for word in query.text.split() if word in (*VISIBLE, *SAID)]
        least = max(cut, POSTING_FLOOR) if cut <= 0.5 else 2  # The pixels of a list prove little.
        of_words = (expected(Term(x, "text" if x == "walrus" else "any"), truth, least, least) for x in words)
        return set.intersection(*of_words)
    if isinstance(query, Term):
        by_pixels = {path for path, (seen, _) in truth.items() if seen.get(query.text, 0) >= cut}
        by_text = {path for path, (_, said) in truth.items() if query.text in " ".join(said)}
        return {"seen": by_pixels, "text": by_text, "any": by_pixels | by_text}[query.scope]
    parts = [expected(part, truth, cut, other_cut) for part in query.parts]
    return set.intersection(*parts) if isinstance(query, And) else set.union(*parts)


PHRASES = st.lists(st.sampled_from(SAID), min_size=2, max_size=3).map(" ".join)
TERMS = st.builds(Term, st.sampled_from([*VISIBLE, *SAID]) | PHRASES, st.sampled_from(["any", "any", "seen", "text"]))
DESCRIPTIONS = st.lists(st.sampled_from([*VISIBLE, *SAID]), min_size=2, max_size=3).map(" near a ".join)
QUERIES = st.recursive(
    TERMS | DESCRIPTIONS.map(lambda text: Term(text, "about")) | st.just(Filter("folder", "odd")),
    lambda inner: (
        inner.map(Not) | st.builds(lambda a, b: a & b, inner, inner) | st.builds(lambda a, b: a | b, inner, inner)
    ),
    max_leaves=5,
)
CUTS = st.sampled_from([0.5, 0.5, 0, 0.01, 0.1, 0.9])


@settings(max_examples=200)
@given(QUERIES, CUTS, CUTS)
def test_queries_are_set_algebra(world, query, cut, exclude_cut):
    library, truth = world
    results = library.search(str(query), limit=None, threshold=cut, exclude_threshold=exclude_cut)
    assert sorted(Path(hit.path) for hit in results) == sorted(expected(query, truth, cut, exclude_cut))
    assert results.total == len(results)
    assert list(results) == sorted(results, key=lambda hit: (-hit.score, int(hit.id.removeprefix("fwt:"))))


@settings(max_examples=30)
@given(QUERIES, st.integers(0, 40), st.integers(0, 15), st.sampled_from(["score", "date"]))
def test_a_page_is_a_slice_of_the_whole(world, query, offset, limit, sort):
    library, _ = world
    whole = library.search(query, limit=None, sort=sort)
    page = library.search(query, offset=offset, limit=limit, sort=sort)
    assert (names(page), page.total) == (names(whole[offset : offset + limit]), whole.total)
