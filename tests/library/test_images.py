"""Every call that takes an image takes it in every form."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from strips import paint

import fwt_search
from fwt_search import InputError, Library, Like, QueryError, Tagger, Term

FORMS = {
    "str": str,
    "path": Path,
    "bytes": Path.read_bytes,
    "file": lambda path: io.BytesIO(path.read_bytes()),
    "image": Image.open,
    "array": lambda path: np.asarray(Image.open(path)),
}


@pytest.fixture(scope="module")
def pets(sample_photos, tmp_path_factory):
    """A library with a cat and a cup, a crop of the cat outside it, and the model."""
    folder, model = tmp_path_factory.mktemp("pets"), fwt_search.load_model()
    Image.open(sample_photos / "chelsea.png").crop((20, 10, 240, 230)).save(folder / "1.png")
    with Library(folder / "library", model=model) as library:
        library.add("cat", sample_photos / "chelsea.png")
        library.add("cup", str(sample_photos / "coffee.png"))
        yield library, folder / "1.png", model


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same(pets, form):
    library, path, model = pets
    results = library.search(Like(FORMS[form](path)))
    assert [hit.id for hit in results] == ["cat"]
    assert Tagger(model).words(FORMS[form](path))["cat"] == fwt_search.annotate(FORMS[form](path), model)["cat"]


def test_a_likeness_keeps_its_image(pets):
    library, path, _ = pets
    with path.open("rb") as file:
        of_file = Like(file)
    pixels = np.array(Image.open(path))
    of_pixels = Like(pixels)
    pixels[:] = 0
    for like in (of_file, pickle.loads(pickle.dumps(of_pixels))):
        assert [hit.id for hit in library.search(~like | Term("rocket"), read_files=False)] == ["cup"]
    assert str(of_file) == 'like:"an image"'
    with pytest.raises(InputError, match="not an image"):
        library.search(Like(b"junk"))
    for bad in (file, io.StringIO("a"), 1.5, np.float32(1), None):
        with pytest.raises(QueryError, match="like: needs"):
            Like(bad)
    assert Like(np.int64(7)) == Like(7)


def test_a_path_is_added_with_its_sidecar_but_stays_the_hosts(library, tmp_path):
    path = Path(paint(tmp_path / "upload.png", tiger=0.9))
    path.with_suffix(".txt").write_text("Rajah")
    report = library.add_many([(1, path), (2, tmp_path), (3, "\0")])
    path.unlink()
    assert [item.id for item in report.rejected] == [2, 3]
    assert [(hit.id, hit.path, hit.offline) for hit in library.search("tiger text:rajah")] == [(1, None, False)]


def test_a_stranger_cannot_search_by_a_photo_outside_their_ids(pets):
    library = pets[0]
    assert library.search("like:cat", within=["cup"], threshold=0, read_files=True).total == 1
    for name in ("cat", "nothing"):
        with pytest.raises(QueryError, match="only photos of the library"):
            library.search(f"like:{name}", within=["cup"])
    with pytest.raises(QueryError, match="not in the library"):
        library.search("like:nothing")
