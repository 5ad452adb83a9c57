import copy
import dataclasses
import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from PIL import Image
from strips import StripModel, counts, paint

import fwt_search as fwt
from fwt_index.storage.own import set_corrections
from fwt_search import Library, NewPhoto


@pytest.fixture
def image(tmp_path):
    def image(salt=None, **things):
        return Path(paint(tmp_path / "scratch.png", salt or repr(things), **things)).read_bytes()

    return image


def ids(results):
    return [hit.id for hit in results]


def test_every_kind_of_image_and_id(library, image):
    data = image(tiger=0.9)
    opened = Image.open(io.BytesIO(data))
    given = {7: data, "7": io.BytesIO(data), "'; DROP--\"\0\udcff": opened, -(2**70): np.asarray(opened), 0: data}
    for name, source in given.items():
        library.add(name, source)
    assert [(hit.id, hit.path) for hit in library.search("tiger")] == [(name, None) for name in given]
    assert [library.show(name).id for name in given] == list(given)
    assert library.show(np.int64(7)).id == 7
    assert library.locate(0, "lion").point == (1 / 18, 0.5)


def test_ids_paths_and_numbers_are_never_confused(library, photos, image, monkeypatch):
    library.index(photos)
    file = library.show(photos / "a.png")
    assert file.id == "fwt:1"
    with pytest.raises(fwt.UnknownPhotoError):
        library.show(1)
    monkeypatch.chdir(photos)
    for name in (1, "a.png", file.path):
        library.add(name, image(lion=1))
    assert (library.show(1).path, library.show("a.png").path) == (None, None)
    assert library.show(Path("a.png")) == library.show("fwt:1") == file
    with pytest.raises(fwt.InputError, match="both an id and"):
        library.show(file.path)
    with pytest.raises(fwt.UnknownPhotoError, match="though the id 1 is"):
        library.show("1")
    with pytest.raises(fwt.UnknownPhotoError):
        library.show("fwt:4")  # The catalog's number of an added photo.
    with pytest.raises(fwt.InputError, match="is the file"):
        library.remove("fwt:1")
    library.remove(file.path)
    assert library.show(file.path) == file


def test_replacing_updating_and_removing_leave_nothing_stale(library, model, image):
    library.add("x", image(tiger=1, walrus=1), text="Smith", keywords=["boat"], taken=date(2020, 1, 2))
    library.add("y", image(river=1))
    assert ids(library.search("tiger AND walrus AND smith keyword:boat date:2020")) == ["x"]
    library.add("x", image(lion=1), text="Jones", keywords="two words", taken="2021-05-06T07:08+02:00")
    assert library.search("tiger OR walrus OR smith OR boat OR date:2020") == []
    encoded = len(model.encoded)
    library.update("x", text="Brown")
    shown = library.show("x")
    assert (shown.supplied_text, shown.keywords, shown.taken) == ("Brown", ("two words",), datetime(2021, 5, 6, 7, 8))
    assert (library.search("jones"), ids(library.search("lion brown")), len(model.encoded)) == ([], ["x"], encoded)
    library.update("x", text="", keywords=[], taken="")
    assert ids(library.search("lion -brown -words date:none")) == ["x"]
    library.remove("x")
    assert (ids(library.search()), library.status().vanished) == (["y"], 0)
    assert library.sql("SELECT DISTINCT id FROM annotations") == [{"id": "y"}]
    assert len(list(library.path.rglob("*.jpg"))) == 1


def test_removed_text_is_not_suggested(library, image):
    library.add_many((number, image(tiger=1), "Jones" if number else "Smithson") for number in range(9))
    assert str(library.search("smithsen").suggestion) == "smithson"
    library.remove(0)
    assert library.search("smithsen").suggestion is None


