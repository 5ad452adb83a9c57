import numpy as np
import pytest
from PIL import Image

from fwt_search.errors import InputError
from fwt_search.features.siglip.features import QUALITIES, SiglipFeatures
from fwt_search.models.builtin import builtin_embeddings


@pytest.fixture(scope="module")
def features():
    return SiglipFeatures()


@pytest.fixture(scope="module")
def image(sample_photos):
    return Image.open(sample_photos / "coffee.png").convert("RGB")


def test_a_code_keeps_the_word_scores(features, image):
    vectors, layout = features.encoder.regions(image, features.merges)
    bag = features.bag(features.pack(vectors, layout)[0])
    words = builtin_embeddings()
    exact, stored = (x @ (words - words.mean(axis=0)).T for x in (vectors, bag.vectors))
    assert np.corrcoef(exact.ravel(), stored.ravel())[0, 1] > 0.95
    assert bag.masks[1:].any(axis=0).all()
    assert bag.masks.any(axis=(1, 2)).all()


def test_products_need_no_decoding(features):
    random = np.random.default_rng(0)
    codes = np.frombuffer(random.bytes(5 * features.code_dtype.itemsize), features.code_dtype).copy()
    codes["whole_scale"] = 0.001
    vector = random.standard_normal(features.dimensions, np.float32)
    expected = np.array([features.bag(code).vectors @ vector for code in codes])
    assert features.products(vector)(codes) == pytest.approx(expected, abs=1e-3)


def test_merging_stays_close_to_the_unmerged_encoder(features, image):
    whole = {name: features.encoder.regions(image, np.array(merges))[0][0] for name, merges in QUALITIES.items()}
    assert 0.85 < whole["fast"] @ whole["best"] < whole["balanced"] @ whole["best"] < 0.9999


def test_an_unknown_quality_is_named():
    with pytest.raises(InputError, match="no quality 'superb'"):
        SiglipFeatures(quality="superb")
