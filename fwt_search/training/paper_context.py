"""Choosing and calibrating the paper's contexts, from any scorer's scores for a validation split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from fwt_search.features.interface import Floats
from fwt_search.models.paper_context import PaperTopics, WordPrior
from fwt_search.models.topics import perplexity, topics_of_photos, word_prior
from fwt_search.training import metrics
from fwt_search.training.calibration import best_cut, fit_logistic
from fwt_search.training.examples import Examples
from fwt_search.training.mixture_options import PaperOptions
from fwt_search.training.options import TrainingOptions
from fwt_search.training.splits import Rows
from fwt_search.training.tags import Tags, tag_cuts

C = TypeVar("C", WordPrior, PaperTopics)

# The search starts from the first of each, and leaves it only for a gain.
TOPICS = (50, 10, 25, 100, 250)
CANDIDATES = (20, 10, 30, 50)
RARITIES = (0.0, 0.25, 0.5, 1.0)
SHARPNESS = (4.0, 1.0, 2.0, 8.0, 16.0, 32.0)
"""In nats between a typical photo's first word and its twentieth."""


@dataclass(frozen=True)
class Validation:
    scores: Floats
    truth: NDArray[np.bool_]
    """(photos, words)"""

    def sharpnesses(self) -> list[float]:
        best = np.sort(self.scores)[:, -20:]
        return [nats / max(float(np.mean(best[:, -1] - best[:, 0])), 0.01) for nats in SHARPNESS]

    def probabilities(self, context: C) -> Floats:
        return np.array([context.infer(scores).probabilities for scores in self.scores])

    def quality(self, context: C) -> float:
        """The sum of the paper's measures."""
        found = self.probabilities(context)
        return sum(metrics.label_map(found, self.truth, top) for top in (5, 20)) + metrics.image_map(found, self.truth)

    def calibration(self, context: C) -> dict[str, Any]:
        """The slope by logistic regression on the log shares, and then the bias at which 0.5 gives the best F1."""
        logs = logit(self.probabilities(replace(context, slope=1.0, bias=0.0)).astype(np.float64))
        x, y = logs[np.isfinite(logs)], self.truth[np.isfinite(logs)]
        if not len(x):
            return {}
        line, _ = fit_logistic(np.column_stack([x, np.ones_like(x)]), y, np.ones_like(x), (1.0, 0.0))
        # A steeper curve would round likely words to 1 and tie them; a flatter one comes only from too few photos.
        slope = float(line[0].clip(0.1, 2.0))
        # Cuts that give a photo from half to five times as many words as its labels have.
        cuts = np.quantile(x, 1 - np.minimum(np.geomspace(0.5, 5, 21) * self.truth.sum() / len(x), 0.9))
        cut = best_cut(cuts, [metrics.annotation_scores(logs >= cut, self.truth)["f1"] for cut in cuts])
        # Where photos are easy there is a wide gap around the best cut, and its middle is safest.
        shares = np.exp([x[x >= cut].min(), x[x < cut].max(initial=-np.inf)])
        return {"slope": slope, "bias": -slope * float(np.log(shares.mean()))}


def coordinate_ascent(choices: Mapping[str, Sequence[Any]], quality: Callable[..., float]) -> dict[str, Any]:
    """The best settings that changing one at a time finds, in two passes."""
    best, measure = {name: values[0] for name, values in choices.items()}, cache(quality)
    for name in [*choices] * 2:
        if len(choices[name]) > 1:
            best[name] = max([best[name], *choices[name]], key=lambda value: measure(**best | {name: value}))
    return best


def fit_word_prior(labels: NDArray[np.bool_], validation: Validation) -> WordPrior:
    prior = word_prior(labels.sum(axis=0))
    context = max((WordPrior(prior, sharpness) for sharpness in validation.sharpnesses()), key=validation.quality)
    return replace(context, **validation.calibration(context))


def fit_paper_topics(
    examples: Examples, fitting: Rows, validation: Validation, options: PaperOptions, common: TrainingOptions
) -> PaperTopics:
    """Settings are chosen with topics of the `fitting` rows; the topics returned are of all the examples."""
    tags = Tags.read(examples, len(examples) + 1 if options.tags == "none" else options.tag_photos)
    prior = word_prior(examples.labels[fitting].sum(axis=0))

    def fit(rows: Rows, topics: int) -> tuple[Floats, Floats]:
        return tags.fit_topics(examples.labels, rows, topics, common.seed, joint=options.tags == "joint")

    most = min(int(examples.labels[fitting].any(axis=1).sum()), len(examples.words))
    sizes = [options.topics] if options.topics else list(dict.fromkeys(min(size, most) for size in TOPICS))
    tried = dict(zip(sizes, common.map("Fitting topics", lambda size: fit(fitting, size)[0], sizes), strict=True))
    if options.topics_by == "perplexity":
        unseen = csr_array(validation.truth.astype(np.float64))
        sizes = [min(sizes, key=lambda size: perplexity(unseen, tried[size], prior))]

    def quality(topics: int, **settings: Any) -> float:
        common.report("Choosing settings", 0, None)
        return validation.quality(PaperTopics(tried[topics], prior, **settings))

    choices: dict[str, Sequence[Any]] = {
        "sharpness": validation.sharpnesses(),
        "topics": sizes,
        "rarity": RARITIES if options.rarity is None else [float(options.rarity)],
        "candidates": [options.candidates] if options.candidates else CANDIDATES,
    }
    settings = coordinate_ascent(choices, quality)
    topics = settings.pop("topics")
    settings |= validation.calibration(PaperTopics(tried[topics], prior, **settings))
    word_given_topic, tag_given_topic = fit(np.arange(len(examples)), topics)
    if tags.names:
        topic_given_photo = topics_of_photos(csr_array(examples.labels.astype(np.float64)), word_given_topic)
        cuts = tag_cuts(topic_given_photo, tag_given_topic, tags.counts)
        settings |= {"tags": tags.names, "tag_given_topic": tag_given_topic, "tag_cuts": cuts}
    return PaperTopics(word_given_topic, word_prior(examples.frequencies), **settings)
