"""The default model, put together from the package's data.

`scripts/package_data/build_default_model.py` makes that data.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fwt_search.base.errors import ModelError
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import RegionScorer
from fwt_search.models.rivals import rivals_in
from fwt_search.models.tempered import TemperedTopics
from fwt_search.models.vocabulary import Entry, build_vocabulary, parse_entries

DATA = Path(__file__).parents[1] / "data"
EMBEDDINGS_FILE = DATA / "embeddings.npz"
TOPICS_FILE = DATA / "topics.npz"
DOUBTS_FILE = DATA / "doubts.npy"
CALIBRATION_FILE = DATA / "calibration.json"


def builtin_entries() -> list[Entry]:
    return parse_entries((DATA / "vocabulary.txt").read_text(encoding="utf-8"))


def read_embeddings(path: Path) -> Floats:
    with np.load(path) as words:
        return np.asarray(words["levels"] * words["scales"][:, None])


def builtin_embeddings() -> Floats:
    return read_embeddings(EMBEDDINGS_FILE)


def builtin_calibration() -> Any:
    return json.loads(CALIBRATION_FILE.read_bytes())


def builtin_model(features: SiglipFeatures, embeddings: Floats | None = None, *, first: bool = False) -> OpenModel:
    """Features of another checkpoint need that checkpoint's `embeddings` of the built-in words.

    `first` asks for the model of version 0.1.0, which its libraries keep until they are indexed again.
    """
    if features.conversion and embeddings is None:
        raise ModelError("the built-in words are the default checkpoint's, and do not fit a converted one")
    calibration, vocabulary = builtin_calibration(), build_vocabulary(builtin_entries())
    weights = calibration["0.1.0"] if first else calibration
    rivals, doubts = (None, None) if first else (rivals_in(vocabulary), np.load(DOUBTS_FILE))
    scorer = RegionScorer(
        builtin_embeddings() if embeddings is None else embeddings, **weights["scorer"], rivals=rivals
    )
    with np.load(TOPICS_FILE) as topics:
        context = TemperedTopics(**topics, **weights["context"], doubts=doubts)
    return OpenModel(vocabulary, features, scorer, context)
