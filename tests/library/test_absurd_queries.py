from functools import reduce

import pytest

from fwt_search import Filter, QueryError, Term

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
    assert library.search("-(lion OR " * 20 + "tiger" + ")" * 20).total == 2
