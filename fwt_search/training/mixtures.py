"""Training the Feature-Word-Topic paper's own system: mixture hierarchies under a word prior (SML) or topics (FWT)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_search.features.interface import Floats
from fwt_search.models.mixtures import MixtureScorer, MultiViewScorer, stride_for
from fwt_search.models.model import Model
from fwt_search.models.paper_context import WordPrior
from fwt_search.models.parts import Context, Scorer
from fwt_search.models.topics import word_prior
from fwt_search.training.examples import Examples
from fwt_search.training.hierarchies import PhotoMixtures
from fwt_search.training.mixture_options import MixtureOptions, PaperOptions
from fwt_search.training.options import TrainingOptions
from fwt_search.training.paper_context import Validation, coordinate_ascent, fit_paper_topics, fit_word_prior
from fwt_search.training.splits import validation_rows

VIEW_WEIGHTS = (1.0, 0.25, 0.5, 2.0, 4.0)
_SAMPLE_PHOTOS = 100
_MANY_VECTORS = 200
_MOST_VALIDATION = 500
"""Each setting that is tried annotates all of them again."""


@dataclass(frozen=True)
class Density:
    """How fine a word's mixture can be."""

    components: int
    smoothing: float
    """Added to each variance, as a share of that dimension's variance over all photos."""

    @classmethod
    def for_bags(cls, size: int) -> "Density":
        """A few regions a photo cannot fill many components, nor say much about their variances."""
        return cls(64, 3e-4) if size >= _MANY_VECTORS else cls(8, 0.2)


def train_mixtures(examples: Examples, options: MixtureOptions, common: TrainingOptions) -> Model:
    """Settings are chosen on a validation split, which then joins the rest for the final fit, as in section 7.4."""
    views = options.columns(examples.features)
    centre, spread, bag_size = _survey(examples, common.seed)
    photos = PhotoMixtures.fit(examples, centre, spread, options.photo_components, common)
    density = Density.for_bags(bag_size)
    components = options.word_components or density.components

    def fit_views(labels: NDArray[np.bool_]) -> tuple[MixtureScorer, ...]:
        fitted = (photos.fit_words(examples.words, labels, x, components, density.smoothing, common) for x in views)
        return tuple(
            MixtureScorer(centre, spread, columns, *mixtures, len(examples.words), stride_for(bag_size))
            for columns, mixtures in zip(views, fitted, strict=True)
        )

    fitting, held = validation_rows(examples.labels, common.seed, _MOST_VALIDATION)
    trial = fit_views(examples.labels & np.isin(np.arange(len(examples)), fitting)[:, None])
    scores = [scores_of(view, examples.subset(held), common) for view in trial]
    weights = _weigh_views(scores, examples.labels[held], word_prior(examples.frequencies))
    validation = Validation(MultiViewScorer(trial, weights).combine(scores), examples.labels[held])
    context: Context
    if isinstance(options, PaperOptions):
        context = fit_paper_topics(examples, fitting, validation, options, common)
    else:
        context = fit_word_prior(examples.labels, validation)
    final = fit_views(examples.labels)
    scorer = final[0] if len(final) == 1 else MultiViewScorer(final, weights)
    return Model(examples.vocabulary, examples.features, scorer, context)


def scores_of(scorer: Scorer, examples: Examples, common: TrainingOptions) -> Floats:
    """(photos, words)"""

    def score(photo: int) -> Floats:
        return np.asarray(scorer.score(examples.bag(photo).vectors)["scores"])

    return np.array(list(common.map("Scoring photos", score, range(len(examples)))))


def _survey(examples: Examples, seed: int) -> tuple[Floats, Floats, int]:
    """From a sample of the photos: each dimension's mean and standard deviation, and the size of a bag."""
    sample = np.random.default_rng(seed).permutation(len(examples))[:_SAMPLE_PHOTOS]
    vectors = np.concatenate([bag.vectors for bag in examples.subset(sample).bags()], dtype=np.float64)
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    # A dimension that is constant here, as colour is in grey photos, holds only rounding noise: never scale that up.
    spread = np.where(spread > 1e-6 * np.abs(vectors).max(), spread, max(spread.max(), 1.0))
    return centre.astype(np.float32), spread.astype(np.float32), len(vectors) // len(sample)


def _weigh_views(scores: Sequence[Floats], truth: NDArray[np.bool_], prior: Floats) -> tuple[float, ...]:
    """The first view has weight one."""

    def quality(**weights: float) -> float:
        validation = Validation(np.tensordot(np.array([*weights.values()], np.float32), scores, 1), truth)
        return validation.quality(WordPrior(prior, 2 * validation.sharpnesses()[0]))

    choices = {f"view{number}": VIEW_WEIGHTS if number else (1.0,) for number in range(len(scores))}
    return tuple(coordinate_ascent(choices, quality).values())
