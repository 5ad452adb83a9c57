import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont
from strips import names

from fwt_search.photos.read import Photo


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    return folder


@pytest.fixture
def cat(sample_photos):
    return Image.open(sample_photos / "chelsea.png").convert("RGB")


def groups(library):
    return sorted(map(names, library.duplicates()))


def screen(amount):
    pen = ImageDraw.Draw(image := Image.new("RGB", (720, 1560), "white"))
    pen.rectangle((0, 0, 720, 200), fill="#1a4f9c")
    pen.multiline_text(
        (40, 280), f"To: Lantern Books\nAmount: {amount}", "black", ImageFont.load_default(40), spacing=48
    )
    return image


def page(seed):
    pen, random = ImageDraw.Draw(image := Image.new("L", (620, 877), 250)), np.random.default_rng(seed)
    for y in range(70, 810, 17):
        pen.text((60, y), "".join(random.choice(list("aeonsurd "), 90)), 20, ImageFont.load_default(11))
    return image


def shot_at(subsecond):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: "2022:05:01 10:00:00", 0x9291: subsecond})
    return exif


def test_screens_and_pages_pair_only_with_their_own_copies(library, folder):
    for name, image in {
        "a": screen("18.40"),
        "b": screen("16.40"),
        "c": screen("18.48"),
        "d": page(0),
        "e": page(1),
    }.items():
        image.save(folder / f"{name}.png")
        image.resize((image.width // 2, image.height // 2)).save(folder / f"{name}-half.jpg", quality=60)
    screen("13.40").save(folder / "other.jpg", quality=40)
    library.index(folder)
    assert groups(library) == [[name, f"{name}-half"] for name in "abcde"]
    assert sorted(names(library.search(unique=True))) == [*"abcde", "other"]


def test_thumbnails_verify_photos_but_not_screens(library, cat):
    library.add_many([(1, cat), (2, cat.resize((300, 200))), (3, screen("18.40")), (4, screen("18.48"))])
    assert [[copy.id for copy in group] for group in library.duplicates()] == [[1, 2]]


def test_bursts_edits_blanks_and_other_pages_are_no_copies(library, folder, cat):
    for step in range(3):
        cat.crop((2 * step, 0, 440 + 2 * step, 300)).save(folder / f"burst{step}.jpg")
        still = cat.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        still.save(folder / f"tripod{step}.jpg", quality=90 + step, exif=shot_at(f"{step + 1}5"))
        Image.new("L", (300 + step, 200), 255).save(folder / f"blank{step}.png")
        cat.rotate(90).save(folder / f"pages{step}.tif", save_all=True, append_images=[page(step)])
    (pale := ImageEnhance.Color(cat.rotate(180)).enhance(0.15)).save(folder / "pale.png")
    pale.convert("L").save(folder / "grey.png")
    assert library.index(folder).added == 14
    assert library.duplicates() == []
    assert library.search(unique=True).total == 14


@pytest.mark.parametrize("method", list(Image.Resampling))
def test_copies_are_found_whatever_resized_them(library, folder, cat, method):
    cat.save(folder / "a.png")
    cat.resize((225, 150), method).save(folder / "b.jpg", quality=40)
    library.index(folder)
    assert groups(library) == [["a", "b"]]


def test_small_steps_make_no_chain(library, folder, cat):
    for step in range(6):
        cat.point(lambda level, step=step: level + 2 * step).save(folder / f"{step}.png")
    library.index(folder)
    assert groups(library) == [["0", "1"], ["2", "3"], ["4", "5"]]


def test_a_file_is_not_its_own_copy(library, folder, cat):
    cat.save(folder / "a.png")
    os.link(folder / "a.png", folder / "b.png")
    library.index(folder)
    assert library.duplicates() == []
    shutil.copy(folder / "a.png", folder / "c.png")
    library.index()
    assert groups(library) == [["a", "c"]]
    cat.rotate(90).save(folder / "c.png")
    assert library.duplicates() == []


def test_pairs_are_decoded_once_and_count_only_while_in_reach(library, folder, cat, monkeypatch):
    cat.save(folder / "a.png")
    cat.save(folder / "b.jpg")
    library.index(folder)
    assert library.search(unique=True).total == 1
    monkeypatch.delattr(Photo, "decode")
    assert groups(library) == [["a", "b"]]
    folder.rename(folder.with_name("unplugged"))
    assert library.duplicates() == []
    assert library.search(unique=True).total == 2
