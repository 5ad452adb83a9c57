"""Version 0.1.0 knew a TIFF or a PNG by its first picture alone. What a library has on such a file stays with it."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image
from strips import StripModel, names

from fwt_index.storage import Store
from fwt_search import Library
from fwt_search.photos import read

pytestmark = pytest.mark.parametrize("kind", ["tif", "png"])


def save(path, *colours):
    first, *later = (Image.new("RGB", (24, 16), colour) for colour in colours)
    first.save(path, save_all=True, append_images=later)
    return path


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    return folder


@contextmanager
def earlier_version(library):
    split = read.split

    def first_only(*arguments, **options):
        parts = split(*arguments, **options)
        parts.picture, parts.first_page = parts.first_page or parts.picture, []
        return parts

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(read, "split", first_only)
        yield
    store = Store(Path(library.path))
    with store.writing(), store.catalog.transaction() as sql:
        sql.run("UPDATE photos SET signature = 0, turns = []")
    store.close()


def test_the_first_page_has_the_fingerprint_of_a_file_with_it_alone(folder, kind):
    one, two = (save(folder / f"{len(x)}.{kind}", *x).read_bytes() for x in (["red"], ["red", "blue"]))
    alone, whole = read.read_image(one), read.read_image(two)
    assert (alone.first_page, whole.first_page) == (None, alone.fingerprint.hex())
    assert whole.fingerprint != alone.fingerprint


@pytest.mark.parametrize("moves", [False, True])
def test_verdicts_ids_and_text_stay(library, folder, text_csv, kind, moves):
    scan, other = save(folder / f"a.{kind}", "white", "red"), save(folder / f"b.{kind}", "white", "blue")
    with earlier_version(library):
        library.index(folder, text=text_csv({f"scans/a.{kind}": "deed", f"scans/b.{kind}": "lease"}))
        library.teach("Rajah", scan)
        library.teach("tiger", not_photos=scan)
    before = {word: library.search(f"text:{word}")[0].id for word in ("deed", "lease")}
    if moves:
        scan = scan.rename(folder / f"the a.{kind}")
    report = library.index()
    assert (report.added, report.removed) == (0, 0)
    found = {word: [(hit.id, hit.path) for hit in library.search(f"text:{word}")] for word in before}
    assert found == {"deed": [(before["deed"], str(scan))], "lease": [(before["lease"], str(other))]}
    assert scan.stem in names(library.search("rajah"))
    assert scan.stem not in names(library.search("tiger", threshold=0))
    library.unteach("Rajah", [scan, other])
    assert [word.word for word in library.taught()] == ["tiger"]


def test_exported_words_find_the_file(library, folder, tmp_path, kind):
    scan = save(folder / f"a.{kind}", "red", "blue")
    with earlier_version(library):
        library.index(folder)
        library.teach("Rajah", scan)
        library.export_words(file := tmp_path / "words.json")
    with Library(tmp_path / "second", model=StripModel()) as other:
        other.index(folder)
        other.import_words(file)
        assert names(other.search("rajah")) == ["a"]


@pytest.mark.parametrize("judged", ["cover", "whole"])
def test_a_cover_and_the_whole_are_judged_apart(library, folder, kind, judged):
    cover, whole = save(folder / f"cover.{kind}", "red"), save(folder / f"whole.{kind}", "red", "blue")
    library.index(folder)
    library.teach("Rajah", cover if judged == "cover" else whole)
    assert names(library.search("rajah")) == [judged]


def test_the_whole_keeps_its_verdict_beside_its_cover(library, folder, kind):
    save(folder / f"cover.{kind}", "red")
    whole = save(folder / f"whole.{kind}", "red", "blue")
    with earlier_version(library):
        library.index(folder)
        library.teach("Rajah", whole)
    library.index()
    assert "whole" in names(library.search("rajah"))
