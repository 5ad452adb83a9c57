import json
import shutil

import numpy as np
import pytest
from PIL import Image
from strips import names, paint

from fwt_search import QueryError
from fwt_search.browsing import copies


def test_word_counts_are_the_totals_of_searches(library, photos, text_csv):
    assert library.words() == library.topics() == library.duplicates() == []
    paint(photos / "d.png", hot_dog=0.9)
    library.index(photos, text=text_csv({"photos/a.png": "A lion and Rajah"}))
    library.teach("Rajah", photos / "b.png")
    library.teach("river", not_photos=photos / "b.png")
    assert dict(library.words()) == {"animal": 2, "tiger": 2, "Rajah": 2, "river": 1, "lion": 1, "hot dog": 1}
    assert all(library.search(include=word).total == count for word, count in library.words())
    assert library.words("DO") == [("hot dog", 1)]
    assert len(library.words(limit=2)) == 2


def test_themes_are_groups_of_like_photos_under_their_surest_word(library, tmp_path):
    groups = {"hunt": {"tiger": 0.9, "lion": 0.6, "grass": 0.8}, "walk": {"hiking": 0.9, "river": 0.8}}
    for name, words in groups.items():
        for number in range(5):
            paint(tmp_path / "all" / f"{name}{number}.png", person=0.6, **words)
    paint(tmp_path / "all" / "a-less-typical.png", hiking=0.9, person=0.6)
    paint(tmp_path / "all" / "stray.png", tiger=0.52, hot_dog=0.9, glass=0.9, person=0.6)
    paint(tmp_path / "all" / "alone.png", glasses=0.9, person=0.6)
    library.index(tmp_path / "all")
    walks, hunts = library.topics()
    assert list(hunts.words)[:2] == ["tiger", "grass"] and next(iter(walks.words)) == "hiking"
    assert sorted(names(library.search(f"topic:{hunts.number}"))) == [f"hunt{number}" for number in range(5)]
    hits = library.search(f"topic:{walks.number}")
    assert (hits.total, tuple(hit.id for hit in hits)) == (walks.photos, walks.examples)
    assert names(hits)[-1] == "a-less-typical"

    library.teach("tiger", not_photos=tmp_path / "all" / "hunt0.png")
    assert library.search(f"topic:{hunts.number}").total == 4
    assert library.search("topic:999999").total == 0
    with pytest.raises(QueryError, match="number of a topic"):
        library.search("topic:1;")


def test_copies_are_grouped_and_other_photos_are_not(library, sample_photos, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    cat, cup = (Image.open(sample_photos / name) for name in ("chelsea.png", "coffee.png"))
    cat.reduce(3).save(folder / "a-small.jpg", quality=50)
    cat.save(folder / "b-full.png")
    shutil.copy(folder / "b-full.png", folder / "c-same.png")
    cat.convert("L").save(folder / "grey.png")
    cat.crop((40, 27, 451, 300)).save(folder / "cropped.png")
    for second in (1, 2):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2020:01:01 10:00:0{second}"
        cup.save(folder / f"burst-{second}.jpg", exif=exif, quality=80 + second)
    library.index(folder)
    for _ in range(2):
        [group] = library.duplicates()
        assert list(zip(names(group), (copy.exact for copy in group), strict=True)) == [
            ("b-full", True),
            ("c-same", True),
            ("a-small", False),
        ]
        (library.path / "vectors" / "sketches.bin").unlink()
        library.index()
    assert set(names(library.search())) - set(names(library.search(unique=True))) == {"c-same", "a-small"}
    assert names(library.search("text:small", unique=True)) == ["a-small"]


def test_cells_bring_near_hashes_together():
    random = np.random.default_rng(0)
    originals = random.normal(0, 11, (3_000, 124))
    hashes = np.vstack([originals, originals + random.normal(0, 1, originals.shape)]).round().astype(np.int8)
    cells = list(copies._cells(hashes))
    met = {row for cell in cells for row in np.intersect1d(cell, cell - 3_000)}
    assert len(met) >= 2_990
    assert sum(len(cell) ** 2 for cell in cells) < 6_000**2 / 5


def test_an_image_is_not_taken_for_a_list_of_ids(library, photos):
    library.add(1, (photos / "a.png").read_bytes())
    with pytest.raises(TypeError, match="not bytes"):
        library.teach("Tom", b"\x01")
    assert library.taught() == []


def test_the_commands(run, photos, tmp_path):
    a, b, c = (str(photos / name) for name in ("a.png", "b.png", "trip/c.png"))
    shutil.copy(c, photos / "copy.png")
    run("index", str(photos))
    output, errors = run("teach", "tiger", c, "--not", a, b, "--json")
    assert (json.loads(output)["counter_examples"], json.loads(output)["matches"]) == (2, 2)
    assert "the model has the word 'tiger'" in errors
    assert "the word comes first" in run("teach", a, b, status=2)[1]
    assert "--not needs a photo" in run("teach", "tiger", a, "--not", status=2)[1]
    assert len(run("search", "tiger", "--unique")[0].splitlines()) == 1
    assert [line.split()[0] for line in run("duplicates")[0].strip().splitlines()] == ["best", "exact"]
    run("taught", "--export", str(tmp_path / "words.json"))
    run("unteach", "tiger")
    run("taught", "--import", str(tmp_path / "words.json"))
    assert f"  - {a}\n" in run("taught")[0]
    assert run("words", "tig")[0].split() == ["2", "tiger"]
    assert "river" in json.loads(run("topics", "--json")[0])["words"]
