"""Adding words to a mixture model. Each word is fitted to its own photos, so the others stay as they are."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from fwt_search.arrays import normalized
from fwt_search.errors import InputError
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Text
from fwt_search.models.mixtures import MixtureScorer, MultiViewScorer
from fwt_search.models.model import Model
from fwt_search.models.paper_context import PaperTopics, WordPrior
from fwt_search.models.topics import topics_of_photos
from fwt_search.paths import AnyPath
from fwt_search.training.examples import Examples, TrainingOptions, load_examples
from fwt_search.training.hierarchies import PhotoMixtures
from fwt_search.training.mixtures import Density, MixtureOptions, scores_of


def add_words(model: Model, labels: AnyPath, common: TrainingOptions | None = None) -> Model:
    """A model that also knows the new words of a labels file or folder. The old training photos are not needed."""
    scorer, context, common = model.scorer, model.context, common or TrainingOptions()
    if not (
        isinstance(scorer, MixtureScorer | MultiViewScorer)
        and isinstance(context, WordPrior | PaperTopics)
        and model.frequencies is not None
    ):
        raise InputError("words can be added only to a mixture model: train this one again with all its labels")
    examples = load_examples(labels, model.features, common)
    new = [number for number, word in enumerate(examples.words) if model.word_id(word) is None]
    if not new:
        raise InputError(f"{labels} has no word that the model lacks")
    examples = examples.subset(np.flatnonzero(examples.labels[:, new].any(axis=1)))
    words, shown = [examples.words[number] for number in new], examples.labels[:, new]

    views = scorer.views if isinstance(scorer, MultiViewScorer) else (scorer,)
    photos = PhotoMixtures.fit(examples, views[0].centre, views[0].spread, MixtureOptions.photo_components, common)
    smoothing = Density.for_bags(len(examples.bag(0).vectors)).smoothing

    def grow(view: MixtureScorer) -> MixtureScorer:
        added = photos.fit_words(words, shown, view.columns, view.weights.shape[1], smoothing, common)
        old = view.weights, view.means, view.variances
        weights, means, variances = map(np.concatenate, zip(old, added, strict=True))
        return replace(view, weights=weights, means=means, variances=variances)

    frequencies = np.append(model.frequencies, shown.sum(axis=0))
    prior = normalized(frequencies + 0.5).astype(np.float32)
    if isinstance(context, PaperTopics):
        # p(word | topic) = p(topic | word) p(word) / p(topic), where a word's topics are those of its photos.
        topic_given_word = normalized(shown.T @ _topics_of(examples, model, context, common))
        topic_prior = topics_of_photos(csr_array(context.word_prior[None]), context.word_given_topic)[0]
        columns = (topic_given_word * prior[-len(new) :, None] / np.maximum(topic_prior, 0.1 / len(topic_prior))).T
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
