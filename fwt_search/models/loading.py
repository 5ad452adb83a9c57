"""Finding a model by its name or path."""

import numpy as np

from fwt_search.errors import ModelError
from fwt_search.features.registry import load_features
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.library_model import DEFAULT
from fwt_search.models.builtin import builtin_model
from fwt_search.models.files import Parts, damaged, read_parts
from fwt_search.models.model import Model
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import RegionScorer
from fwt_search.models.trained_model import TrainedModel
from fwt_search.models.trained_scorer import TrainedScorer
from fwt_search.paths import AnyPath, absolute
from fwt_search.progress import Progress

_KINDS: dict[type, type[Model]] = {RegionScorer: OpenModel, TrainedScorer: TrainedModel}


def load_model(path: AnyPath | None = None, *, offline: bool = False, progress: Progress | None = None) -> Model:
    """The model in a file, or the default one. Its encoder is fetched and loaded only when first needed."""
    if path is None or path == DEFAULT:
        return builtin_model(SiglipFeatures(Encoder(offline=offline, progress=progress)))
    path = absolute(path)
    parts = read_parts(path)
    try:
        model = _assemble(parts, offline, progress)
    except Exception as error:  # Arrays that do not fit each other fail in many ways.
        raise damaged(path, error) from error
    if model.features.identity != parts.features_identity:
        raise ModelError(f"{path} was made for another version of the {parts.features} features: train it again")
    return model


def as_model(model: Model | AnyPath | None, *, offline: bool = False, progress: Progress | None = None) -> Model:
    return model if isinstance(model, Model) else load_model(model, offline=offline, progress=progress)


def _assemble(parts: Parts, offline: bool, progress: Progress | None) -> Model:
    kind = _KINDS.get(type(parts.scorer), Model)
    features = load_features(parts.features, best=kind is TrainedModel, offline=offline, progress=progress)
    model = kind(parts.vocabulary, features, parts.scorer, parts.context)
    model.frequencies = parts.frequencies
    trial = model.context.infer(model.scorer.score(np.zeros((2, features.dimensions), np.float32))["scores"])
    if trial.probabilities.shape != (len(parts.vocabulary.words),):
        raise ValueError("its arrays do not fit its vocabulary")
    return model
