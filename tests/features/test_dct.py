import numpy as np
import pytest
from PIL import Image
from scipy.fft import dctn

from fwt_search.features.dct import DctFeatures

FEATURES = DctFeatures()


def bag_of(image):
    return FEATURES.bag(FEATURES.encode(image)[0])


@pytest.mark.parametrize("shape", [(128, 192), (192, 128)])
def test_a_vector_holds_the_lowest_frequencies_of_its_patch(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    image = Image.fromarray(grey).convert("RGB")
    bag, across = bag_of(image), (shape[1] - 8) // 4 + 1
    assert bag.vectors.shape == (1457, 64)
    patch = np.asarray(image.convert("YCbCr"))[12:20, 40:48, 0] - 128.0
    expected = dctn(patch, norm="ortho")
    lowest = [expected[u, v] for u, v in np.ndindex(8, 8) if u + v <= 5 or (u, v) == (3, 3)]
    assert np.sort(bag.vectors[3 * across + 10, :22]) == pytest.approx(np.sort(lowest), abs=1e-2)
    assert np.argwhere(bag.masks[3 * across + 10]).tolist() == [[2, 5]]


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (500, 300)])
def test_a_flat_photo_of_any_size_has_only_its_colour(size):
    image = Image.new("RGB", size, (200, 30, 90))
    expected = np.zeros(64)
    expected[[0, 22, 43]] = 8 * (np.array(image.convert("YCbCr").getpixel((0, 0))) - 128)
    assert np.abs(bag_of(image).vectors - expected).max() < 1e-2


def test_bags_share_one_read_only_mask_array():
    first, second = (bag_of(Image.new("RGB", size)).masks for size in [(30, 20), (400, 100)])
    assert first is second
    assert not first.flags.writeable
    assert (first.sum(axis=(1, 2)) == 1).all()
