import csv
from itertools import permutations

import numpy as np
import pytest
from PIL import Image

from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.features.segments import SegmentFeatures
from fwt_search.training.examples import load_examples

COLOURS = {"sky": (70, 130, 230), "grass": (40, 160, 50), "tiger": (240, 130, 20), "river": (20, 40, 90)}


@pytest.fixture(scope="package")
def scenes(tmp_path_factory):
    """A folder of photos named `LEFT-RIGHT-N.png` after the colours of their halves, with labels and masks."""
    folder, random = tmp_path_factory.mktemp("scenes"), np.random.default_rng(0)
    for part in ("photos", "masks"):
        (folder / part).mkdir()
    (folder / "classes.txt").write_text("\n".join(COLOURS))
    rows = [("file", "keywords")]
    for number, (left, right) in enumerate([*permutations(COLOURS, 2)] * 2):
        mask = np.tile(np.repeat([list(COLOURS).index(word) for word in (left, right)], 48), (64, 1))
        pixels = np.array(list(COLOURS.values()))[mask] + random.integers(-8, 8, (64, 96, 3))
        name = f"{left}-{right}-{number}.png"
        Image.fromarray(pixels.astype(np.uint8)).save(folder / "photos" / name)
        Image.fromarray((mask + 1).astype(np.uint8)).save(folder / "masks" / name)
        rows.append((f"photos/{name}", f"{left};{right}"))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="module")  # Any wider, and later tests would fetch the encoder into this cache.
def examples(scenes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(scenes / "cache"))
        yield load_examples(scenes / "labels.csv", SegmentFeatures())
