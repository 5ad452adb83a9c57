import math
import re
import runpy
import sys
import types
from pathlib import Path

import duckdb
import pytest
import strips
from hypothesis import given
from hypothesis import strategies as st
from whoosh import query
from whoosh.fields import ID, Schema
from whoosh.filedb.filestore import RamStorage
from whoosh.qparser import QueryParser

import fwt_search as fwt

REPOSITORY = Path(__file__).parents[2]
TAGGER = fwt.Tagger(strips.StripModel())
WORDS = ("tiger", "river", "hot dog")
word_sets = st.lists(st.dictionaries(st.sampled_from(WORDS), st.sampled_from([0.25, 0.5, 0.75, 1.0])), max_size=9)


def whoosh_index(photos, segment=4):
    index = RamStorage().create_index(Schema(name=ID(stored=True), shows=fwt.WordsField(TAGGER)))
    for start in range(0, len(photos), segment):
        writer = index.writer()
        for number, words in list(enumerate(photos))[start : start + segment]:
            writer.add_document(name=str(number), shows=words)
        writer.commit(merge=False)
    return index


def whoosh_search(index, asked, limit=None):
    with index.searcher() as searcher:
        return {int(hit["name"]): hit.score for hit in searcher.search(asked, limit=limit)}


def test_whoosh_scores_are_probabilities_and_its_own_exclusion_is_wrong():
    index = whoosh_index([{"river": 1}, {"tiger": 0.75, "river": 1}, {"tiger": 0.625, "hot dog": 0.5}])
    parse = QueryParser("shows", index.schema).parse
    assert whoosh_search(index, parse("Tigers")) == {1: 0.75, 2: 0.625}
    assert whoosh_search(index, parse('"hot dogs"')) == whoosh_search(index, parse("frankfurter")) == {2: 0.5}
    assert 1 in whoosh_search(index, parse("tiger ANDNOT river"))
    for text in ("tiger ANDNOT river", "tiger NOT rivers", "tiger NOT name:1"):
        assert whoosh_search(index, fwt.exact_exclusions(parse(text))) == {2: 0.625}


queries = st.recursive(
    st.sampled_from(WORDS).map(lambda word: query.Term("shows", word)),
    lambda part: (
        st.builds(query.Not, part)
        | st.builds(query.AndNot, part, part)
        | st.lists(part, min_size=2, max_size=3).map(query.And)
        | st.lists(part, min_size=2, max_size=3).map(query.Or)
    ),
    max_leaves=5,
)


def holds(asked, words):
    if isinstance(asked, query.Term):
        return words.get(asked.text, 0) >= 0.5
    parts = [holds(part, words) for part in asked.children()]
    if isinstance(asked, query.AndNot):
        return parts == [True, False]
    return not parts[0] if isinstance(asked, query.Not) else (all if isinstance(asked, query.And) else any)(parts)


@given(word_sets, queries)
def test_whoosh_exclusions_are_set_algebra(photos, asked):
    index = whoosh_index(photos)
    with index.writer() as writer:
        writer.merge = False
        writer.delete_by_term("name", "1")
    expected = {number for number, words in enumerate(photos) if number != 1 and holds(asked, words)}
    assert whoosh_search(index, fwt.exact_exclusions(asked)).keys() == expected
    best = whoosh_search(index, fwt.exact_exclusions(asked), limit=2)
    assert (best.keys() <= expected, len(best)) == (True, min(2, len(expected)))


@pytest.fixture(scope="module")
def host():
    with duckdb.connect() as connection:
        yield connection, fwt.DuckDBWords(connection, TAGGER)


@given(word_sets, st.sets(st.sampled_from(WORDS)), st.sets(st.sampled_from(WORDS), max_size=2))
def test_duckdb_searches_are_set_algebra(host, photos, included, excluded):
    connection, words = host
    connection.execute("DELETE FROM fwt_photos")
    expected = {}
    for number, photo in enumerate(photos):
        words.put(number, photo)
        wanted, unwanted = ([photo.get(word, 0) for word in side] for side in (included, excluded))
        if all(p >= 0.5 for p in wanted) and all(p < 0.5 for p in unwanted):
            expected[number] = math.prod(wanted) * math.prod(1 - p for p in unwanted)
    found = connection.execute("FROM fwt_search(?, excluded := ?)", [list(included), list(excluded)]).fetchall()
    assert dict(found) == pytest.approx(expected)


