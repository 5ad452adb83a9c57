"""What an open library keeps between reads never outlives the truth."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from strips import names, paint

from fwt_index.query.matching.evidence import gather, postings_evidence
from fwt_index.query.tree import Term
from fwt_index.storage.catalog import Catalog
from fwt_search import FwtSearchError, Library, LibraryError


def test_a_new_word_is_found_without_attaching_the_catalog(library, photos, monkeypatch):
    library.index(photos)
    for _ in range(4):
        library.search("tiger")
    monkeypatch.delattr(Catalog, "_attached")
    assert names(library.search("river -tiger")) == ["c"]


@pytest.mark.parametrize("stamp", ["kept", "deleted", "emptied"])
def test_another_writers_commit_is_seen_at_once(library, model, photos, stamp):
    library.index(photos)
    assert names(library.search("tiger")) == ["a", "b"]
    paint(photos / "d.png", tiger=1)
    with Library(library.path, model=model) as other:
        other.index()
    if stamp == "deleted":
        (library.path / "catalog.version").unlink()
    elif stamp == "emptied":
        (library.path / "catalog.version").write_bytes(b"")
    assert names(library.search("tiger")) == ["d", "a", "b"]


def test_a_commit_that_fails_changes_nothing_and_lets_go(library, model, photos, run):
    library.index(photos)
    with pytest.raises(ZeroDivisionError), library._store.catalog.transaction() as sql:
        sql.run("DELETE FROM photos")
        raise ZeroDivisionError
    paint(photos / "d.png", tiger=1)
    run("index", "--model", "default")
    assert names(library.search("tiger")) == ["d", "a", "b"]


@pytest.mark.skipif(sys.platform == "win32", reason="deletes files that are open")
def test_a_library_that_is_built_afresh_under_an_open_one(library, model, photos, tmp_path):
    library.index(photos)
    assert names(library.search("walrus")) == ["c"]
    shutil.rmtree(library.path)
    paint(photos / "0.png", walrus=1)
    with Library(library.path, model=model) as other:
        other.index(photos)
    assert names(library.search("walrus")) == ["0", "c"]


def test_an_id_beyond_the_catalogs_integers_is_just_unknown(library, photos):
    library.index(photos)
    with pytest.raises(FwtSearchError, match="9999999999"):
        library.show("fwt:9999999999")


def test_damaged_word_lists_are_rebuilt_by_a_search(library, photos):
    library.index(photos)
    [lists] = library.path.glob("text/*/words.bin")
    lists.write_bytes(bytes(lists.stat().st_size))
    with Library(library.path, read_only=True) as reader, pytest.raises(LibraryError, match="damaged"):
        reader.search("tiger")
    assert names(library.search("tiger -river")) == ["a"]


@pytest.mark.parametrize("scope", ["any", "seen"])
def test_postings_evidence_is_the_same_as_full_evidence(library, tmp_path, scope):
    for number in range(18):
        paint(tmp_path / "added.png", tiger=number // 3 / 5, river=0.1 + number / 50)
        text, keywords = ((None, None), ("a tiger", None), (None, ["tiger"]))[number % 3]
        library.add(number, (tmp_path / "added.png").read_bytes(), text=text, keywords=keywords)
    with library._store.reading() as snapshot:
        for term in (Term("tigers", scope), Term("river", scope)):
            quick, full, docs = postings_evidence(snapshot, term), gather(snapshot, term), np.arange(1, 18)
            assert quick.scores(docs).tolist() == full.scores(docs).tolist()
            for threshold in (0.2, 0.5, 1, *full.probability[full.probability > 0.2]):
                assert quick.matches(threshold).tolist() == full.matches(threshold).tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="needs an affinity mask")
def test_a_scan_keeps_to_the_cores_that_are_allowed(library, photos):
    def cores():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Of this thread alone.
        with library._store.reading() as snapshot:
            return snapshot.vectors.cores

    library.index(photos)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(cores).result() == 1
