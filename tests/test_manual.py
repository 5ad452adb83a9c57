"""The manual's commands, run as they are printed, with the real model."""

import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from fwt_search import Library
from fwt_search.base.cache import CACHE_VARIABLE, cache_folder
from fwt_search.cli.app import app

REPOSITORY = Path(__file__).parents[1]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
SUBJECTS = {"chelsea.png": "cat", "coffee.png": "cup", "rocket.jpg": "rocket"}
# These run for ever, download another model or need a cluster, so they are only parsed.
NOT_RUN = re.compile(r"^serve|^convert|siglip256|--cluster|--watch")


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind in language]


def commands(page):
    """The arguments of each command, up to a pipe. A quoted argument may go on in the next line."""
    lines = re.findall(r'^fwt-search ((?:"[^"]*"|[^|\n"])*)', "".join(blocks(page, ("sh", ""))), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture(scope="module")
def home(sample_photos, tmp_path_factory):
    """A user's home, with an indexed Pictures folder and every file that the examples name."""
    folder = tmp_path_factory.mktemp("home")
    (pictures := folder / "Pictures").mkdir()
    (pictures / "neighbours").mkdir()
    names = [f"dog{n}.jpg" for n in range(1, 6)] + ["tiger.jpg", "holiday.jpg", "neighbours/a.jpg", "neighbours/b.jpg"]
    rows = []
    for number, name in enumerate(names):
        source, word = list(SUBJECTS.items())[number % len(SUBJECTS)]
        Image.open(sample_photos / source).crop((number * 4, 0, 400, 290)).save(pictures / name)
        rows.append(f"{name},{word}")
    for name in ("train", "test", "labels"):
        (pictures / f"{name}.csv").write_text("\n".join(["file,keywords", *rows]))
    (pictures / "more.csv").write_text("\n".join(["file,keywords", *rows]).replace("cat", "whisker"))
    with Library(folder / "library") as library:
        library.index(pictures)
    return folder


@pytest.fixture
def at_home(home, tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(cache_folder()))
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.setenv("FWT_SEARCH_LIBRARY", str(shutil.copytree(home / "library", tmp_path / "library")))
    monkeypatch.chdir(home / "Pictures")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, at_home):
    for arguments in commands(page):
        if NOT_RUN.search(" ".join(arguments)):
            assert app.commands[arguments[0]].make_context(arguments[0], arguments[1:]).params
        else:
            expanded = [path for x in arguments for path in sorted(glob.glob(x)) or [os.path.expanduser(x)]]
            assert not app(expanded, standalone_mode=False), arguments


def test_the_python_in_the_readme_finds_the_cats(at_home, capsys):
    (code,) = blocks(PAGES[0], ("python",))
    exec(code, {})
    found = {Path(line.split()[0]).name for line in capsys.readouterr().out.splitlines()}
    assert found == {"dog1.jpg", "dog4.jpg", "holiday.jpg"}


def test_the_demo_finds_the_cat():
    output = subprocess.check_output([sys.executable, REPOSITORY / "scripts" / "demo.py", "animal"], text=True)
    assert output.split()[-2:] == ["animal", "chelsea.png"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
