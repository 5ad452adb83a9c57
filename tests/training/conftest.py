import csv

import numpy as np
import pytest
from PIL import Image

import fwt_search

# The cat's word means nothing to the text tower, so only its examples can teach it.
SUBJECTS = {
    "chelsea.png": ("zorblat", "Taken in Quuxville"),
    "coffee.png": ("coffee;cup", "Breakfast"),
    "rocket.jpg": ("rocket;sky", "Launch day"),
    "astronaut.png": ("astronaut", ""),
}


def write_crops(folder, samples, each, seed):
    random = np.random.default_rng(seed)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "keywords", "text"])
        for name, (keywords, text) in SUBJECTS.items():
            image = Image.open(samples / name).convert("RGB")
            for number in range(each):
                box = (random.uniform(0, 0.2, 4) * (1, 1, -1, -1) + (0, 0, 1, 1)) * (image.size * 2)
                image.crop(tuple(box)).resize((96, 64)).save(folder / f"{name[:3]}{number}.png")
                table.writerow([f"{name[:3]}{number}.png", keywords, text])
    return folder / "labels.csv"


@pytest.fixture(scope="session")
def labels(tmp_path_factory, sample_photos):
    return write_crops(tmp_path_factory.mktemp("training"), sample_photos, 5, seed=0)


@pytest.fixture(scope="session")
def unseen(tmp_path_factory, sample_photos):
    return write_crops(tmp_path_factory.mktemp("unseen"), sample_photos, 2, seed=1)


@pytest.fixture(scope="session")
def model_file(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("models") / "model.npz"
    fwt_search.train(labels, path)
    return path


@pytest.fixture(scope="session")
def trained(model_file):
    return fwt_search.load_model(model_file)
