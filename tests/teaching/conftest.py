import shutil

import numpy as np
import pytest
from PIL import Image

from fwt_search import Library, load_model

SUBJECTS = {"cat": "chelsea.png", "cup": "coffee.png", "rocket": "rocket.jpg", "pilot": "astronaut.png"}
VIEWS = 8


@pytest.fixture(scope="session")
def siglip():
    return load_model()


@pytest.fixture(scope="session")
def views(sample_photos, tmp_path_factory):
    """Different crops of four photos, as `cat-0.jpg` and so on. The last of each is left for tests to index."""
    folder, random = tmp_path_factory.mktemp("views"), np.random.default_rng(0)
    for subject, file in SUBJECTS.items():
        image = Image.open(sample_photos / file).convert("RGB")
        for number in range(VIEWS):
            corners = random.uniform(0, 0.2, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]
            place = folder / ("later" if number == VIEWS - 1 else "first")
            place.mkdir(exist_ok=True)
            image.crop(tuple(corners * np.tile(image.size, 2))).save(place / f"{subject}-{number}.jpg")
    return folder


@pytest.fixture(scope="session")
def indexed(views, siglip, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("indexed"), model=siglip) as library:
        library.index(views / "first")
        return library.path


@pytest.fixture
def seeing(indexed, siglip, tmp_path):
    with Library(shutil.copytree(indexed, tmp_path / "seeing"), model=siglip) as library:
        yield library


@pytest.fixture
def of(views):
    return lambda subject, *numbers: [views / "first" / f"{subject}-{number}.jpg" for number in numbers]
