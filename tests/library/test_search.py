import pytest
from sidecars import describe
from strips import StripModel, names, paint

from fwt_index.storage.own import set_corrections
from fwt_search import Library, LibraryError, ModelError, QueryError, UnknownPhotoError


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album") / "photos"
    paint(folder / "p1.png", tiger=0.95)
    paint(folder / "p2.png", tiger=0.95, river=0.4)
    paint(folder / "p3.png", tiger=0.6, walrus=0.8)
    describe(paint(folder / "p4.png"), dc_description=["Two tigers. No dogs on the grass."])
    describe(
        paint(folder / "p5.png"),
        dc_subject=["Tigers", "no people", "???"],
        lr_hierarchicalSubject=["Zoo|Big Cats|Tigers"],
    )
    paint(folder / "River Cottage" / "p6.png", dog=0.9)
    paint(folder / "River Cottage" / "2019" / "p7.png", river=0.45)
    describe(paint(folder / "p8.png", glass=0.9), dc_title=["Kids eat hot dogs in Průhonice, 東京の猫"])
    describe(paint(folder / "p9.png", glasses=0.9), dc_description=["Will runs in the US"], dc_creator=["Ann Lion"])
    describe(
        paint(folder / "p10.png"),
        dc_description=["running"],
        exif_DateTimeOriginal="2023-08-31T23:59:59",
        xmp_Rating=4,
        tiff_Model="Canon EOS 5D",
        photoshop_City="São Paulo",
    )
    describe(paint(folder / "p11.png"), exif_DateTimeOriginal="2023-09-01T00:00:00", xmp_Rating=2)
    paint(folder / "McDonald_IMG0042.png")
    with Library(folder.parent / "library", model=StripModel()) as library:
        library.index(folder)
        yield library


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("tiger", "p5 p1 p2 p3 p4"),
        ("TÍGERS", "p5 p1 p2 p3 p4"),
        ("tiger -river", "p5 p1 p3 p2 p4"),
        ("tiger -Walruses", "p5 p1 p2 p4"),
        ("seen:tiger", "p1 p2 p3"),
        ("animal -seen:animal", "p5"),
        ("dog", "p6"),
        ("grass", "p4"),
        ("text:dog", "p4 p8"),
        ("???", "p5"),
        ("-\udcff dog", "p6"),
        ("person", ""),
        ('"no people"', "p5"),
        ("children frankfurters", "p8"),
        ("glass", "p8"),
        ("glasses", "p9"),
        ("river", "p7"),
        ("cottage -river", "p6"),
        ("text:river", "p6 p7"),
        ("2019", "p7"),
        ("pruhonice 猫 東京", "p8"),
        ("京東", ""),
        ("Will US", "p9"),
        ("running", "p10 p9"),
        ("runs", "p9 p10"),
        ("ann -lion", "p9"),
        ('"big cats"', "p5"),
        ('"zoo big"', ""),
        ("mcdonald donald 0042 IMG0042.png", "McDonald_IMG0042"),
        ("tig*", "p5 p1 p2 p3 p4"),
        ("Průh*", "p8"),
        ("runn*", "p10"),
        ("do*", "p6 McDonald_IMG0042"),
        ("text:tig*", "p4 p5"),
        ("date:2023", "p10 p11"),
        ("date:2023-06..2023-08", "p10"),
        ("date:2023-09-01..", "p11"),
        ("date:<2023-09", "p10"),
        ("-date:none", "p10 p11"),
        ("rating:>=3 OR rating:1", "p10"),
        ("rating:2..3", "p11"),
        ('camera:"eos 5d" place:sao', "p10"),
        ("creator:lion", "p9"),
        ('keyword:"big cats" keyword:zoo keyword:TIGERS keyword:"Zoo/Big Cats"', "p5"),
        ("keyword:tiger OR keyword:cats", ""),
        ("folder:cottage", "p6 p7"),
        ('folder:"river cottage/2019"', "p7"),
        ("folder:cottage/", ""),
        ("folder:album", ""),
        ("folder:photos dog", "p6"),
    ],
)
def test_evidence_and_order(album, query, found):
    assert names(album.search(query)) == found.split()


def test_score_of_an_exclusion(album):
    [hit] = [hit for hit in album.search("tiger -river", explain=True) if hit.path.endswith("p2.png")]
    assert hit.score == pytest.approx(0.95 * (1 - 0.4), abs=0.001)
    assert [(reason.term.text, reason.excluded, reason.matched) for reason in hit.reasons] == [
        ("tiger", False, True),
        ("river", True, False),
    ]


