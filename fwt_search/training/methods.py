"""Which trainer serves a method on a kind of features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from fwt_search.errors import InputError
from fwt_search.models.model import Model
from fwt_search.training.blobs import BlobOptions, train_blobs
from fwt_search.training.examples import Examples
from fwt_search.training.mixture_options import MixtureOptions
from fwt_search.training.mixtures import train_mixtures
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.regions import train_regions

METHODS = ("fwt", "sml", "blob")


@dataclass(frozen=True)
class Trainer:
    train: Callable[[Examples, Any, TrainingOptions], Model]
    options: type
    """A dataclass of its own settings, with a default for each. `train` takes one as its second argument."""


REGIONS = Trainer(train_regions, TopicOptions)
MIXTURES = Trainer(train_mixtures, MixtureOptions)
BLOBS = Trainer(train_blobs, BlobOptions)


def trainer_for(method: str, features: str) -> Trainer:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}: choose from {', '.join(METHODS)}")
    if method == "blob":
        return BLOBS
    return REGIONS if (method, features) == ("fwt", "siglip") else MIXTURES


def own_options(method: str, features: str, options: Mapping[str, Any]) -> Any:
    kind = trainer_for(method, features).options
    known = [field.name for field in fields(kind)]
    if unknown := [name for name in options if name not in known]:
        wrong, right = (", ".join(name.replace("_", "-") for name in names) for names in (unknown, known))
        raise InputError(f"the method {method} on {features} features has no option {wrong}: it has {right}")
    return kind(**options)
