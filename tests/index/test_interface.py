"""What the import rules cannot see."""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import fwt_search


@pytest.mark.parametrize("package", ["query", "storage", "text"])
def test_each_offered_name_loads_and_no_module_hides_it(package):
    module = import_module(f"fwt_index.{package}")
    assert module.__all__
    assert [name for name in module.__all__ if isinstance(getattr(module, name), ModuleType)] == []


def test_fwt_search_sends_no_sql_to_the_catalog():
    private = re.compile(r"snapshot\.(sql|column|photos\.where)\b|store\.catalog\b")
    sources = Path(fwt_search.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text("utf-8"))] == []
