import csv
import json
from datetime import datetime

import duckdb
import pytest

import fwt_search as fwt

NASTY = "=cmd|\"x\", 'y'\nz"


@pytest.fixture
def filled(library, photos):
    library.index(photos)
    library.add(NASTY, (photos / "a.png").read_bytes(), text="@sum", keywords=["-a", "b"], taken="2020-01-02")
    return library


def test_the_views(filled, photos):
    found = filled.sql("SELECT word, probability FROM annotations WHERE id = ? ORDER BY word", NASTY)
    assert {row["word"]: row["probability"] for row in found} == filled.show(NASTY).annotations != {}
    joined = "SELECT photos.id, taken FROM photos JOIN topics USING (photo) WHERE topic = 1 ORDER BY photo DESC LIMIT 2"
    assert filled.sql(joined) == [{"id": NASTY, "taken": datetime(2020, 1, 2)}, {"id": "fwt:3", "taken": None}]
    assert filled.sql("SELECT count(*) AS n FROM model.things, range(2)") == [{"n": 28}]
    assert len(filled.sql("FROM brightest;")) == 4
    assert list(filled.sql("SELECT 1 AS a, 2 AS a")[0].values()) == [1, 2]
    assert filled.sql("DESCRIBE topics")[0]["column_name"] == "photo"
    assert {"photos", "annotations", "topics"} <= {row["name"] for row in filled.sql("SHOW TABLES")}


def test_an_empty_library_has_the_views(library):
    assert [library.sql(f"FROM {view}") for view in ("photos", "annotations", "topics")] == [[], [], []]


def test_sql_changes_nothing_and_reads_no_file(filled, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    refused = [
        "DELETE FROM library.photos",
        "DROP VIEW photos",
        "CREATE TABLE t (a INT)",
        "SELECT 1; DELETE FROM library.photos",
        "SELECT 1; SELECT 2",
        f"ATTACH '{tmp_path}/new.db'",
        f"COPY photos TO '{tmp_path}/out.csv'",
        f"EXPORT DATABASE '{tmp_path}/out'",
        f"FROM '{secret}'",
        f"SELECT (FROM read_text('{secret}') SELECT content)",
        f"FROM read_blob('{filled.path}/catalog.duckdb')",
        f"DESCRIBE FROM glob('{tmp_path}/*')",
        "FROM query('FROM enable_logging()')",
        "FROM checkpoint()",
        "SET enable_external_access = true",
        "PRAGMA enable_profiling",
        "EXPLAIN ANALYZE DELETE FROM library.photos",
        "FROM before",
        "SELEC 1",
        "SELECT nothing",
        "SELECT ?",
        "",
    ]
    for query in refused:
        for call in (filled.sql, lambda query: filled.export(tmp_path / "out.parquet", query)):
            with pytest.raises(fwt.QueryError) as raised:
                call(query)
            assert "\n" not in str(raised.value)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def read_back(path):
    if path.suffix == ".parquet":
        with duckdb.connect() as connection:
            relation = connection.read_parquet(str(path))
            return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".parquet"])
def test_exports(filled, tmp_path, ending):
    out, guard = tmp_path / f"it's{ending}", "'" * (ending == ".csv")
    results = filled.search("tiger", sort="date")
    results.export(out)
    rows = read_back(out)
    assert [row["id"] for row in rows] == [guard + NASTY, "fwt:1", "fwt:2"]
    assert [float(row["score"]) for row in rows] == [row["score"] for row in results.rows()]
    filled.export(out)
    assert len(read_back(out)) == sum(len(filled.show(hit).annotations) for hit in filled.search())
    filled.export(out, "SELECT supplied_text, keywords, -1 AS n FROM photos WHERE id = ?", NASTY)
    expected = ["'@sum", "'-a;b", "-1"] if guard else ["@sum", ["-a", "b"], -1]
    assert list(read_back(out)[0].values()) == expected
    with pytest.raises(fwt.QueryError):
        filled.export(out, "SELECT error('late') FROM photos")
    assert len(read_back(out)) == 1
    filled.search("lion").export(out)
    assert read_back(out) == []


def test_an_export_cannot_replace_a_photo(filled, photos):
    with pytest.raises(fwt.InputError, match="must end in"):
        filled.export(photos / "a.png")
    with pytest.raises(fwt.InputError, match="cannot write"):
        filled.export(photos / "nowhere" / "a.parquet")


def test_the_commands(run, filled, photos, tmp_path):
    assert run("sql", "SELECT count(*) AS n, '=1' AS t FROM photos")[0] == "n,t\r\n4,'=1\r\n"
    assert json.loads(run("sql", "SELECT max(taken) AS t FROM photos", "--json")[0]) == {"t": "2020-01-02T00:00:00"}
    assert run("sql", "DROP VIEW photos", status=2)[1].count("\n") == 1
    output, errors = run("search", "tiger", "-river")
    assert (output, "Left out 1 photo" in errors) == (f"{photos / 'a.png'}\n", True)
    run("search", "tiger", "--out", tmp_path / "hits.csv")
    assert len(read_back(tmp_path / "hits.csv")) == 3
    run("index", "--model", "default")
    hit = json.loads(run("search", "river", "tiger", "--json", "--boxes")[0])
    assert (hit["id"], hit["box"]) == ("fwt:2", [2 / 18, 0, 2 / 18, 1])
