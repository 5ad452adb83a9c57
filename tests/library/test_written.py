"""Searching the writing in pictures. What each one says is stored directly, as the reader would store it."""

import csv
from pathlib import Path

import pytest
import strips
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from strips import names

from fwt_index.records import WHOLE, Reading, WrittenLine
from fwt_search import Library, Term
from fwt_search.indexing.writing import _save
from fwt_search.models.interface import PhraseScanner

SAID = {
    "sign": ["River Street", "No parking", "Dog on the grass"],
    "booking": ["Booking confirmed", "Hotel Velmouth, two", "nights. Password: otter142", "Ref 88213377"],
    "menu": [
        "Crème brûlée",
        "東京都の天気",
        "hot dog",
        "Kaufland",
        "Fluss am Berg",
        "Fluss mit Tiger",
        "Hund schläft nicht",
    ],
    "stream": ["Tarvik", "You may swim since 2008", "3 June 1999"],
}


class Translating(strips.StripModel):
    """It knows that `Fluss` is a river, as a model with a text tower does."""

    def scanner(self, term):
        if not term.lower().startswith("fluss") and "kaufland" not in term.lower():
            return super().scanner(term)
        meant = {"things": ("river",)} if " " in term else {"word": "river"}
        return PhraseScanner(super().scanner("river"), **meant)


def filled(tmp_path):
    model = Translating()
    for name in ("sign", "booking", "menu", "blank"):
        strips.paint(tmp_path / "photos" / f"{name}.png", tiger=0.9)
    strips.paint(tmp_path / "photos" / "stream.png", river=0.9)
    library = Library(tmp_path / "library", model=model)
    library.index(tmp_path / "photos")
    pictures = library._store.read(lambda x: {Path(y.record.path).stem: y.picture for y in x.photos.where("true")})
    lines = {name: [WrittenLine(x, (0, n / 9, 1, 1), 1) for n, x in enumerate(said)] for name, said in SAID.items()}
    _save(library._store, model, [Reading(pictures[name], WHOLE, tuple(lines[name])) for name in SAID])
    return library


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    with filled(tmp_path_factory.mktemp("written")) as library:
        yield library


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("written:river", "sign"),
        ("written:RIVERS", "sign"),
        ("written:stream", ""),
        ('written:"river street"', "sign"),
        ('written:"street river"', ""),
        ('written:"two nights"', "booking"),
        ("written:parking", "sign"),
        ("written:riv*", "sign"),
        ("written:8821*", "booking"),
        ("text:river", "sign"),
        ("text:stream", "stream"),
        ("Velmouth", "booking"),
        ("velm*", "booking"),
        ("otter142", "booking"),
        ("88213377", "booking"),
        ("password velmouth", "booking"),
        ("tiger Velmouth", "booking"),
        ("river Tarvik", "stream"),
        ("creme brulee", "menu"),
        ("東京", "menu"),
        ("天気", "menu"),
        ("京東", ""),
        ("seen:Velmouth", ""),
        ("tiger -Velmouth -written:dog", "blank"),
        # Writing makes no thing present or absent.
        ("river", "stream"),
        ("riv*", "stream"),
        ("hot dog", ""),
        ("dog on the grass", ""),
        ("-river", "blank booking menu sign"),
        ("Fluss", "stream"),
        ("-Fluss", "blank booking menu sign"),
        ("Fluss am Berg", "stream"),
        ("Fluss mit Tiger", "stream"),
        ("dog kaufland", "menu stream"),
        ("Hund schläft nicht", ""),
        ("written:Fluss", "menu"),
        ("noted:river", ""),
        ("noted:stream", "stream"),
        ("noted:str*", "stream"),
        # Nor does it date a photo, unless a date is typed bare and in figures, as the page has it.
        ("in May", ""),
        ("May 2008", ""),
        ("photos from 2008", ""),
        ("river not in June", "stream"),
        ("2008", "stream"),
        ("3 June 1999", "stream"),
    ],
)
def test_what_a_query_finds(written, query, found):
    assert sorted(names(written.search(query))) == found.split()


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sampled_from(["river", "street", "no", "parking", "dog", "hot", "the", "on"]), min_size=1, max_size=3)
)
def test_a_phrase_and_its_complement_agree_with_plain_strings(written, words):
    having = {name for name, said in SAID.items() if f" {' '.join(words)} " in f" {' '.join(said).lower()} "}
    term = Term(" ".join(words), "written")
    assert set(names(written.search(term))) == having
    assert set(names(written.search(f"-{term}"))) == {*SAID, "blank"} - having


@pytest.fixture(scope="module")
def unread(tmp_path_factory):
    with filled(tmp_path_factory.mktemp("unread")) as library:
        library.forget_writing()
        yield library


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "no ", "tiger OR "]),
            st.sampled_from(["river", "dog", "Fluss", "in May", "from June", "in 2008", "in June 1999"]),
        ).map("".join),
        min_size=1,
        max_size=2,
    ).map(" AND ".join)
)
def test_things_and_dates_find_the_same_with_and_without_writing(written, unread, query):
    found = written.search(query)
    assert names(found) == names(unread.search(query)) == names(written.search(str(found.query)))
    assert not any(hit.writing for hit in found)


def test_a_note_offers_the_writing(written):
    assert written.search("river").notes == ("'river' is written in 1 photo: search for written:river",)
    assert written.search("dog on the grass").notes[-1].endswith("search for written:dog written:grass")
    assert written.search("Fluss").notes[-1] == "'Fluss' is written in 1 photo: search for written:Fluss"
    assert written.search("in May").notes == ("'May' is written in 1 photo: search for written:May",)
    assert written.search("3 June 2008").notes[0].startswith("'June' is written")
    assert written.search("tiger").notes == written.search("Velmouth").notes == ()
    assert written.search("river", within=written.search("river")).notes == ()
    assert str(written.search("Velmuth").suggestion) == "velmouth"


def test_a_hit_has_the_lines_that_matched(written):
    [hit] = written.search('written:"two nights"', explain=True)
    assert [line.text for line in hit.writing] == SAID["booking"][1:3]
    assert (hit.box, hit.reasons[0].source) == ((0, 1 / 9, 1, 1), "writing")
    assert not any(hit.writing for hit in written.search("tiger OR river"))


def test_show_sql_and_exports_have_it_but_sidecars_do_not(written, tmp_path):
    results = written.search("Velmouth")
    assert [line.text for line in written.show(results[0]).writing] == SAID["booking"]
    rows = written.sql("SELECT text FROM writing WHERE path = ? ORDER BY line", results[0].path)
    assert [row["text"] for row in rows] == SAID["booking"]
    results.export(tmp_path / "hits.csv", metadata=True)
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["writing"].splitlines() == SAID["booking"]
    sidecars = "".join(Path(path).read_text().lower() for path in written.write_xmp(threshold=0.5).created)
    assert "tiger" in sidecars
    assert not any(word in sidecars for word in ("velmouth", "otter", "street", "dog"))


@pytest.mark.parametrize("whole_folder", [False, True])
def test_forgetting_leaves_none_of_it(tmp_path, whole_folder):
    with filled(tmp_path) as library:
        assert library.forget(tmp_path / "photos") == 5 if whole_folder else library.forget_writing() == 4
        assert library.search("written:velmouth").total == 0
        assert library._store.read(lambda snapshot: snapshot.sql.rows("FROM writing")) == []
    files = [file for file in (tmp_path / "library").rglob("*") if file.is_file()]
    assert [file.name for file in files if b"velmouth" in file.read_bytes().lower()] == []
