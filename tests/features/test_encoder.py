import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.qualities import QUALITIES
from fwt_search.features.siglip.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


@pytest.fixture(scope="module")
def cat(sample_photos):
    return Image.open(sample_photos / "chelsea.png").convert("RGB")


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize(("left", "top"), [(0, 0), (224, 0), (0, 224)])
def test_regions_keep_their_places(encoder, cat, quality, left, top):
    image = Image.new("RGB", (448, 448), "white")
    image.paste(cat.resize((224, 224)), (left, top))
    features = SiglipFeatures(encoder, quality)
    (code,) = features.encode(image)
    vectors, layout = features.bag(code).vectors, code["layout"]
    # How like a cat each patch's region is, by quarter of the photo.
    quarters = (vectors[1:] @ encoder.embed("a cat"))[layout].reshape(2, 7, 2, 7).mean(axis=(1, 3))
    assert np.unravel_index(quarters.argmax(), (2, 2)) == (top // 224, left // 224)


@pytest.fixture(scope="module")
def tokens(encoder):
    encoder.prepare("best")
    rows = np.load(encoder.folder / "tokens.npy", "r")
    return Tokenizer(encoder.folder / "tokenizer.model", 64), rows["token"].copy()


@given(st.text())
@example("ÉCOLE Москва İSTANBUL ™ ＡＢＣ <0x0A> <EOS> [MULTIMODAL] \U000e0041 \ud800")
def test_the_token_table_has_every_token_that_a_text_can_have(tokens, text):
    tokenizer, kept = tokens
    assert len(kept) < 0.75 * len(tokenizer)
    assert np.isin(tokenizer.ids(text), kept).all()
