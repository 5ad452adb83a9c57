"""A phrase's first page from a shortlist, in small libraries that are treated as large ones."""

import copy
import pickle
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from strips import StripModel, names, paint, paint_many

from fwt_index.query import shortlist
from fwt_search import Library, Term
from fwt_search.cli.app import app
from fwt_search.models.interface import EstimatedScanner

PHOTOS = 96
MISJUDGED = 95
"""The best walrus, which the estimate takes for none."""
CAPTIONED, DENIED, CONFIRMED = 3, 94, 5


class EstimatingModel(StripModel):
    def scanner(self, term):
        def estimate(codes, summaries):
            seen = self._see(term, codes, summaries)
            return np.where(seen < 1, seen**2 / 2, 0)

        return EstimatedScanner(super().scanner(term), estimate)


def scanned(model):
    return sum(count for _, count in model.scanned)


@pytest.fixture(scope="module", autouse=True)
def small_is_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "LEAST_PENDING", 8)
        patch.setattr(shortlist, "SHARE", 1 / 8)
        patch.setattr(shortlist, "SAMPLE_STEP", 31)
        yield


@pytest.fixture
def model():
    return EstimatingModel()


def fill(library, folder):
    """The later a photo, the more of a walrus."""
    for number in range(PHOTOS):
        things = {"red_car": number * 37 % PHOTOS / PHOTOS, "river": 0.9 * (number % 3 == 0)}
        paint(folder / f"{number}.png", walrus=number / MISJUDGED, tiger=0.9 * (number % 16 == 1), **things)
    (folder / f"{CAPTIONED}.txt").write_text("A walrus")
    library.index(folder)
    library.teach("red car", folder / f"{CONFIRMED}.png", not_photos=folder / f"{DENIED}.png")
    return library


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first page")
    with Library(folder / "library", model=EstimatingModel()) as library:
        yield fill(library, folder / "photos")


@pytest.fixture
def fresh(world, model):
    """The same photos, with no scan remembered."""
    with Library(world.path, model=model) as library:
        yield library


TERMS = st.builds(Term, st.sampled_from(["walrus", "walrus", "red car", "river"]), st.sampled_from(["any", "seen"]))
QUERIES = st.recursive(
    TERMS,
    lambda x: x.map(lambda a: ~a) | st.builds(lambda a, b: a & b, x, x) | st.builds(lambda a, b: a | b, x, x),
    max_leaves=4,
)
CUTS = st.sampled_from([0.5, 0, 0.3, 0.9])


@settings(max_examples=60)
@given(QUERIES, st.integers(1, 14), CUTS, CUTS)
@example(Term("walrus") & ~Term("river"), 4, 0.5, 0.5)
def test_a_first_page_is_part_of_the_exact_results(world, query, limit, cut, exclude_cut):
    options = {"threshold": cut, "exclude_threshold": exclude_cut, "explain": True}
    whole = world.search(query, **options)
    with Library(world.path, model=EstimatingModel()) as library:
        page = library.search(query, limit=limit, **options)
        assert list(page) == [hit for hit in whole if hit in page.hits]
        assert (len(page), page.total) == (min(limit, len(whole)), len(whole))
        assert library.search(query, limit=limit, **options) == whole[:limit]


def test_only_the_shortlist_is_scored_until_the_total_is_read(fresh, model):
    page = fresh.search("walrus", limit=3)
    assert names(page) == ["94", "93", "92"]
    assert "shortlisted=True" in repr(page)
    assert scanned(model) < PHOTOS / 4
    assert page.total == 49
    assert names(fresh.search("walrus", limit=3)) == ["95", "94", "93"]


@pytest.mark.parametrize(
    "options", [{"exact": True}, {"facets": True}, {"unique": True}, {"offset": 1}, {"sort": "date"}, {"limit": 40}]
)
def test_nothing_else_comes_from_a_shortlist(world, fresh, options):
    options = {"limit": 3} | options
    world.search("walrus")
    page = fresh.search("walrus", **options)
    assert (page, page.shortlisted) == (world.search("walrus", **options), False)


def test_a_first_search_for_a_rare_phrase_is_exact(fresh):
    assert names(fresh.search("walrus", threshold=0.995, limit=1)) == [str(MISJUDGED)]


