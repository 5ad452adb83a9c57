"""Advice can be pasted: it keeps to the library that was named. Missing files are noticed without an `index`."""

import json
import os
import pickle
import re
import shlex

from strips import paint


def test_advice_repeats_the_library(run, photos, tmp_path):
    named = tmp_path / "my library"
    errors = run("search", "tiger", "--library", named, status=2)[1]
    advised = re.search("`fwt-search (.*)`", errors)[1].replace("FOLDER", shlex.quote(str(photos)))
    (photos / "bad.png").write_text("no picture")
    output, errors = run(*shlex.split(advised))
    assert output == f"3 added, 1 skipped. The library {named} has 3 photos.\n"
    assert "bad.png" in run(*shlex.split(re.search("`fwt-search (.*)`", errors)[1]))[0]
    photos.rename(tmp_path / "elsewhere")
    assert f"`fwt-search index --library '{named}'`" in run("status", "--library", named)[0]
    command = run("index", "--library", named)[1].partition("To drop it: fwt-search ")[2]
    assert run(*shlex.split(command))[0] == "Forgot 3 photos.\n"
    assert not (tmp_path / "library").exists()


def test_a_disk_that_has_moved_is_noticed_and_so_is_its_return(run, library, photos, tmp_path):
    library.index(photos)
    photos.rename(tmp_path / "elsewhere")
    status = json.loads(run("status", "--json")[0])
    assert (status["missing"], status["roots"][0]["offline"]) == (3, True)
    output, errors = run("search", "tiger", "--json")
    assert [json.loads(line)["offline"] for line in output.splitlines()] == [True, True]
    assert f"files are missing, such as {photos / 'a.png'}" in errors
    library.index()
    (tmp_path / "elsewhere").rename(photos)
    assert not any(x.offline for x in (*library.search(), *library.status().roots))


def test_single_files_count_under_each_root_that_holds_them(library, photos):
    paint(photos / os.fsdecode(b"\xff" if os.name == "posix" else b"x") / "é.png")
    library.index(photos / "trip")
    library.index(photos)
    library.add(7, (photos / "a.png").read_bytes())
    assert library.status().missing == 0
    for name in ("a.png", "trip/c.png"):
        (photos / name).unlink()
    status = library.status()
    assert (status.missing, [(x.missing, x.offline) for x in status.roots]) == (2, [(2, False), (1, True)])
    hits = pickle.loads(pickle.dumps(library.search()))
    paint(photos / "a.png")
    assert {hit.path for hit in hits if hit.offline} == {str(photos / "a.png"), str(photos / "trip" / "c.png")}
