"""What a library makes of partial dates and of Takeout's bin."""

import json

import strips
from sidecars import describe


def test_no_time_of_day_or_month_is_invented(library, photos, run):
    describe(photos / "a.png", exif_DateTimeOriginal="1987")
    describe(photos / "b.png", exif_DateTimeOriginal="1987-01-01T09:30:00")
    named = strips.paint(photos / "IMG-20190714-WA0003.png")
    library.index(photos)
    for query, expected in (("date:1987", "ab"), ("date:1987-01", "b"), ("date:january", "b"), ("date:<1990", "ab")):
        assert sorted(strips.names(library.search(query))) == list(expected)
    for _ in range(5):  # Later pages come from memory.
        assert [x.taken_precision for x in library.search(sort="date")] == ["day", "time", "year", None]
    row = {"taken_precision": "day", "taken_from": "file name"}
    assert library.sql("SELECT taken_precision, taken_from FROM photos WHERE path = ?", named) == [row]
    assert json.loads(run("show", named, "--json")[0]).items() >= (row | {"taken": "2019-07-14"}).items()
    assert "  taken         1987\n  taken from    XMP sidecar\n" in run("show", photos / "a.png")[0]
    assert json.loads(run("search", "date:2019", "--json")[0])["taken"] == "2019-07-14"


def test_a_given_date_has_the_precision_it_was_given_with(library, photos):
    library.add(1, (photos / "a.png").read_bytes(), taken="2023-06-21")
    assert (library.show(1).taken_precision, library.show(1).taken_from) == ("day", "given")
    library.update(1, taken="2023-06-21T00:00")
    assert library.show(1).taken_precision == "time"
    library.update(1, taken="")
    assert (library.show(1).taken, library.show(1).taken_precision, library.show(1).taken_from) == (None, None, None)


def test_a_photo_in_the_bin_is_not_searched_until_it_is_restored(library, photos):
    library.index(photos)
    (sidecar := photos / "a.png.json").write_text('{"trashed": true}')
    assert library.index().skipped == 1
    assert strips.names(library.search("tiger")) == ["b"]
    assert "in the bin" in library.status().skipped[0].reason
    sidecar.write_text('{"trashed": false}')
    library.index()
    assert (strips.names(library.search("tiger")), library.status().skipped) == (["a", "b"], [])
