"""A search within ids is the same search, less every other photo."""

import random
from collections import Counter

import numpy as np
import pytest
from strips import paint, paint_many

from fwt_index.storage import id_sets
from fwt_search import ArgumentTypeError

# Among them are numbers with one hash, and strings that read like other ids.
IDS = [7, "7", -1, -2, 2**61 - 1, 0, 2**70, "é\0\udcff", "fwt:01", "s7"]


def test_any_set_of_ids_gives_the_hits_and_facets_of_those_photos(library, tmp_path, monkeypatch):
    monkeypatch.setattr(id_sets, "_BLOCK", 4)
    chance = random.Random(0)
    library.index(paint_many(tmp_path / "photos", 6))

    def row(id_):
        image = paint(tmp_path / f"{chance.random()}.png", tiger=chance.random(), walrus=chance.random())
        return id_, image, chance.choice(["a field", "a river"]), None, f"{chance.choice([2020, 2021])}-01-02"

    library.add_many(map(row, IDS))
    for _ in range(3):
        library.add_many([row(chance.choice(IDS))])
        everyone = [hit.id for hit in library.search()]
        for query in ("tiger", "walrus", "-walrus", "text:field OR tiger", None) * 3:
            ids = chance.sample([*everyone, "nobody", "fwt:99"], chance.randrange(len(everyone)))
            expected = [hit for hit in library.search(query) if hit.id in ids]
            results = library.search(query, within=iter(ids), facets=True, offset=1)
            assert (results.hits, results.total) == (expected[1:], len(expected))
            assert results.facets.years == Counter(hit.taken.year for hit in expected if hit.taken)
            assert results.facets.words.get("tiger", 0) == library.search("tiger", within=expected).total


def test_nothing_tells_of_the_other_photos(library, photos):
    library.add_many([(1, photos / "a.png", "Zorblax"), (2, photos / "a.png"), (3, photos / "b.png")])
    assert library.search(within=[]) == []
    assert [hit.id for hit in library.search(within=np.array([2]), unique=True)] == [2]
    assert [str(library.search("zorblex", within=id_).suggestion) for id_ in (1, 2)] == ["zorblax", "None"]
    for bad in ([True], [1.0], [None], [photos / "a.png"], [[1]]):
        with pytest.raises(ArgumentTypeError):
            library.search(within=bad)
