import re
import tomllib
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
PLACES = (
    "*.md",
    "docs/**/*.md",
    "examples/*.py",
    "scripts/**/*.py",
    "fwt_search/**/*.py",
    "index/**/*.py",
    "exporters/**/*.py",
)
BY_NAME = re.compile(
    r"""(?:pipx? install|pipx run|uv add|uv tool install|uvx)(?:\s+-\S+)*\s+['"]?fwt[-_]search|fwt-search\["""
)


def test_nothing_says_to_install_us_by_name():
    """That name is not ours on PyPI."""
    files = [file for pattern in PLACES for file in REPOSITORY.glob(pattern)]
    assert len(files) > 100
    assert [file for file in files if BY_NAME.search(file.read_text("utf-8"))] == []


def test_the_opencv_that_has_a_wheel_for_macos_14_will_do():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    assert "opencv-python-headless>=5.0" in project["dependencies"]
