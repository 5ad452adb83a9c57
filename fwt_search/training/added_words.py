"""Adding words to a trained model. Each word is fitted alone, so the others keep their scores."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fwt_search.base.arrays import normalized
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Text
from fwt_search.models.mixtures import MixtureScorer, MultiViewScorer
from fwt_search.models.model import Model
from fwt_search.models.paper_context import PaperTopics, WordPrior
from fwt_search.models.topics import topics_of_photos, word_prior
from fwt_search.models.trained_context import TrainedContext
from fwt_search.models.trained_model import TrainedModel
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.hierarchies import PhotoMixtures
from fwt_search.training.label_warnings import warn_of_doubtful_words
from fwt_search.training.mixture_options import MixtureOptions
from fwt_search.training.mixtures import Density, scores_of
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.regions import fit_examples, with_context

_CANNOT_GROW = "words can be added only to a model that was trained by the method fwt or sml"


def add_words(model: Model, labels: AnyPath, common: TrainingOptions | None = None) -> Model:
    """A model that also knows the new words of a labels file or folder. The old training photos are not needed."""
    common = common or TrainingOptions()
    if isinstance(model, TrainedModel):
        return _add_to_regions(model, labels, common)
    return _add_to_mixtures(model, labels, common)


def _add_to_regions(model: TrainedModel, labels: AnyPath, common: TrainingOptions) -> TrainedModel:
    """The other words keep their very probabilities."""
    if not isinstance(old := model.context, TrainedContext) or model.frequencies is None:
        raise InputError(_CANNOT_GROW)
    examples = load_examples(labels, model.features, common).new_to(model.vocabulary)
    warn_of_doubtful_words(examples, common, model.vocabulary.words)
    if examples.labels.all():
        raise InputError("every photo has every new word: add photos that do not show it, with empty keywords")
    fitted = fit_examples(examples, common, model.scorer.frame)
    new = with_context(examples, fitted, TopicOptions(topics=1), common).context
    by_word: dict[str, Any] = {
        x: np.concatenate([getattr(old, x), getattr(new, x)]) for x in ("slopes", "biases", "floors")
    }
    vocabulary = replace(model.vocabulary, words=(*model.vocabulary.words, *examples.words))
    grown = TrainedModel(vocabulary, model.features, model.scorer.joined(fitted.scorer), replace(old, **by_word))
    grown.frequencies = np.concatenate([model.frequencies, examples.frequencies])
    return grown


def _add_to_mixtures(model: Model, labels: AnyPath, common: TrainingOptions) -> Model:
    scorer, context = model.scorer, model.context
    if not (
        isinstance(scorer, MixtureScorer | MultiViewScorer)
        and isinstance(context, WordPrior | PaperTopics)
        and model.frequencies is not None
    ):
        raise InputError(_CANNOT_GROW)
    examples = load_examples(labels, model.features, common)
    examples = examples.subset(np.flatnonzero(examples.new_to(model.vocabulary).labels.any(axis=1)))
    new = examples.new_to(model.vocabulary)
    warn_of_doubtful_words(new, common, model.vocabulary.words)
    words, shown = new.words, new.labels

    views = scorer.views if isinstance(scorer, MultiViewScorer) else (scorer,)
    photos = PhotoMixtures.fit(examples, views[0].centre, views[0].spread, MixtureOptions.photo_components, common)
    smoothing = Density.for_bags(len(examples.bag(0).vectors)).smoothing

    def grow(view: MixtureScorer) -> MixtureScorer:
        added = photos.fit_words(words, shown, view.columns, view.weights.shape[1], smoothing, common)
        old = view.weights, view.means, view.variances
        weights, means, variances = map(np.concatenate, zip(old, added, strict=True))
        return replace(view, weights=weights, means=means, variances=variances)

    frequencies = np.append(model.frequencies, new.frequencies)
    prior = word_prior(frequencies)
    if isinstance(context, PaperTopics):
        # p(word | topic) = p(topic | word) p(word) / p(topic), where a word's topics are those of its photos.
        topic_given_word = normalized(shown.T @ _topics_of(examples, model, context, common))
        topic_prior = topics_of_photos(csr_array(context.word_prior[None]), context.word_given_topic)[0]
        columns = (topic_given_word * prior[-len(words) :, None] / np.maximum(topic_prior, 0.1 / len(topic_prior))).T
        table = normalized(np.hstack([context.word_given_topic, columns])).astype(np.float32)
        context = replace(context, word_given_topic=table)
    grown = replace(scorer, views=tuple(map(grow, views))) if isinstance(scorer, MultiViewScorer) else grow(scorer)
    vocabulary = replace(model.vocabulary, words=(*model.vocabulary.words, *words))
    result = Model(vocabulary, model.features, grown, replace(context, word_prior=prior))
    result.frequencies = frequencies
    return result


def _topics_of(examples: Examples, model: Model, context: PaperTopics, common: TrainingOptions) -> Floats:
    """(photos, topics): from what the model sees, with the labels that it knows as each photo's text."""
    topics = []
    for scores, labels in zip(scores_of(model.scorer, examples, common), examples.labels, strict=True):
        text = Text(keywords=tuple(examples.words[word] for word in np.flatnonzero(labels)))
        topics.append(context.infer(scores, model.read(text)).topics)
    return np.array(topics)
