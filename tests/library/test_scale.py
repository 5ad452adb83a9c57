"""What only a large library does, in a small one whose blocks, runs and chunks are a few docs long."""

import os
import subprocess
import sys
from collections import Counter

import pytest
from strips import paint

from fwt_index.query.matching import scan
from fwt_search import Library


@pytest.fixture
def small_blocks(monkeypatch):
    for module in ("storage.reads.read", "storage.listing", "query.matching.facets"):
        monkeypatch.setattr(f"fwt_index.{module}.BLOCK", 4)
    monkeypatch.setattr(scan, "_ROWS_IN_PLACE", 3)
    monkeypatch.setattr(scan, "_ROWS_COPIED", 2)
    monkeypatch.setattr("fwt_index.storage.reads.hashed._BLOCK", 2)


def test_what_an_open_library_keeps_stays_true_through_commits(small_blocks, library, model, photos, tmp_path):
    library.index(photos)
    for step in range(6):
        paint(tmp_path / "added.png", tiger=0.4 + step / 10, walrus=step % 2)
        taken = [None, "1931-02-03", "2020-01-01T10:11:12"][step % 3]
        library.add(step % 4, (tmp_path / "added.png").read_bytes(), text="a lion", taken=taken)
        library.add(f"é\0{step}", (tmp_path / "added.png").read_bytes(), keywords=["river"])
        paint(photos / f"album {step % 2}" / f"{step % 3}.png", river=0.3 + step / 10, lion=step % 2)
        library.index()
        for query in ("-grass", "tiger -river", "lion", "walrus", "river OR walrus"):
            with Library(library.path, model=model) as fresh:
                expected = fresh.search(query)
                totals = {word: fresh.search(query, include=word).total for word in model.vocabulary.words}
            found = library.search(query, facets=True)
            assert found == expected
            assert found.facets.words == {word: total for word, total in totals.items() if total}
            assert found.facets.folders == Counter(os.path.dirname(hit.path) for hit in expected if hit.path)
    assert library._store.cross_commit_cache.get(("listing", 0)) is not None
    assert {hit.id for hit in library.search("walrus") if not hit.path} == {1, 3, "é\x001", "é\x003", "é\x005"}


def test_numbers_are_found_whole_and_by_their_start(library, tmp_path):
    for name in ("IMG_2041", "IMG_2042", "IMG_317"):
        paint(tmp_path / "photos" / f"{name}.png", tiger=0.9)
    library.index(tmp_path / "photos")
    assert library.search("204*").total == 2
    assert library.search("text:31*").total == 1
    assert [hit.score for hit in library.search("text:2041")] == [1]


def test_a_search_for_vocabulary_words_does_not_import_whoosh(library, photos):
    library.index(photos)
    script = "import sys, fwt_search; print(fwt_search.Library(sys.argv[1]).search('tiger -river').total, *sys.modules)"
    total, *modules = subprocess.check_output([sys.executable, "-c", script, library.path], text=True).split()
    assert (total, "whoosh" in modules) == ("1", False)
