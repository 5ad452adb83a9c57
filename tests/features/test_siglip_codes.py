import numpy as np
import pytest
from PIL import Image

from fwt_search.base.errors import InputError
from fwt_search.features.siglip import products
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.qualities import PLANS
from fwt_search.models.builtin import builtin_embeddings


@pytest.fixture(scope="module")
def features():
    return SiglipFeatures()


@pytest.fixture(scope="module")
def image(sample_photos):
    return Image.open(sample_photos / "coffee.png").convert("RGB")


def test_a_code_keeps_the_word_scores(features, image):
    vectors, layout = features.encoder.regions(image, features.quality)
    bag = features.bag(features.pack(vectors, layout)[0])
    words = builtin_embeddings()
    exact, stored = (x @ (words - words.mean(axis=0)).T for x in (vectors, bag.vectors))
    assert np.corrcoef(exact.ravel(), stored.ravel())[0, 1] > 0.95
    assert bag.masks[1:].any(axis=0).all()
    assert bag.masks.any(axis=(1, 2)).all()


def random_codes(features, count):
    """The first few have every level at one of its ends."""
    rows = np.random.default_rng(0).integers(256, size=(count, features.code_dtype.itemsize), dtype=np.uint8)
    rows[:4] = np.array([0, 127, 128, 255])[:count, None]
    codes = rows.view(features.code_dtype)[:, 0]
    codes["whole_scale"] = 0.001
    return codes


@pytest.mark.parametrize("count", [0, 1, 2300])
@pytest.mark.parametrize("length", [0, 1e-6, 1, 1e4])
def test_products_need_no_decoding(features, count, length):
    codes = random_codes(features, count)
    vector = builtin_embeddings()[count] * np.float32(length)
    found = features.products(vector)(codes)
    assert found.shape == (count, 26)
    for position in range(0, count, 11):
        expected = features.bag(codes[position]).vectors.astype(float) @ vector
        assert found[position] == pytest.approx(expected, abs=1e-6 * length)


def test_products_do_not_saturate_on_cpus_without_vnni(features, monkeypatch):
    def multiply_as_avx2(left, zero, right):
        left, right = left.astype(int), right.astype(int)
        pairs = (left[:, :, None] * right[:, None]).reshape(len(right), len(left), -1, 2, right.shape[2]).sum(axis=3)
        return pairs.clip(-(2**15), 2**15 - 1).sum(axis=2) - zero * right.sum(axis=1, keepdims=True)

    codes = random_codes(features, 8)
    level = np.linalg.pinv(features.codec.synthesis).sum(axis=1)  # Neighbouring weights are equal, and the largest.
    for vector in (level, -level, np.ones_like(level), -np.ones_like(level)):
        expected = features.products(vector)(codes)
        with monkeypatch.context() as patch:
            patch.setattr(products, "_multiply", multiply_as_avx2)
            assert (features.products(vector)(codes) == expected).all()


def test_merging_stays_close_to_the_unmerged_encoder(features, image):
    whole = {name: features.encoder.regions(image, name)[0][0] for name in PLANS}
    assert 0.85 < whole["fast"] @ whole["best"] < whole["balanced"] @ whole["best"] < 0.9999


def test_an_unknown_quality_is_named():
    with pytest.raises(InputError, match="no quality 'superb'"):
        SiglipFeatures(quality="superb")
