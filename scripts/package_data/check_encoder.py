"""Compare our graphs with the reference implementation of SigLIP 2.

    pip install torch transformers
    python -m scripts.package_data.check_encoder PHOTO...

Prints the least cosine between our vectors and the reference's, and fails if one is too low.
"""

import sys

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from fwt_search.base.arrays import unit
from fwt_search.base.runtime import open_session
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT, REPOSITORY, REVISION
from fwt_search.features.siglip.encoder import Encoder, pixels_of
from fwt_search.features.siglip.geometry import BASE
from fwt_search.features.siglip.qualities import BEST_QUALITY, PLANS
from fwt_search.features.siglip.vision_graph import build_vision_graph
from scripts.common.photo_sets import decoded

TEXTS = ["a tiger", "two people on a beach at dusk", "průhonice castle", "東京タワー"]


def main(paths: list[str]) -> None:
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION)
    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
    images = [decoded(path) for path in paths]
    pixels = np.array([pixels_of(image, BASE, BASE.grid) for image in images])
    tokens = tokenizer(TEXTS, padding="max_length", max_length=BASE.text_length, return_tensors="pt").input_ids
    with torch.no_grad():
        photos = unit(model.vision_model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1).pooler_output.numpy())
        texts = unit(model.text_model(tokens).pooler_output.numpy())

    encoder = Encoder()
    _, weights = DEFAULT_CHECKPOINT.files()
    exact = open_session(build_vision_graph(weights, None, BASE, PLANS[BEST_QUALITY]).SerializeToString())
    floats = [exact.run(["vectors"], {"pixels": x})[0][0] for x in pixels]
    checks = [
        ("photos, float32", floats, photos, 0.9999),
        ("photos, int8", [encoder.regions(image, BEST_QUALITY)[0][0] for image in images], photos, 0.98),
        ("texts, int8", [encoder.embed(text) for text in TEXTS], texts, 0.99),
    ]
    failed = False
    for name, ours, reference, least in checks:
        cosine = (np.array(ours) * reference).sum(axis=1).min()
        print(f"{name}: {cosine:.5f} (needs {least})")
        failed |= cosine < least
    sys.exit(int(failed))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
