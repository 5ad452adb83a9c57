"""`train`: from labels to a model, by any method on any features."""

import warnings
from collections.abc import Callable
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from fwt_search.errors import InputError
from fwt_search.features.registry import load_features
from fwt_search.models.files import check_destination, save_model
from fwt_search.models.model import Model
from fwt_search.paths import AnyPath
from fwt_search.progress import Progress
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.methods import trainer_for
from fwt_search.training.options import TrainingOptions

_MOST_LISTED = 8


def train(
    labels: AnyPath,
    out: AnyPath | None = None,
    *,
    method: str = "fwt",
    features: str = "siglip",
    seed: int = 0,
    threads: int | None = None,
    offline: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], object] = warnings.warn,
    **options: Any,
) -> Model:
    """Train on a labels file or a folder of photos, and save the model as `out` if that is given.

    `options` are the method's own, such as `topics=50`.
    """
    common = TrainingOptions(method, seed, threads, progress, warn)
    chosen = load_features(features, offline=offline, progress=progress)
    own_options(method, features, options)  # Every argument is checked before the photos are encoded.
    if out is not None:
        check_destination(out)
    examples = load_examples(labels, chosen, common)
    warn_of_single_examples(examples, common)
    model = train_on(examples, common, **options)
    if out is not None:
        save_model(model, out)
    return model


def train_on(examples: Examples, common: TrainingOptions, **options: Any) -> Model:
    if len(examples) < 2 or examples.labels.all():
        raise InputError("all photos have the same keywords: training needs photos with a word and photos without it")
    trainer = resolve_name(trainer_for(common.method, examples.features.name).function)
    model: Model = trainer(examples, own_options(common.method, examples.features.name, options), common)
    if model.frequencies is None:
        model.frequencies = examples.frequencies
    return model


def own_options(method: str, features: str, options: dict[str, Any]) -> Any:
    kind = resolve_name(trainer_for(method, features).options)
    known = [field.name for field in fields(kind)]
    if unknown := [name for name in options if name not in known]:
        wrong, right = (", ".join(name.replace("_", "-") for name in names) for names in (unknown, known))
        raise InputError(f"the method {method} on {features} features has no option {wrong}: it has {right}")
    return kind(**options)


def warn_of_single_examples(examples: Examples, common: TrainingOptions) -> None:
    if single := [word for word, count in zip(examples.words, examples.frequencies, strict=True) if count == 1]:
        more = f" and {len(single) - _MOST_LISTED:,} more" if len(single) > _MOST_LISTED else ""
        listed = ", ".join(map(repr, single[:_MOST_LISTED]))
        common.warn(f"Only one photo shows {listed}{more}. One example is too few to learn a word well: add more.")