def test_a_match_by_text_is_always_on_the_shortlist(fresh, model):
    fresh.search('"a first phrase"')
    model.scanned.clear()
    assert names(fresh.search("walrus", threshold=0.995, limit=1)) == [str(CAPTIONED)]
    assert scanned(model) < PHOTOS / 4


def test_only_the_photos_that_can_match_are_scanned(fresh, model):
    assert names(fresh.search("walrus tiger")) == ["81", "65", "49"]
    assert scanned(model) == PHOTOS / 16


@pytest.mark.parametrize(("kind", "rows"), [(StripModel, PHOTOS - 1), (EstimatingModel, PHOTOS)])
def test_only_a_scanner_with_an_estimate_is_given_rows_of_no_photo(tmp_path, kind, rows):
    with Library(tmp_path / "library", model=(model := kind())) as library:
        fill(library, tmp_path / "photos")
        (tmp_path / "photos" / "60.png").unlink()
        (tmp_path / "photos" / "copy.png").write_bytes((tmp_path / "photos" / "95.png").read_bytes())
        library.index()
        model.scanned.clear()
        assert names(library.search("walrus")) == ["95", "copy", *(str(n) for n in range(94, 47, -1) if n != 60), "3"]
        assert scanned(model) == rows


def test_the_total_is_that_of_the_search_after_changes_and_closing(library, tmp_path):
    page = fill(library, tmp_path / "photos").search("walrus -river", limit=3)
    for hit in page:
        (tmp_path / "photos" / hit.path).unlink()
    library.index()
    assert library.search("walrus -river").total == 29
    library.close()
    assert page.total == 32


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda page: pickle.loads(pickle.dumps(page))])
def test_a_copy_has_the_total(fresh, duplicate):
    page = fresh.search("walrus", limit=3)
    assert (duplicate(page), duplicate(page).total) == (page, 49)


@pytest.mark.parametrize(
    ("options", "is_terminal", "best", "summary"),
    [
        ([], False, "94", "At least 3 photos for walrus (showing 1 to 3 of a shortlist;"),
        ([], True, "94", "49 photos for walrus (showing 1 to 3 of a shortlist;"),
        (["--exact"], False, "95", "49 photos for walrus (showing 1 to 3;"),
    ],
)
def test_the_command_says_what_it_knows(world, model, monkeypatch, capsys, options, is_terminal, best, summary):
    monkeypatch.setattr("fwt_search.Library", partial(Library, model=model))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    app(["search", "walrus", "--limit", "3", "--library", str(world.path), *options], standalone_mode=False)
    output, errors = capsys.readouterr()
    assert f"{best}.png" in output.splitlines()[0]
    assert errors.startswith(summary)


def test_the_real_estimate_finds_the_best_photo_without_the_image_libraries(tmp_path, sample_photos):
    files = ("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "grass.png", "rocket.jpg")
    with Library(tmp_path) as library:
        library.add_many((name, Image.open(sample_photos / name)) for name in files)
        phrases = {"a tabby cat's face": "chelsea.png", "an espresso on a saucer": "coffee.png"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(shortlist, "LEAST_PENDING", len(files))
            for phrase, name in phrases.items():
                [hit] = library.search(include=phrase, limit=1, threshold=0)
                best = library.search(include=phrase, threshold=0)[0]
                assert (hit.id, hit.score) == (name, best.score)
    script = (
        "import sys, fwt_search; fwt_search.Library(sys.argv[1]).search(include='a tall rocket'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert {"onnxruntime", "cv2", "PIL", "onnx", "scipy"}.intersection(modules) == {"onnxruntime"}


@pytest.mark.skipif(sys.platform == "win32", reason="deletes files that are open")
def test_the_total_is_not_counted_from_another_library_in_the_same_place(library, model, tmp_path):
    page = fill(library, tmp_path / "photos").search("walrus", limit=3)
    shutil.rmtree(library.path)
    with Library(library.path, model=model) as other:
        other.index(paint_many(tmp_path / "others", PHOTOS))
    assert (page.shortlisted, page.total) == (True, 49)
