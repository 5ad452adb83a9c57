import pytest
import strips
from PIL import Image
from strips import counts, names

from fwt_search import Library


def save(path, orientation, colour="red"):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", (24, 16), colour).save(path, exif=exif)
    return path


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    save(folder / "other.jpg", 1, "blue")
    return folder


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif"])
def test_verdicts_follow_a_photo_through_its_turns(library, folder, kind):
    photo = save(folder / f"a.{kind}", 6)
    library.index(folder)
    library.teach("Rajah", photo)
    library.teach("tiger", not_photos=photo)
    taught = library.taught()
    for orientation in (8, 2, 6, 1):
        save(photo, orientation)
        assert library.index().changed == 1
        assert names(library.search("rajah")) == ["a"]
        assert "a" not in names(library.search("tiger", threshold=0))
        assert library.taught() == taught
    library.unteach("Rajah", photo)
    library.unteach("tiger", photo)
    assert library.taught() == []


def test_a_photo_that_is_turned_and_renamed_keeps_its_id_and_text(library, folder, text_csv):
    first = save(folder / "a.jpg", 1)
    library.index(folder, text=text_csv({"pictures/a.jpg": "Ann"}))
    [before] = library.search("text:ann")
    first.unlink()
    save(folder / "b.jpg", 6)
    assert counts(library.index()) == {"moved": 1}
    assert [(hit.id, hit.path) for hit in library.search("text:ann")] == [(before.id, str(folder / "b.jpg"))]


def test_a_turned_copy_shares_the_verdicts(library, folder):
    first = save(folder / "a.jpg", 1)
    library.index(folder)
    library.teach("Rajah", first)
    second = save(folder / "b.jpg", 3)
    library.index()
    assert sorted(names(library.search("rajah"))) == ["a", "b"]
    library.teach("Rajah", not_photos=second)
    assert library.search("rajah").total == 0
    library.unteach("Rajah", first)
    assert library.taught() == []


@pytest.mark.parametrize("imports_first", [True, False])
def test_an_export_finds_a_photo_that_was_turned_since(library, folder, tmp_path, imports_first):
    photo = save(folder / "a.jpg", 6)
    library.index(folder)
    library.teach("Rajah", photo)
    library.export_words(file := tmp_path / "words.json")
    photo.unlink()
    with Library(tmp_path / "second", model=strips.StripModel()) as other:
        other.index(folder)
        turned = save(folder / "b.jpg", 8)
        steps = [lambda: other.import_words(file), other.index]
        for step in steps if imports_first else reversed(steps):
            step()
        assert names(other.search("rajah")) == ["b"]
        assert other.taught()[0].examples == (str(turned),)
