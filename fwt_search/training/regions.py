"""The default training: word scores on SigLIP regions, under topics and a calibration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fwt_search.features.interface import Floats
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.models.builtin import builtin_model
from fwt_search.models.open_model import OpenModel, embed_phrase
from fwt_search.models.text_evidence import read_text
from fwt_search.models.trained_model import TrainedMeanings, TrainedModel
from fwt_search.models.trained_scorer import Frame
from fwt_search.training.examples import Examples
from fwt_search.training.options import TopicOptions, TrainingOptions
from fwt_search.training.tags import Tags
from fwt_search.training.trained_context import HeldOut, fit_context
from fwt_search.training.words import FittedWords, fit_words


def train_regions(examples: Examples, options: TopicOptions, common: TrainingOptions) -> TrainedModel:
    return with_context(examples, fit_examples(examples, common), options, common)


def embed_words(default: OpenModel, words: Sequence[str], common: TrainingOptions) -> Floats:
    """(words, dimensions). A built-in word's embedding is of a description that rules out its other senses."""

    def embed(word: str) -> Floats:
        known = default.word_id(default.lexicon.key(word))
        return embed_phrase(default.features.encoder, word) if known is None else default.scorer.embeddings[known]

    return np.array(list(common.map("Reading words", embed, words)), np.float32)


def fit_examples(examples: Examples, common: TrainingOptions, frame: Frame | None = None) -> FittedWords:
    default = builtin_model(_siglip(examples))
    embeddings, codec = embed_words(default, examples.words, common), default.features.codec
    return fit_words(examples, embeddings, frame or replace(default.scorer, rivals=None), codec, common)


def with_context(
    examples: Examples, fitted: FittedWords, options: TopicOptions, common: TrainingOptions
) -> TrainedModel:
    features = _siglip(examples)
    lexicon, meanings = examples.vocabulary.lexicon(), TrainedMeanings(features, fitted.scorer)
    ids = {word: number for number, word in enumerate(examples.words)}
    texts = list(common.map("Reading text", lambda text: read_text(text, lexicon, ids, meanings), examples.texts))
    held = HeldOut(fitted.held_out, examples.labels, texts, Tags.read(examples, options.tag_photos))
    model = TrainedModel(examples.vocabulary, features, fitted.scorer, fit_context(held, options, common))
    model.frequencies = examples.frequencies
    return model


def _siglip(examples: Examples) -> SiglipFeatures:
    assert isinstance(examples.features, SiglipFeatures)
    return examples.features
