"""The default model, put together from the package's data. `scripts/build_default_model.py` makes that data."""

import json
from pathlib import Path

import numpy as np

from fwt_search.features.interface import Floats
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import RegionScorer
from fwt_search.models.tempered import TemperedTopics
from fwt_search.models.vocabulary import Entry, build_vocabulary, parse_entries

DATA = Path(__file__).parents[1] / "data"
EMBEDDINGS_FILE = DATA / "embeddings.npz"
TOPICS_FILE = DATA / "topics.npz"
CALIBRATION_FILE = DATA / "calibration.json"


def builtin_entries() -> list[Entry]:
    return parse_entries((DATA / "vocabulary.txt").read_text(encoding="utf-8"))


def builtin_embeddings() -> Floats:
    with np.load(EMBEDDINGS_FILE) as words:
        return np.asarray(words["levels"] * words["scales"][:, None])


def builtin_model(features: SiglipFeatures) -> OpenModel:
    calibration = json.loads(CALIBRATION_FILE.read_bytes())
    scorer = RegionScorer(builtin_embeddings(), **calibration["scorer"])
    with np.load(TOPICS_FILE) as topics:
        context = TemperedTopics(**topics, **calibration["context"])
    return OpenModel(build_vocabulary(builtin_entries()), features, scorer, context)
