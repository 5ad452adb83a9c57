"""What is kept of each stored model. `scripts/testing/write_stored_examples.py` writes it, and a test compares."""

from pathlib import Path

import numpy as np

from fwt_search.models.interface import Text
from fwt_search.models.text_evidence import read_text

FOLDER = Path(__file__).parents[1] / "stored" / "models"
CODES, RESULTS = FOLDER / "codes.npz", FOLDER / "results.jsonl"


def results_of(model, codes):
    """It runs neither tower of the encoder, whose last digits depend on the CPU."""
    ids = {word: number for number, word in enumerate(model.vocabulary.words)}
    text = read_text(Text(sentences=("A cup before the launch",)), model.lexicon, ids, None)
    scores = [model.scorer.score(model.features.bag(code).vectors)["scores"] for code in codes]
    annotations = model.annotate(codes, [Text()] * len(codes))
    arrays = {
        "scores": scores,
        "seen": annotations.seen,
        "topics": [model.infer(x).topics for x in scores],
        "with_text": [model.infer(x, text).probabilities for x in scores],
    }
    if tags := getattr(model.context, "tags", ()):
        arrays["tags"] = [model.context.tag_probability(np.array(arrays["topics"]), x) for x in range(len(tags))]
    return {
        "parts": [type(part).__name__ for part in (model, model.features, model.scorer, model.context)],
        "words": list(model.vocabulary.words),
        "frequencies": model.frequencies.tolist(),
        "arrays": {name: np.array(array, float).round(6).tolist() for name, array in arrays.items()},
    }