def test_folder_scans_leave_added_photos_alone(library, photos):
    library.add(1, (photos / "a.png").read_bytes())
    assert counts(library.index(photos)) == {"added": 3}
    (photos / "a.png").unlink()
    assert counts(library.index()) == {"removed": 1}
    library.forget(photos)
    library.forget()
    assert ids(library.search("tiger", threshold=0.1)) == [1]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda it, data: it.add(1, b"no image"), fwt.UnreadablePhotoError, "not an image"),
        (lambda it, data: it.add(1, "none.png"), fwt.UnreadablePhotoError, "none.png: there is no such file"),
        (lambda it, data: it.add(1, 5), fwt.ArgumentTypeError, "not int"),
        (lambda it, data: it.add(1, io.StringIO("a")), fwt.ArgumentTypeError, "'rb'"),
        (lambda it, data: it.add(1, np.zeros(3)), fwt.UnreadablePhotoError, "shape"),
        (lambda it, data: it.add(True, data), fwt.ArgumentTypeError, "not bool"),
        (lambda it, data: it.add(1.0, data), fwt.ArgumentTypeError, "not float"),
        (lambda it, data: it.add("", data), fwt.InputError, "empty"),
        (lambda it, data: it.add("fwt:3", data), fwt.InputError, "kept for indexed files"),
        (lambda it, data: it.add(1, data, text=5), fwt.ArgumentTypeError, "text"),
        (lambda it, data: it.add(1, data, keywords=b"ab"), fwt.ArgumentTypeError, "keywords"),
        (lambda it, data: it.add(1, data, taken="soon"), fwt.InputError, "soon"),
        (lambda it, data: it.add_many(5), fwt.ArgumentTypeError, "iterable"),
        (lambda it, data: it.update(2, text="a"), fwt.UnknownPhotoError, "2 is not"),
        (lambda it, data: it.remove(1, 2), fwt.UnknownPhotoError, "2 is not"),
        (lambda it, data: it.show(None), fwt.ArgumentTypeError, "NoneType"),
        (lambda it, data: it.search(["a"]), fwt.ArgumentTypeError, "not list"),
        (lambda it, data: it.search(include=5), fwt.ArgumentTypeError, "include"),
        (lambda it, data: it.index(5), fwt.ArgumentTypeError, "folder"),
        (lambda it, data: it.sql(None), fwt.ArgumentTypeError, "SQL"),
        (lambda it, data: Library(5), fwt.ArgumentTypeError, "path"),
        (lambda it, data: Library(it.path, read_only=True).remove(1), fwt.ReadOnlyError, "read-only"),
        (lambda it, data: Library(it.path, model=StripModel(scale=2)).add(1, data), fwt.ModelError, "another model"),
    ],
)
def test_bad_input_changes_nothing(library, image, call, error, cause):
    library.add(1, image(tiger=1))
    before = library.show(1)
    with pytest.raises(error, match=cause):
        call(library, image(lion=1))
    assert (library.show(1), library.status().photos) == (before, 1)


def test_a_closed_library_says_so(library, image):
    library.close()
    for call in (lambda: library.add(1, image()), lambda: library.sql("SELECT 1"), library.search):
        with pytest.raises(fwt.LibraryClosedError):
            call()


def test_add_many_reports_each_item_and_keeps_what_came_before_a_fault(library, image):
    items = [(1, image(tiger=1)), (2, b"junk"), "what", NewPhoto(3, image(lion=1), text="Smith"), (1, image(dog=1))]
    report = library.add_many(iter(items))
    assert [(one.place, one.id, type(one.error)) for one in report.rejected] == [
        (1, 2, fwt.UnreadablePhotoError),
        (2, None, fwt.ArgumentTypeError),
    ]
    assert [ids(library.search(word)) for word in ("tiger", "dog", "smith")] == [[], [1], [3]]

    def frames():
        frame = np.zeros((1, 18), np.uint8)
        for number in range(10, 14):
            frame[0, 2] = 255 * (number % 2)
            yield number, frame
        raise ConnectionError

    with pytest.raises(ConnectionError):
        library.add_many(frames())
    assert (ids(library.search("river")), library.status().photos) == ([11, 13], 6)


def test_add_many_streams_and_can_be_cancelled(tmp_path, model, image, photos, capfd):
    cancel, data = Event(), image(tiger=1)
    items = ((number, data) for number in range(10**9))
    with Library(tmp_path / "l", model=model, threads=2, progress=lambda step: step.done == 5 and cancel.set()) as it:
        with pytest.raises(fwt.CancelledError):
            it.add_many(items, cancel=cancel)
        with pytest.raises(fwt.CancelledError):
            it.index(photos, cancel=cancel)
        assert ids(it.search()) == [0, 1, 2, 3, 4]
    assert next(items)[0] < 50
    assert capfd.readouterr() == ("", "")


def test_writes_queue_among_threads_and_during_indexing(tmp_path, photos, image):
    data = image(lion=1)

    def add(number):
        with Library(tmp_path / "l", model=StripModel()) as own:
            own.add(number % 6, data)

    def during(step):
        if step.stage == "Indexing photos" and step.done == 1:
            library.add("during", data)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    with Library(tmp_path / "l", model=StripModel(), progress=during) as library:
        assert library.status().outdated == 0
        library.index(photos)
        assert sorted(map(str, ids(library.search("lion")))) == [*"012345", "during"]


