from functools import reduce

import pytest
from PIL import Image

from fwt_search import Filter, InputError, Library, QueryError, Term, UnknownPhotoError

TIGER = Term("tiger")
ABSURD = {
    "long": {"query": "tiger " * 1_000_000},
    "nested": {"query": "(" * 900 + "tiger" + ")" * 900},
    "deep tree": {"query": reduce(lambda query, _: ~query, range(5_000), TIGER)},
    "doubling tree": {"query": reduce(lambda query, _: ~query & ~query, range(40), TIGER)},
    "many terms": {"exclude": [f"word{number}" for number in range(10_000)]},
    "long term": {"include": "tiger " * 100_000},
    "long filter": {"query": Filter("keyword", "a|" * 2_000)},
}


@pytest.mark.parametrize("name", ABSURD)
def test_it_is_refused_before_any_scan(library, model, photos, name):
    library.index(photos)
    with pytest.raises(QueryError, match=r"can (have|nest)") as caught:
        library.search(**ABSURD[name])
    assert (model.scanned, len(str(caught.value)) < 200) == ([], True)


def test_the_largest_strings_that_are_allowed_work(library, photos):
    library.index(photos)
    assert library.search("-" * 1_990 + "tiger").total == 2
    assert library.search("-(lion OR " * 10 + "tiger" + ")" * 10).total == 2


@pytest.mark.parametrize("name", ["/a\0b", "~a\0", "/\ud800", "~\ud800"], ids=ascii)
def test_a_name_that_no_file_can_have(library, photos, tmp_path, name):
    library.index(photos)
    with pytest.raises(QueryError, match="no folder can have this name"):
        library.search(f"folder:{name}")
    with pytest.raises(InputError, match="cannot be a path"):
        library.index(name)
    with Library(tmp_path / "real") as real, pytest.raises(UnknownPhotoError):
        real.add(1, Image.new("RGB", (8, 8)))
        real.search(f"like:{name}")
