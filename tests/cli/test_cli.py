import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from strips import paint

import fwt_search
from fwt_search.cli.app import app

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a terminal, pipes and names of any bytes")


def test_the_main_job(run, photos):
    (photos / "bad.png").write_text("no picture")
    report = json.loads(run("index", photos, "--json")[0])
    assert [report[name] for name in ("added", "changed", "moved", "removed", "skipped")] == [3, 0, 0, 0, 1]
    assert run("search", "tiger", "-river") == (f"{photos / 'a.png'}\n", "1 photo for tiger AND -river\n")
    output, _ = run("search", "-tiger", "walruses", "--json", "--explain")
    [hit] = map(json.loads, output.splitlines())
    assert (hit["path"], hit["reasons"][1]["pixels"]) == (str(photos / "trip" / "c.png"), pytest.approx(0.9, abs=0.01))
    assert run("search", "tigre") == ("", "0 photos for tigre\nDid you mean: tiger\n")
    shown = json.loads(run("show", photos / "a.png", "--json")[0])
    assert (shown["width"], shown["taken"], list(shown["annotations"])) == (18, None, ["animal", "tiger"])
    status = json.loads(run("status", "--json")[0])
    assert (status["photos"], [list(file) for file in status["skipped"]]) == (3, [["path", "reason"]])
    assert run("forget", photos)[0] == "Forgot 3 photos.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "tiger", "(lion"], "never closed"),
        (["search", "tiger", "--limt", "5"], "no option --limt"),
        (["refine", "--minuts", "5"], "no option --minuts: see `fwt-search refine --help`"),
        (["search", "tiger", "--sort", "size"], "--sort"),
        (["search"], "QUERY"),
        (["--library", "elsewhere", "status"], "the command comes first: fwt-search COMMAND --library"),
        (["teach", "big", "cat", "fwt:1"], 'in quotes, as in "big cat"'),
        (["index", "--text", "nothing.csv"], "nothing.csv"),
        (["forget", "nothing"], "not a root"),
        (["forget", "--library", ""], "--library is empty"),
    ],
)
def test_a_mistake_is_one_line(run, library, photos, arguments, cause):
    library.index(photos)
    output, errors = run(*arguments, status=2)
    assert (output, errors.count("\n"), cause in errors) == ("", 1, True)


def test_newest_is_the_order_by_date(run, library, photos):
    for name, day in (("a", "2019-01-02"), ("b", "2021-01-02")):
        (photos / f"{name}.png").rename(photos / f"{day}.png")
    library.index(photos)
    orders = [run("search", "tiger", "--sort", sort)[0].splitlines() for sort in ("newest", "date", "oldest")]
    assert orders[0] == orders[1] == orders[2][::-1] == [str(photos / f"{year}-01-02.png") for year in (2021, 2019)]


def test_short_options_are_not_silently_excluded(run, photos):
    run("index", photos)
    assert run("search", "tiger", "-h") == run("search", "--help")
    assert "-n excludes the word 'n'" in run("search", "tiger", "-n", "5")[1]


def test_forgetting_the_old_place_of_a_folder_tells_that_it_lost_nothing(run, library, photos, tmp_path):
    library.index(photos)
    (photos / "a.png").unlink()
    library.index()
    library.index(photos.rename(tmp_path / "moved"))
    assert run("forget", photos)[0] == "Forgot 1 photo, of which 1 had been deleted already.\n"


@pytest.mark.parametrize("arguments", [["search", "tiger"], ["index"], ["index", "nothing"]])
def test_only_indexing_a_folder_creates_a_library(run, tmp_path, arguments):
    run(*arguments, status=2)
    assert not (tmp_path / "library").exists()


@linux
def test_names_are_exact_in_a_pipe_and_harmless_on_a_terminal(run, start, library, tmp_path):
    import pty

    path = paint(tmp_path / "photos" / os.fsdecode(b"\x1b[2J\n\xff.png"), tiger=1)
    Path(path).with_suffix(".txt").write_text("\x1b[2J\x9b2J")
    library.index(tmp_path / "photos")
    assert run("search", "tiger", "--null")[0] == f"{path}\0"
    assert json.loads(run("search", "tiger", "--json")[0])["path"] == path
    for arguments in (["search", "tiger"], ["search", "tiger", "--paths"], ["show", path]):
        ours, theirs = pty.openpty()
        process = start(*arguments, stdout=theirs, stderr=theirs)
        os.close(theirs)
        screen = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                screen += chunk
        assert process.wait() == 0
        assert rb"\x1b[2J\n\xff.png" in screen
        assert b"\x1b[2J" not in screen


@linux
def test_a_reader_may_leave_early(start, library, photos):
    library.index(photos)
    process = start("search", "tiger")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, b"2 photos for tiger\n")


@linux
def test_a_pipe_gets_no_path_that_reads_as_two(run, library, photos):
    odd = [paint(photos / f"b.png{end}x.png", tiger=1) for end in "\n\r"]
    library.index(photos)
    output, errors = run("search", "tiger")
    assert output == f"{photos / 'a.png'}\n{photos / 'b.png'}\n"
    assert "Left out 2 photos with a line break" in errors
    assert set(map(str, odd)) < set(run("search", "tiger", "--null")[0].split("\0"))


