"""However a model file is damaged, it is refused or it is the same model."""

import random

import numpy as np
import pytest
from PIL import Image

import fwt_search


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("labels"), np.random.default_rng(0)
    for number in range(4):
        Image.fromarray(random.integers(60 * (number + 1), size=(32, 32, 3), dtype=np.uint8)).save(
            folder / f"{number}.png"
        )
    (folder / "labels.csv").write_text("file,keywords\n0.png,night\n1.png,night\n2.png,day\n3.png,day\n")
    return fwt_search.train(folder / "labels.csv", method="blob", features="dct", blobs=3, annotation="table")


@pytest.mark.parametrize("name", ["model.npz", "model.onnx"])
def test_cuts_and_flipped_bits(small, tmp_path, name):
    fwt_search.export(small, path := tmp_path / name)
    whole, chance, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(400):
        data = bytearray(whole)
        # Both formats keep their structure near the ends.
        position = chance.choice([chance.randrange(len(data)), chance.randrange(200), -chance.randrange(1, 1_000)])
        if chance.random() < 0.2:
            del data[position:]
        else:
            data[position] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        try:
            loaded = fwt_search.load_model(path)
        except fwt_search.ModelError as error:
            assert "\n" not in str(error)
            refused += 1
        else:
            assert (loaded.identity, loaded.frequencies.tolist()) == (small.identity, small.frequencies.tolist())
    assert refused > 100