def test_by_date_with_the_undated_last(album):
    assert names(album.search(sort="date", limit=3)) == ["p11", "p10", "McDonald_IMG0042"]
    assert names(album.search(sort="oldest", limit=3)) == ["p10", "p11", "McDonald_IMG0042"]


def test_absolute_folder(album):
    assert names(album.search(f'folder:"{album.path.parent}/photos/River Cottage/"')) == ["p6", "p7"]


def test_listed_terms_are_never_parsed(album):
    assert names(album.search(include=["-dog"], exclude="tiger OR dog")) == ["p6"]


def test_did_you_mean(album):
    assert str(album.search("tigre -river").suggestion) == "tiger AND -river"
    assert str(album.search("pruhonise").suggestion) == "pruhonice"
    assert album.search("xylophone").suggestion is None
    assert str(album.search("tiger -rivr").suggestion) == "tiger AND -river"
    assert str(album.search("dog OR a big tigre").suggestion) == 'dog OR about:"a big tiger"'
    assert str(album.search("tiger -childrne").suggestion) == "tiger AND -children"
    assert str(album.search("tiger witout river").suggestion) == "tiger AND -river"
    assert album.search("tiger -diver").suggestion is None  # A word, though close to `river`.
    assert album.search("tiger -hikng").suggestion is None  # No photo has the word that it is close to.


def test_the_model_gets_no_negated_text_and_no_credits(library, model, tmp_path):
    path = paint(tmp_path / "photos" / "myTrip.png")
    describe(path, dc_description=["A tiger without a river"], dc_subject=["cat", "no people"], dc_creator=["Ann"])
    library.index(tmp_path / "photos")
    assert [vars(text) for text in model.texts] == [
        {"keywords": ("cat",), "sentences": ("A tiger",), "names": ("my Trip",)}
    ]


def test_only_new_photos_are_scanned(library, model, photos):
    library.index(photos)
    assert names(library.search("tiger river")) == ["b"]
    assert names(library.search("walrus")) == names(library.search("Walruses")) == ["c"]
    paint(photos / "d.png", walrus=1)
    library.index()
    assert names(library.search("walrus")) == ["d", "c"]
    assert model.scanned == [("walrus", 3), ("walrus", 1)]


def test_a_model_that_cannot_see_a_word_says_so(tmp_path, photos):
    with Library(tmp_path / "library", model=StripModel(blind=True)) as library:
        library.index(photos)
        results = library.search("trip OR walrus")
        assert names(results) == ["c"]
        assert "cannot see 'walrus'" in results.notes[1]
        with pytest.raises(ModelError, match="cannot tell where"):
            library.locate(results[0], "walrus")


def test_corrections_decide_and_follow_the_content(library, photos, text_csv):
    library.index(photos, text=text_csv({"photos/a.png": "a tiger"}))
    with library._store.reading() as snapshot:
        a, _, c = snapshot.pictures.fingerprints(range(3)).values()
    with library._store.catalog.transaction() as sql:
        set_corrections(sql, "Tigers", {a: False, c: True})
    (photos / "a.png").rename(photos / "z.png")
    library.index()
    assert names(library.search("tiger", threshold=0)) == ["c", "b"]
    assert names(library.search("-tiger")) == ["z"]


def test_show_locate_and_explain(library, photos):
    library.index(photos)
    [hit] = library.search("walrus")
    assert library.show(hit.path) == library.show(hit) == library.show(hit.id)
    assert library.show(hit).annotations == {"river": pytest.approx(0.7, abs=0.005)}
    assert library.locate(hit.path, "Lions").point == (1 / 18, 0.5)
    assert library.explain(hit, "walrus").pixels == pytest.approx(0.9, abs=0.005)
    with pytest.raises(UnknownPhotoError, match="not in the library"):
        library.show(photos / "nothing.png")


def test_an_empty_library_finds_nothing(library):
    assert library.search("tiger OR tig* -walrus date:2023", threshold=0) == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"limit": -1},
        {"offset": 1.5},
        {"threshold": 50},
        {"threshold": float("nan")},
        {"sort": "x"},
        {"include": [" "]},
    ],
)
def test_bad_arguments(album, arguments):
    with pytest.raises(QueryError):
        album.search(**arguments)


def test_closed_and_read_only(album):
    with Library(album.path, read_only=True) as reader:
        assert names(reader.search("dog")) == ["p6"]
        with pytest.raises(LibraryError, match="read-only"):
            reader.index()
    with pytest.raises(LibraryError, match="closed"):
        reader.search("dog")
