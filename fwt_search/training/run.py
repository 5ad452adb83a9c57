"""`train`: from labels to a model, by any method on any features."""

import warnings
from collections.abc import Callable
from typing import Any

from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath
from fwt_search.base.progress import Progress
from fwt_search.features.registry import load_features
from fwt_search.models.files import check_destination, save_model
from fwt_search.models.loading import as_model
from fwt_search.models.model import Model
from fwt_search.training.added_words import add_words
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.label_warnings import warn_of_doubtful_words
from fwt_search.training.methods import REGIONS, own_options, trainer_for
from fwt_search.training.options import TrainingOptions


def train(
    labels: AnyPath,
    out: AnyPath | None = None,
    *,
    method: str = "fwt",
    features: str = "siglip",
    add_to: Model | AnyPath | None = None,
    seed: int = 0,
    threads: int | None = None,
    offline: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], object] = warnings.warn,
    **options: Any,
) -> Model:
    """Train on a labels file or a folder of photos, and save the model as `out` if that is given.

    `options` are the method's own, such as `topics=50`. With `add_to`, the result is that model with the labels' new
    words added, by its own method and features.
    """
    common = TrainingOptions(method, seed, threads, progress, warn)
    if out is not None:
        check_destination(out)  # Every argument is checked before the photos are encoded.
    if add_to is None:
        chosen = load_features(
            features, best=trainer_for(method, features) is REGIONS, offline=offline, progress=progress
        )
        own_options(method, chosen, options)
        examples = load_examples(labels, chosen, common)
        warn_of_doubtful_words(examples, common)
        model = train_on(examples, common, **options)
    elif options or (method, features) != ("fwt", "siglip"):
        raise InputError("added words take the method, features and options of the model: leave those out")
    else:
        model = add_words(as_model(add_to, offline=offline, progress=progress), labels, common)
    if out is not None:
        save_model(model, out)
    return model


def train_on(examples: Examples, common: TrainingOptions, **options: Any) -> Model:
    if len(examples) < 2 or examples.labels.all():
        raise InputError("all photos have the same keywords: training needs photos with a word and photos without it")
    trainer = trainer_for(common.method, examples.features.name)
    if len(examples.words) < 2 and trainer is not REGIONS:
        raise InputError("this method chooses between words, so it needs two or more: label the other photos too")
    model = trainer.train(examples, own_options(common.method, examples.features, options), common)
    if model.frequencies is None:
        model.frequencies = examples.frequencies
    return model
