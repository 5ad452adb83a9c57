"""`refine`, with the real encoder."""

import shutil
from threading import Event

import numpy as np
import pytest
from PIL import Image

from fwt_search import CancelledError, InputError, Library, RefineReport, Term
from fwt_search.features.siglip.closer_look import condensed
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.geometry import REGIONS

YEARS = {"chelsea.png": 2021, "coffee.png": 2023, "rocket.jpg": 2019}


@pytest.fixture
def real(tmp_path, sample_photos):
    (folder := tmp_path / "real").mkdir()
    for name, year in YEARS.items():
        Image.open(sample_photos / name).save(folder / f"{year}-06-01 {name[0:2]}.jpg")
    with Library(tmp_path / "library", threads=1) as library:
        library.index(folder)
        yield library, folder


def refined_years(library):
    rows = library.sql(
        "SELECT year(taken) AS y FROM photos JOIN frames USING (id) WHERE quality = 'refined' ORDER BY 1"
    )
    return [row["y"] for row in rows]


def test_it_goes_newest_first_answers_throughout_and_resumes(real, monkeypatch):
    library, _ = real
    ids, stop, encode = [hit.id for hit in library.search("cat")], Event(), SiglipFeatures.encode
    assert library.refine(minutes=0) == RefineReport(left=3)
    other = Library(library.path, threads=1, progress=lambda step: step.done and stop.set())
    with other, pytest.raises(CancelledError):
        other.refine(cancel=stop)
    assert refined_years(library) == [2023]
    assert library.status().qualities == {"balanced": 2, "refined": 1}
    assert len(library.search('"espresso on a wooden table" OR "tabby with green eyes"')) == 2

    assert library.refine("cat") == RefineReport(refined=1)
    assert library.refine() == RefineReport(refined=1)
    assert [hit.id for hit in library.search("cat")] == ids
    monkeypatch.setattr(SiglipFeatures, "encode", lambda *given: pytest.fail("encoded again") or encode(*given))
    assert library.refine() == RefineReport()
    assert library.index(quality="fast").reannotated == 0


def test_a_query_takes_the_photos_in_which_its_word_may_have_been_missed(real):
    library, _ = real
    doubts = "SELECT word FROM annotations GROUP BY word HAVING max(probability) BETWEEN 0.3 AND 0.4 ORDER BY word"
    word = Term(library.sql(doubts)[0]["word"])
    assert (library.search(word).total, library.refine(word, minutes=0).left > 0) == (0, True)


def test_copies_share_one_look_and_changed_files_wait(real):
    library, folder = real
    cat, coffee, rocket = sorted(folder.iterdir(), key=lambda path: path.name[11:])
    shutil.copy(cat, folder / "copy.jpg")
    library.index()
    library.teach("Smudge", cat)
    shutil.copy(cat, coffee)
    rocket.unlink()
    assert library.refine() == RefineReport(refined=2, left=2, unreadable=2)
    assert len(library.search("Smudge")) == 2
    assert len(library.search("cup OR rocket")) == 2
    library.index()
    assert library.status().qualities == {"refined": 3}


def test_a_model_without_qualities_says_so(library, photos):
    library.index(photos)
    with pytest.raises(InputError, match="siglip"):
        library.refine()


@pytest.mark.parametrize("seed", range(5))
def test_a_region_like_no_other_keeps_its_vector_and_its_place(seed):
    random = np.random.default_rng(seed)
    vectors = np.eye(64, dtype=np.float32)[0] + random.normal(0, 0.02, (5, 1 + REGIONS, 64)).astype(np.float32)
    layouts = random.integers(1, REGIONS, (5, 196))
    vectors[4, 1], layouts[4, -1] = np.eye(64)[1], 0  # The last patch of the bottom right corner.
    found, layout = condensed(list(zip(vectors, layouts, strict=True)), np.asarray)
    assert found.shape == (1 + REGIONS, 64)
    assert set(layout) == set(range(REGIONS))
    assert found[1 + layout[-1], 1] == pytest.approx(1)
