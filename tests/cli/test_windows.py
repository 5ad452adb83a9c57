"""What the commands do for Windows, tried on any system."""

import errno
import io
import sys

import click
import pytest

from fwt_search.cli import options, terminal
from fwt_search.cli.app import app


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "WINDOWS", True)
    monkeypatch.chdir(tmp_path)
    for name in ("tiger.jpg", "Trip [2019]/b.jpg", "Trip [2019]/a.jpg", "Trip [2019]/c.png", "Trip 2/d.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return lambda name, *arguments: app.commands[name].make_context(name, list(arguments)).params


def test_wildcards_in_paths_are_expanded(parse):
    found = parse("teach", "tig*", "Trip [2019]/*.jpg", "--not", "tige?.jpg", "none*")
    assert found["word"] == "tig*"
    photos = [photo.replace("\\", "/") for photo in found["photos"]]
    assert photos == ["Trip [2019]/a.jpg", "Trip [2019]/b.jpg", "--not", "tiger.jpg", "none*"]
    assert parse("index", "Trip*")["folders"] == ("Trip 2", "Trip [2019]")
    assert parse("show", "tig*")["photo"] == "tiger.jpg"
    with pytest.raises(click.BadParameter, match="matches 3 files"):
        parse("show", "*/*.jpg")


def test_queries_and_patterns_are_not_expanded(parse):
    assert parse("search", "tig*")["query"] == ("tig*",)
    assert parse("index", "--exclude", "*.jpg")["exclude"] == ("*.jpg",)


def test_elsewhere_the_shell_has_had_its_say(parse, monkeypatch):
    monkeypatch.setattr(options, "WINDOWS", False)
    assert parse("forget", "Trip*")["roots"] == ("Trip*",)


@pytest.mark.parametrize(
    ("windows", "code", "is_fault"),
    [(True, errno.EINVAL, False), (True, errno.ENOSPC, True), (False, errno.EINVAL, True)],
)
def test_a_closed_pipe_is_no_fault(windows, code, is_fault, tmp_path, monkeypatch):
    class Closed(io.FileIO):
        def write(self, data):
            raise OSError(code, "cannot write")

    monkeypatch.setattr(terminal, "WINDOWS", windows)
    with Closed(tmp_path / "pipe", "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        if is_fault:
            with pytest.raises(OSError, match="cannot write"):
                terminal.write_lines(["a"])
        else:
            terminal.write_lines(["a"])
