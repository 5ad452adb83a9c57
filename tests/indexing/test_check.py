"""Damage to each file of a library, which `check` finds and mends."""

import json
import random
import shutil
from pathlib import Path

import pytest
from oracle import contents
from PIL import Image
from strips import counts, names

import fwt_search
from fwt_search import CheckReport, Library, LibraryError, ModelError, UnreadablePhotoError

FILES = {"text": "text/*/*.seg", "codes": "vectors/codes*", "summaries": "vectors/summ*", "sketches": "vectors/sketch*"}


def spoil(library, kind, how):
    """Of the three rows in a vector file, `cut` loses the last and `flipped` the second."""
    [file] = library.path.glob(FILES[kind])
    data = bytearray(file.read_bytes())
    if how == "missing":
        return file.unlink()
    data[len(data) // 2] ^= how == "flipped"
    return file.write_bytes(data[:-1] if how == "cut" else data)


@pytest.mark.parametrize("how", ["missing", "cut", "flipped"])
@pytest.mark.parametrize("kind", FILES)
def test_damage_is_found_and_mended_with_the_least_decoding(library, model, photos, kind, how):
    shutil.copy(photos / "b.png", photos / "copy.png")
    library.index(photos)
    expected, bad = contents(library), 3 if how == "missing" and kind != "text" else 1
    model.encoded.clear()
    spoil(library, kind, how)
    with Library(library.path, model=model) as reopened:
        report = reopened.check()
        assert report.damaged == {kind: bad}
        assert report.decoded == len(model.encoded) == (bad if kind in ("codes", "sketches") else 0)
        assert contents(reopened) == expected
        assert reopened.check() == CheckReport()


def test_a_photo_that_is_away_waits_for_index(library, photos, run, tmp_path):
    run("index", photos)
    assert run("check")[0] == "Found no damage.\n"
    spoil(library, "codes", "cut")
    (photos / "trip").rename(tmp_path / "away")
    output, errors = run("check", "--json", status=2)
    assert json.loads(output)["waiting"] == [str(photos / "trip" / "c.png")]
    assert "could not decode 1 file again" in errors.splitlines()[-1]
    (tmp_path / "away").rename(photos / "trip")
    assert counts(library.index()) == {"reannotated": 1}
    assert names(library.search("walrus")) == ["c"]


@pytest.mark.parametrize(("kind", "add_again"), [("codes", [7]), ("summaries", []), ("sketches", [])])
def test_a_photo_without_a_file_keeps_its_words(library, photos, kind, add_again):
    library.add(7, (photos / "a.png").read_bytes())
    spoil(library, kind, "flipped")
    report = library.check()
    assert (report.damaged, report.add_again) == ({kind: 1}, add_again)
    assert [hit.id for hit in library.search("tiger")] == [7]
    library.add(7, (photos / "a.png").read_bytes())
    assert library.check() == CheckReport()


def test_a_damaged_catalog_gets_one_line_or_is_unharmed(library, model, photos):
    library.index(photos)
    expected, catalog = contents(library), library.path / "catalog.duckdb"
    whole, chance, refused = catalog.read_bytes(), random.Random(0), 0
    flipped = [whole[:at] + b"junk" + whole[at + 4 :] for at in chance.sample(range(len(whole)), 8)]
    for data in (None, b"", whole[:100], whole[:13_000], whole[: len(whole) // 2], *flipped):
        catalog.unlink(missing_ok=True) if data is None else catalog.write_bytes(data)
        with Library(library.path, model=model) as reopened:
            try:
                reopened.check()
            except LibraryError as error:
                assert "its catalog is lost or damaged: restore" in str(error)
                refused += 1
            else:  # The bytes were in a free block.
                assert contents(reopened) == expected
    assert refused > 5


def test_a_damaged_copy_of_the_model_is_named_and_can_be_replaced(tmp_path):
    (tmp_path / "photos").mkdir()
    fwt_search.export(fwt_search.load_model(), tmp_path / "model.npz")
    with Library(tmp_path / "library") as library:
        library.index(tmp_path / "photos", model=tmp_path / "model.npz")
        next(Path(library.path, "models").iterdir()).write_bytes(b"junk")
        with pytest.raises(ModelError, match="index --model"):
            library.check()
        library.index(model=tmp_path / "model.npz")
        assert library.check() == CheckReport()


@pytest.mark.parametrize("keep", [0.5, 0.01])
def test_a_damaged_thumbnail_is_deleted_and_its_photo_named(library, keep):
    images = [Image.effect_noise((200, 150), spread) for spread in (20, 40)]
    library.add("spoilt", images[0])
    [file] = library.path.rglob("*.jpg")
    library.add("sound", images[1])
    whole, sound = file.read_bytes(), library.thumbnail("sound")
    file.write_bytes(whole[: int(keep * len(whole))])
    with pytest.raises(UnreadablePhotoError, match="the thumbnail of 'spoilt'"):
        library.thumbnail("spoilt", 64)
    assert library.check() == CheckReport({"thumbnails": 1}, without_thumbnail=["spoilt"])
    assert (library.thumbnail("spoilt"), library.thumbnail("sound"), library.check()) == (None, sound, CheckReport())
    library.add("spoilt", images[0])
    assert library.thumbnail("spoilt") == whole
