"""The trainers, by method and features. Each is imported only when it is asked for.

A trainer is `train(examples: Examples, options: ItsOptions, common: TrainingOptions) -> Model`. Its options are a
frozen dataclass with a default for every field, and `common.method` says which of its methods is wanted.
"""

from dataclasses import dataclass

from fwt_search.errors import InputError

METHODS = ("fwt", "sml", "blob")


@dataclass(frozen=True)
class Trainer:
    function: str
    options: str


REGIONS = Trainer("fwt_search.training.regions:train_regions", "fwt_search.training.regions:RegionOptions")
MIXTURES = Trainer("fwt_search.training.mixtures:train_mixtures", "fwt_search.training.mixtures:MixtureOptions")
BLOBS = Trainer("fwt_search.training.blobs:train_blobs", "fwt_search.training.blobs:BlobOptions")


def trainer_for(method: str, features: str) -> Trainer:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}: choose from {', '.join(METHODS)}")
    if method == "blob":
        return BLOBS
    return REGIONS if (method, features) == ("fwt", "siglip") else MIXTURES
