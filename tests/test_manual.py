"""The manual's commands, run as they are printed with the real model, and what it says that they print."""

import glob
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from clips import panned, write_clip
from PIL import ExifTags, Image

from fwt_search import FwtSearchError, Library
from fwt_search.base.cache import CACHE_VARIABLE, cache_folder
from fwt_search.cli.app import app
from fwt_search.library.library import read_query

REPOSITORY = Path(__file__).parents[1]
DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]
# These run for ever, download another model or need a cluster, so they are only parsed.
NOT_RUN = re.compile(r"^serve|^convert|siglip256|--cluster|--watch")
PROBABILITY = re.compile(r"\b[01]\.\d+\b|\b\d+(?:\.\d)?%")
TOLERANCE = 0.1
"""Int8 arithmetic rounds differently from one CPU to the next."""

FLORIDA, PARIS = (("N", 28.39), ("W", 80.61)), (("N", 48.86), ("E", 2.35))
PHOTOS = {  # Name: scikit-image's photo, how many pixels to cut from its left, its label, its date and its position.
    "trip/astronaut.jpg": ("astronaut.png", 0, "person", "2023:07:14 10:30:00", FLORIDA),
    "trip/rocket.jpg": ("rocket.jpg", 0, "rocket", "2023:07:15 18:05:00", FLORIDA),
    "trip/tripod.jpg": ("camera.png", 0, "person", "2023:12:25 11:00:00", None),
    "bike.jpg": ("motorcycle_left.png", 0, "motorcycle", None, None),
    "bricks.jpg": ("brick.png", 0, "wall", None, None),
    "cafe.jpg": ("coffee.png", 0, "cup", "2024:03:02 09:15:00", PARIS),
    "cat1.jpg": ("chelsea.png", 0, "cat", None, None),
    "cat2.jpg": ("chelsea.png", 90, "cat", None, None),
    "scan.png": ("page.png", 0, "page", None, None),
}
KEYWORDS = {"bricks.jpg": "Masonry"}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, text) for kind, text in found if kind in languages]


def examples(page):
    """Each command with the lines that follow it in a `console` block, or with None in an `sh` block."""
    for kind, text in blocks(page, "console", "sh"):
        if kind == "console":
            yield from ((x[0], x[1:]) for x in map(str.splitlines, re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]))
        else:
            yield from ((x, None) for x in re.findall(r'^fwt-search (?:"[^"]*"|[^|\n"])*', text, re.MULTILINE))


def table(page, heading):
    """The code in each cell of the table whose first column has this heading."""
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", (DOCS / page).read_text("utf-8"), re.MULTILINE)[1]
    cells = [re.split(r"(?<!\\)\|", row)[1:-1] for row in rows.splitlines()]
    return [[re.findall(r"`(.*?)`", cell.replace(r"\|", "|")) for cell in row] for row in cells]


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


class Errors(io.TextIOBase):
    """Standard error, on the same screen. It is no terminal, so each progress bar is a line that ends in dots."""

    def __init__(self, screen):
        self.write = screen.write


def printed_by(arguments):
    screen = Terminal(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(screen), redirect_stderr(Errors(screen)):
        try:
            assert not app(arguments, standalone_mode=False), arguments
        except FwtSearchError as error:
            pytest.fail(f"{arguments}: {error}", pytrace=False)
    lines = screen.buffer.getvalue().decode().replace(str(Path.home()), "/home/ann").splitlines()
    return [line.rstrip() for line in lines if not line.endswith("...")]


def agrees(shown, printed):
    """In the manual, … stands for any text within a line, or for any lines if it has a line to itself."""
    pattern, probabilities = "", []
    for line in shown:
        probabilities += PROBABILITY.findall(line)
        between = (".*".join(map(re.escape, part.split("…"))) for part in PROBABILITY.split(line))
        pattern += r"(?:.*\n)*?" if line.strip() == "…" else r"([\d.]+%?)".join(between) + r"\n"
    match = re.fullmatch(pattern, "".join(f"{line}\n" for line in printed))

    def value(text):
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)

    return bool(match) and all(
        abs(value(a) - value(b)) <= TOLERANCE for a, b in zip(probabilities, match.groups(), strict=True)
    )