def test_duckdb_tables_persist_and_refuse_what_would_be_wrong(tmp_path):
    with duckdb.connect(tmp_path / "host.db") as connection:
        words = fwt.DuckDBWords(connection, TAGGER, id_type="VARCHAR")
        words.put("it's", {"tiger": 1})
        words.put("it's", {"hot dog": 0.75})
        words.put("gone", {"hot dog": 1})
        words.remove("gone")
    with duckdb.connect(tmp_path / "host.db") as connection:
        fwt.DuckDBWords(connection, TAGGER)
        assert connection.sql("FROM fwt_annotations").fetchall() == [("it's", "hot dog", 0.75)]
        assert connection.sql("FROM fwt_search(['Hot-Dogs'])").fetchall() == [("it's", 0.75)]
        assert len(connection.sql("FROM fwt_model_things")) == len(strips.THINGS)
        with pytest.raises(duckdb.Error, match="no word 'rivr'"):
            connection.sql("FROM fwt_search([], excluded := ['rivr'])").fetchall()
        with pytest.raises(fwt.ModelError, match="another model"):
            fwt.DuckDBWords(connection, fwt.Tagger(strips.StripModel(scale=0.5)))
        with pytest.raises(fwt.InputError, match="prefix"):
            fwt.DuckDBWords(connection, TAGGER, prefix="a; DROP")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Photos, with the strip model as the default."""
    monkeypatch.setitem(sys.modules, "fwt_search.models.loading", types.SimpleNamespace(load_model=strips.load_model))
    for number in range(12):
        strips.paint(tmp_path / "photos" / f"{number:02}.png", tiger=number % 2, river=number % 3 == 0)
    return tmp_path / "photos"


@pytest.mark.parametrize(
    "command",
    [("sqlite_app", "tiger -river"), ("whoosh_host", "tiger ANDNOT river"), ("duckdb_host", "tiger", "river")],
)
def test_the_examples(folder, monkeypatch, capsys, command):
    monkeypatch.setattr(sys, "argv", ["", str(folder), *command[1:]])
    runpy.run_path(str(REPOSITORY / "examples" / f"{command[0]}.py"), run_name="__main__")
    assert sorted(capsys.readouterr().out.splitlines()) == [f"1.00 {number:02}.png" for number in (1, 5, 7, 11)]


@pytest.mark.parametrize("page", ["python.md", "embedding.md", "service.md"])
def test_the_examples_in_the_docs(folder, monkeypatch, capsys, page):
    monkeypatch.chdir(folder.parent)
    strips.paint("tiger.jpg", tiger=1)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs" / page).read_text("utf-8"), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # → (.*)", code) != []


def test_every_public_name_is_documented():
    page = (REPOSITORY / "docs" / "python.md").read_text("utf-8")
    verbs = [name for kind in (fwt.Library, fwt.Results) for name in vars(kind) if not name.startswith("_")]
    assert [name for name in (*fwt.__all__, *verbs) if not re.search(rf"[`.]{name}\b", page)] == []


@pytest.mark.parametrize("wrong", ["a'b", 1.6, None])
def test_an_id_of_the_wrong_type_changes_nothing_and_spares_the_transaction(wrong):
    with duckdb.connect() as connection:
        words = fwt.DuckDBWords(connection, TAGGER)
        connection.begin()
        words.put(2, {"tiger": 0.75})
        for call in (lambda: words.put(wrong, {"river": 0.5}), lambda: words.remove(wrong)):
            with pytest.raises(fwt.InputError, match="id_type BIGINT"):
                call()
        connection.commit()
        assert connection.sql("FROM fwt_annotations").fetchall() == [(2, "tiger", 0.75)]
