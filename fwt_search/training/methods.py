"""Which trainer serves a method on a kind of features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from fwt_search.base.errors import InputError
from fwt_search.features.interface import Features
from fwt_search.models.model import Model
from fwt_search.training.blobs import BlobOptions, train_blobs
from fwt_search.training.examples import Examples
from fwt_search.training.mixture_options import MixtureOptions, PaperOptions
from fwt_search.training.mixtures import train_mixtures
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.regions import train_regions


@dataclass(frozen=True)
class Trainer:
    train: Callable[[Examples, Any, TrainingOptions], Model]
    options: type
    """A dataclass of its own settings, with a default for each. `train` takes one as its second argument."""


REGIONS = Trainer(train_regions, TopicOptions)
PAPER = Trainer(train_mixtures, PaperOptions)
SML = Trainer(train_mixtures, MixtureOptions)
BLOBS = Trainer(train_blobs, BlobOptions)
METHODS = {"fwt": PAPER, "sml": SML, "blob": BLOBS}


def trainer_for(method: str, features: str) -> Trainer:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}: choose from {', '.join(METHODS)}")
    return REGIONS if (method, features) == ("fwt", "siglip") else METHODS[method]


def own_options(method: str, features: Features, options: Mapping[str, Any]) -> Any:
    """The trainer's settings, checked as far as they can be without photos."""
    kind = trainer_for(method, features.name).options
    known = [field.name for field in fields(kind)]
    if unknown := [name for name in options if name not in known]:
        wrong, right = (", ".join(name.replace("_", "-") for name in names) for names in (unknown, known))
        raise InputError(f"the method {method} on {features.name} features has no option {wrong}: it has {right}")
    settings = kind(**options)
    if isinstance(settings, MixtureOptions):
        settings.columns(features)
    return settings
