"""Python and the command line give the same JSON."""

import dataclasses
import json
import shutil
from datetime import date
from decimal import Decimal

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from strips import paint

from fwt_search import to_builtins, to_json


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_every_report_is_what_its_command_prints(run, library, photos):
    dated = paint(photos / "IMG_20190714.png", tiger=1)
    shutil.copy(photos / "a.png", photos / "copy.png")
    (photos / "bad.png").write_text("no picture")
    run("index", photos)
    library.index()
    asked = {
        ("index",): [library.index()],
        ("status",): [library.status()],
        ("show", dated): [library.show(dated)],
        ("search", "tiger"): library.search("tiger").hits,
        ("search", "tiger", "--summary", "--limit", "2"): [library.search("tiger", limit=2)],
        ("words",): library.words(),
        ("topics",): library.topics(),
        ("duplicates",): library.duplicates(),
        ("write-xmp", "--dry-run"): [library.write_xmp(dry_run=True)],
    }
    for arguments, values in asked.items():
        assert lines(run(*arguments, "--json")[0]) == json.loads(to_json(values)) != [], arguments
    hit = to_builtins(library.search("tiger"))["hits"][0]
    assert hit.items() >= {"path": dated, "score": 1, "taken": "2019-07-14", "offline": False}.items()
    assert list(to_builtins(library.words())[0]) == ["word", "photos"]
    assert [len(group["photos"]) for group in to_builtins(library.duplicates())] == [2]
    assert json.loads(json.dumps(dataclasses.asdict(library.status())))["roots"][0]["photos"] == 5


def test_a_search_without_hits_still_says_how_it_was_read(run, photos):
    run("index", photos)
    [summary] = lines(run("search", "tigre", "-river", "--summary")[0])
    assert summary == {
        "total": 0,
        "offset": 0,
        "query": "tigre AND -river",
        "notes": [],
        "suggestion": "tiger AND -river",
        "facets": None,
        "videos": 0,
        "hits": [],
    }


def test_what_has_no_command_is_json_too(library, photos):
    library.index(photos)
    report = library.add_many([(7, (photos / "a.png").read_bytes(), None, None, "2023-06-21T14:30"), ("b", b"junk")])
    assert to_builtins(report) == {
        "added": 1,
        "rejected": [{"place": 1, "id": "b", "error": "not an image in a known format"}],
    }
    results = library.search("tiger date:2023", facets=True, explain=True)
    assert to_builtins(results)["facets"]["years"] == {"2023": 1}
    assert to_builtins(results[0])["reasons"][0]["term"] == "tiger"
    assert json.loads(to_json(results.rows()))[0]["taken"] == "2023-06-21T14:30:00"
    assert to_builtins(library.locate(7, "tiger"))["mask"] == [[True]]
    assert to_builtins(library.sql("SELECT taken::DATE AS day FROM photos WHERE id = '7'")) == [{"day": "2023-06-21"}]


_LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.floats(width=32).map(np.float32)),
    *(st.text(st.characters()), st.dates(date(1000, 1, 1)), st.integers().map(Decimal)),
)


@given(st.recursive(_LEAVES, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(st.integers(), x), max_leaves=8))
def test_any_value_is_strict_json(value):
    def refuse(constant):
        raise AssertionError(constant)

    assert json.loads(to_json(value).encode("ascii"), parse_constant=refuse) == to_builtins(value)
