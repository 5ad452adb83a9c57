"""Terms that have no postings, and are looked for in the codes."""

import subprocess
import sys

import pytest
from PIL import Image
from strips import names, paint

from fwt_search import Library

PHOTOS = 96


@pytest.fixture
def walruses(library, tmp_path):
    """The later a photo, the more of a walrus."""
    for number in range(PHOTOS):
        paint(tmp_path / "photos" / f"{number}.png", walrus=number / (PHOTOS - 1), tiger=0.9 * (number % 16 == 1))
    (tmp_path / "photos" / "3.txt").write_text("A walrus")
    library.index(tmp_path / "photos")
    return library


def scanned(model):
    return sum(count for _, count in model.scanned)


def test_only_the_photos_that_can_match_are_scanned(walruses, model):
    assert names(walruses.search("tiger AND walrus")) == ["81", "65", "49"]
    assert scanned(model) == PHOTOS / 16


def test_a_scanner_is_given_each_picture_once_and_none_that_has_gone(walruses, model, tmp_path):
    (tmp_path / "photos" / "60.png").unlink()
    (tmp_path / "photos" / "copy.png").write_bytes((tmp_path / "photos" / "95.png").read_bytes())
    walruses.index()
    assert names(walruses.search("walrus")) == ["95", "copy", *(str(n) for n in range(94, 47, -1) if n != 60), "3"]
    assert scanned(model) == PHOTOS - 1


def test_the_real_model_finds_a_phrase_without_the_image_libraries(tmp_path, sample_photos):
    with Library(tmp_path) as library:
        library.add_many((name, Image.open(sample_photos / name)) for name in ("chelsea.png", "coffee.png"))
        assert [hit.id for hit in library.search(include="an espresso on a saucer")] == ["coffee.png"]
    script = "import sys, fwt_search; fwt_search.Library(sys.argv[1]).search('a tall rocket'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert {"onnxruntime", "cv2", "PIL", "onnx", "scipy"}.intersection(modules) == {"onnxruntime"}
