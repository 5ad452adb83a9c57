"""Finding a model by its name or path."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fwt_search.base.arguments import checked_path
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.progress import Progress
from fwt_search.features.interface import Features
from fwt_search.features.registry import load_features
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT
from fwt_search.features.siglip.encoder import Encoder
from fwt_search.features.siglip.features import Conversion, SiglipFeatures
from fwt_search.features.siglip.inspection import default_in
from fwt_search.features.siglip.qualities import DEFAULT_QUALITY
from fwt_search.models.builtin import builtin_model
from fwt_search.models.files import Parts, damaged, read_parts
from fwt_search.models.interface import DEFAULT, Annotator
from fwt_search.models.model import Model
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import RegionScorer
from fwt_search.models.trained_model import TrainedModel
from fwt_search.models.trained_scorer import TrainedScorer

_KINDS: dict[type, type[Model]] = {RegionScorer: OpenModel, TrainedScorer: TrainedModel}


def load_model(
    path: AnyPath | None = None, *, quality: str | None = None, offline: bool = False, progress: Progress | None = None
) -> Model:
    """The model in a file, or the default one, for which `path` may be a folder with its checkpoint.

    `quality` is `fast`, `balanced` or `best`, or None for the model's own. The encoder is loaded when first needed.
    """
    if path is None or checked_path(path, "a model") == DEFAULT:
        checkpoint = DEFAULT_CHECKPOINT
    elif os.path.isdir(path := absolute(path)):
        checkpoint = default_in(Path(path))
    else:
        return _from_file(path, quality, offline, progress)
    encoder = Encoder(checkpoint, offline=offline, progress=progress)
    return builtin_model(SiglipFeatures(encoder, DEFAULT_QUALITY if quality is None else quality))


def in_first_version(model: Annotator) -> Annotator:
    """The default model, or one that is trained on top of it, as version 0.1.0 had it."""
    if isinstance(model, TrainedModel):
        trained = TrainedModel(model.vocabulary, model.features, model.scorer, model.context)
        trained.default, trained.frequencies = builtin_model(model.features, first=True), model.frequencies
        return trained
    if isinstance(model, OpenModel) and not model.features.conversion:
        return builtin_model(model.features, first=True)
    return model


def as_model(model: Model | AnyPath | None, *, offline: bool = False, progress: Progress | None = None) -> Model:
    return model if isinstance(model, Model) else load_model(model, offline=offline, progress=progress)


def _from_file(path: str, quality: str | None, offline: bool, progress: Progress | None) -> Model:
    parts = read_parts(path)
    with _as_damage(path):
        features = _features_of(parts, offline, progress)
    if features.identity != parts.features_identity:
        raise ModelError(
            f"{path} was made for another version of the {features.name} features: train or convert it again"
        )
    if quality is not None:
        if not isinstance(features, SiglipFeatures):
            raise InputError(f"{path} uses {features.name} features, and only siglip features have a quality")
        features = features.at_quality(quality)
    with _as_damage(path):
        return _assemble(parts, features)


@contextmanager
def _as_damage(path: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Arrays that do not fit each other fail in many ways.
        raise damaged(path, error) from error


def _features_of(parts: Parts, offline: bool, progress: Progress | None) -> Features:
    if isinstance(kind := parts.features, Conversion):
        return SiglipFeatures(
            Encoder(kind.checkpoint, kind.ranges, offline=offline, progress=progress), conversion=kind
        )
    return load_features(kind, best=isinstance(parts.scorer, TrainedScorer), offline=offline, progress=progress)


def _assemble(parts: Parts, features: Features) -> Model:
    model = _KINDS.get(type(parts.scorer), Model)(parts.vocabulary, features, parts.scorer, parts.context)
    model.frequencies = parts.frequencies
    trial = model.context.infer(model.scorer.score(np.zeros((2, features.dimensions), np.float32))["scores"])
    if trial.probabilities.shape != (len(parts.vocabulary.words),):
        raise ValueError("its arrays do not fit its vocabulary")
    return model