@linux
def test_standard_error_may_be_closed_too(start, run, photos):
    for arguments, status in ((["index", photos], 0), (["search", "(tiger"], 2)):
        process = start(*arguments)
        process.stderr.close()
        assert process.wait() == status
    assert run("search", "tiger", "-river", preexec_fn=lambda: os.close(2)) == (f"{photos / 'a.png'}\n", "")
    assert run("status", preexec_fn=lambda: os.close(1)) == ("", "")


def test_a_lone_h_is_help_and_a_word_with_an_h_is_not(run, photos):
    run("index", photos)
    assert run("search", "-h")[0].startswith("Usage: fwt-search search")
    assert run("search", "tiger", "-hat")[1] == "2 photos for tiger AND -hat\n"


def test_a_root_that_has_moved_says_how_to_drop_it(run, library, photos, tmp_path):
    (photos / "bad.png").write_text("no picture")
    run("index", photos)
    new = photos.rename(tmp_path / "new")
    assert "Its photos stay, offline" in run("index")[1]
    run("index", new)
    warning, _, command = run("index")[1].partition(". To drop it: fwt-search ")
    assert warning.endswith("no photo there any more")
    assert [file.path for file in library.status().skipped] == [str(new / "bad.png")]
    run(*shlex.split(command))
    assert run("index") == (f"Nothing has changed. The library {library.path} has 3 photos.\n", "")


def loaded_by(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); {code}"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_importing_and_searching_load_little(library, photos):
    library.index(photos)
    assert not loaded_by("import fwt_search") & {"numpy", "duckdb", "whoosh", "click"}
    arguments = ["", "search", "tiger", "-river", "--library", str(library.path)]
    loaded = loaded_by(f"sys.argv = {arguments}; from fwt_search.cli import main; main()")
    assert not loaded & {"PIL", "onnxruntime", "rich", "scipy", "joblib", "fwt_search.models.loading"}


def test_loading_a_model_as_a_rescan_does_loads_no_runtime():
    assert "onnxruntime" not in loaded_by("import fwt_search; fwt_search.load_model().identity")


def test_every_exported_name_resolves():
    assert [getattr(fwt_search, name).__name__ for name in fwt_search.__all__] == fwt_search.__all__


def test_every_command_and_option_has_help_and_docs():
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    for name, command in app.commands.items():
        assert command.help
        assert f"fwt-search {name}" in manual
        assert {"--library", "--json"} <= {option for parameter in command.params for option in parameter.opts}
        for parameter in command.params:
            assert parameter.help
            if not getattr(parameter, "hidden", False):
                assert [option for option in parameter.opts if option.startswith("--") and option not in manual] == []


def test_show_and_teach_reach_an_integer_id(library, photos, run):
    for id_ in (7, 8, "8"):
        library.add(id_, (photos / "a.png").read_bytes())
    assert [json.loads(run("show", name, "--json")[0])["id"] for name in ("7", "8")] == [7, "8"]
    library.add(9, (photos / "b.png").read_bytes())
    run("index", "--model", "default")
    run("teach", "river", "--not", "9")
    assert [word.counter_examples for word in library.taught()] == [(9,)]


def test_no_other_picture_is_shown_for_a_photo(library, photos, run, tmp_path):
    run("index", photos)
    (photos / "b.png").replace(photos / "a.png")
    for photo, cause in ((photos / "a.png", "the photo has changed"), (photos / "b.png", "the file is not there")):
        with pytest.raises(fwt_search.UnreadablePhotoError) as refusal:
            library.thumbnail(photo)
        assert str(refusal.value).startswith(f"{photo}: {cause}")
        assert run("show", photo, "--overlay", tmp_path / "x.png", status=2)[1] == f"fwt-search: {refusal.value}\n"


@linux
def test_the_name_of_a_link_chooses_the_format(library, photos, tmp_path):
    library.index(photos)
    (tmp_path / "hits.csv").symlink_to("latest")
    library.search("tiger").export(tmp_path / "hits.csv")
    assert (tmp_path / "latest").read_text().startswith("id,path,score,taken")


def test_what_takes_several_items_takes_lists_too(library, photos):
    library.index([photos])
    library.add_many((number, (photos / "a.png").read_bytes()) for number in (97, 98, 99))
    with pytest.raises(fwt_search.ArgumentTypeError, match="not bytes"):
        library.remove(b"a")
    library.remove([97], 98)
    assert (library.forget([photos]), [hit.id for hit in library.search()]) == (3, [99])


@pytest.mark.parametrize("options", ["--json --paths", "--null --explain", "--out a.csv --html a.html"])
def test_a_search_has_one_output(run, options):
    assert "ask for different outputs" in run("search", "tiger", *options.split(), status=2)[1]


def test_a_shell_completes_commands_options_and_paths(run):
    def completions(line):
        asked = {"COMP_WORDS": f"fwt-search {line}", "COMP_CWORD": str(len(line.split()))}
        return run(env=asked | {"_FWT_SEARCH_COMPLETE": "bash_complete"})[0].split()

    assert completions("sta") == ["plain,status"]
    assert completions("search tiger --uni") == ["plain,--unique"]
    assert completions("index Pic") == ["file,Pic"]