@pytest.fixture(scope="module")
def first_home(sample_photos, tmp_path_factory):
    """A user's home, with an indexed Pictures folder and every file that the examples name. It is kept aside."""
    home = tmp_path_factory.mktemp("manual").resolve() / "home"
    (pictures := home / "Pictures").joinpath("trip").mkdir(parents=True)
    for name, (source, cut, _, taken, position) in PHOTOS.items():
        image, exif = Image.open(sample_photos / source).convert("RGB"), Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        if name in KEYWORDS:
            exif[ExifTags.Base.XPKeywords] = KEYWORDS[name].encode("utf-16-le")
        for tag, (side, degrees) in zip((1, 3), position or (), strict=False):
            exif.get_ifd(ExifTags.IFD.GPSInfo).update({tag: side, tag + 1: (degrees, 0.0, 0.0)})
        image.crop((cut, 0, *image.size)).save(pictures / name, exif=exif, quality=95)
    scenes = (Image.open(sample_photos / name).convert("RGB") for name in ("grass.png", "coins.png"))
    write_clip(pictures / "clip.mp4", [frame for scene in scenes for frame in panned(scene, 3, zoom=0.98)])
    rows = "\n".join(["file,keywords", *(f"Pictures/{name},{photo[2]}" for name, photo in PHOTOS.items())])
    for name in ("train", "test", "labels"):
        (home / f"{name}.csv").write_text(rows)
    (home / "more.csv").write_text(rows.replace(",cat", ",whisker"))
    with Library(home / "library") as library:
        library.index(pictures)
    return home.rename(home.with_name("first"))


@pytest.fixture
def at_home(first_home, monkeypatch):
    home = shutil.copytree(first_home, first_home.with_name("home"))
    monkeypatch.setenv(CACHE_VARIABLE, str(cache_folder()))
    settings = {"HOME": home, "USERPROFILE": home, "FWT_SEARCH_LIBRARY": home / "library", "NO_COLOR": 1}
    for variable, value in settings.items():
        monkeypatch.setenv(variable, str(value))
    monkeypatch.chdir(home)
    yield
    monkeypatch.undo()
    shutil.rmtree(home)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_print_what_it_shows(page, at_home, capsys):
    if page.name == "first-hour.md":
        shutil.rmtree("library")
    wrong = []
    for command, shown in examples(page):
        program, *arguments = shlex.split(command, comments=True)
        if program == "cat":  # It shows a file that the reader is to write.
            Path(*arguments).write_text("\n".join(shown), "utf-8")
        elif program != "fwt-search":
            subprocess.run(command, shell=True, check=True)
        elif NOT_RUN.search(" ".join(arguments)):
            assert app.commands[arguments[0]].make_context(arguments[0], arguments[1:]).params
        else:
            printed = printed_by([path for x in arguments for path in sorted(glob.glob(x)) or [os.path.expanduser(x)]])
            if shown is not None and not agrees(shown, printed):
                wrong += [f"$ {command}", *printed]
    if page.name == "training.md":  # Its Python reads the model that its commands have made.
        ((_, code),) = blocks(page, "python")
        exec(code, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"  # → (.*)", code)
    if wrong:
        pytest.fail("\n".join(["These print something else:", *wrong]), pytrace=False)


def test_other_output_does_not_agree():
    shown = ["0.90  a.jpg  cat: 90%", "…", "2 photos for …"]
    assert agrees(shown, ["0.93  a.jpg  cat: 93%", "0.51  b.jpg", "2 photos for cat"])
    assert not agrees(shown, ["0.60  a.jpg  cat: 90%", "2 photos for cat"])
    assert not agrees(shown, ["0.90  b.jpg  cat: 90%", "2 photos for cat"])
    assert not agrees(shown, ["0.90  a.jpg  cat: 90%", "2 photos for cat", "Note: more"])


def test_queries_are_read_as_the_tables_say(at_home):
    with Library("library") as library:
        readings = {typed: read for queries, (read,), _ in table("queries.md", "You type") for typed in queries}
        assert {typed: str(read_query(library, typed).query) for typed in readings} == readings
        dates = [typed for _, row in table("dates.md", "Kind") for typed in row]
        assert [typed for typed in dates if "date:" not in str(read_query(library, typed).query)] == []
        filters = [x for page in ("queries.md", "dates.md") for row, _ in table(page, "Filter") for x in row]
        holidays = re.findall(r"`([a-z-]+)`", (DOCS / "dates.md").read_text("utf-8").partition("## Holidays")[2])
        assert len(filters) > 40 and len(holidays) > 30
        for condition in [*filters, *(f"date:{name}" for name in holidays)]:
            assert library.search(condition).total + library.search(f"-{condition}").total == len(PHOTOS) + 1


def test_the_python_in_the_readme_finds_the_cats(at_home, capsys):
    ((_, code),) = blocks(PAGES[0], "python")
    exec(code, {})
    assert {Path(line.split()[0]).name for line in capsys.readouterr().out.splitlines()} == {"cat1.jpg", "cat2.jpg"}


def test_the_demo_finds_the_cat():
    output = subprocess.check_output([sys.executable, REPOSITORY / "scripts" / "demo.py", "animal"], text=True)
    assert output.split()[-2:] == ["animal", "chelsea.png"]


@pytest.mark.parametrize(
    "page", [*REPOSITORY.glob("*.md"), *DOCS.rglob("*.md"), *REPOSITORY.glob("scripts/*.md")], ids=lambda x: x.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}, target