def test_a_new_model_does_not_bring_back_what_is_changed_meanwhile(tmp_path, image):
    def during(step):
        if step.stage == "Annotating photos again" and step.done == 1:
            library.remove(1)
            library.add(2, image(lion=1))

    with Library(tmp_path / "l", model=StripModel(), progress=during) as library:
        library.add_many((number, image(tiger=1)) for number in (1, 2, 3))
        library.index(model=StripModel(scale=0.9))
        assert [ids(library.search(word)) for word in ("tiger", "lion")] == [[3], [2]]


def test_a_model_with_other_codes_names_what_must_be_added_again(library, photos, image):
    library.index(photos)
    library.add_many([(1, image(lion=1), "Smith"), ("b", image(dog=1))])
    assert library.index(model=StripModel(code_identity="other")).add_again == [1, "b"]
    results = library.search("lion smith")
    assert (ids(results), "add them again" in results.notes[0], results[0].box) == ([1], True, None)
    with pytest.raises(fwt.ModelError, match="add it again"):
        library.update(1, text="Jones")
    library.add("b", image(dog=1))
    assert library.status().add_again == [1]
    assert library.index(model=StripModel()).add_again == ["b"]
    assert library.show(1).supplied_text == "Smith"


def test_boxes_are_lazy_and_hits_are_plain_data(library, photos):
    library.index(photos)
    with Library(library.path) as without_model:
        hit = without_model.search("river")[0]
        with pytest.raises(fwt.ModelError):
            _ = hit.box
    results = library.search("-lion text:b river tiger")
    assert results[0].box == library.locate(results[0], "river").box == (2 / 18, 0, 2 / 18, 1)
    assert library.search("-lion")[0].box is None
    assert pickle.loads(pickle.dumps(results)) == copy.deepcopy(results) == results
    hit, like = results[0], fwt.Like(results[0])
    assert fwt.Hit(**dataclasses.asdict(hit)) == hit
    for plain in (copy.copy(hit), pickle.loads(pickle.dumps(hit)), dataclasses.replace(hit)):
        assert (plain, hash(plain), repr(plain)[:4]) == (hit, hash(hit), "Hit(")
        with pytest.raises(fwt.LibraryError, match="a copy of a hit has no box"):
            _ = plain.box
    assert pickle.loads(pickle.dumps(like)) == fwt.Like(hit.id) == like
    for value, name in ((hit, "score"), (like, "photo")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, name, 0)


def test_thumbnails_are_upright_small_and_optional(library, model, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    (file := tmp_path / "one" / "a.jpg").parent.mkdir()
    Image.new("RGB", (1200, 600), "red").save(file, exif=exif)
    library.index(file.parent)
    library.add("<b>", file.read_bytes())
    for photo, size in (("<b>", 256), ("<b>", 64), (file, 512)):
        small = Image.open(io.BytesIO(library.thumbnail(photo, size)))
        assert (small.size, dict(small.getexif())) == ((size // 2, size), {})
    html = library.search(exclude="<i>")._repr_html_()
    assert (html.count("<img"), "<b>" in html, "<i>" in html) == (2, False, False)
    with Library(tmp_path / "plain", model=model, thumbnails=False) as plain:
        plain.add(1, file.read_bytes())
        assert (plain.thumbnail(1), list(plain.path.rglob("*.jpg"))) == (None, [])


def test_facets_equal_the_totals_of_searches(library, photos, image, model):
    library.index(photos)
    library.add(1, image(grass=0.6), keywords=["tiger"], taken="2020-01-01")
    library.add(2, image(tiger=0.3, grass=1), text="kids but no dog", taken="2023-01-01")
    library.add(3, image(lion=1), taken="2023-01-01")
    with library._store.reading() as snapshot:
        fingerprints = snapshot.pictures.fingerprints([0, 2])
    with library._store.catalog.transaction() as sql:
        set_corrections(sql, "tiger", {fingerprints[0]: False, fingerprints[2]: True})
    for threshold in (0.5, 0.25):
        facets = library.search("-lion", limit=1, threshold=threshold, facets=True).facets
        words = model.vocabulary.words
        totals = {word: library.search("-lion", include=word, threshold=threshold).total for word in words}
        assert facets.words == {word: total for word, total in totals.items() if total}
    assert list(facets.years.items()) == [(2023, 1), (2020, 1)]
    assert list(facets.folders.items()) == [(str(photos), 2), (str(photos / "trip"), 1)]
