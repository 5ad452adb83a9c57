"""`evaluate`: a model's figures on labelled photos."""

import warnings
from collections.abc import Callable

import numpy as np

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath
from fwt_search.base.progress import Progress
from fwt_search.evaluation.correspondence import correspondence
from fwt_search.evaluation.frequent_words import frequent20
from fwt_search.evaluation.masks import Masks
from fwt_search.evaluation.terms import NO_WORD, term_of, truth_by_column
from fwt_search.features.interface import Floats, Records
from fwt_search.models.interface import Text
from fwt_search.models.loading import as_model
from fwt_search.models.model import Model
from fwt_search.training import metrics
from fwt_search.training.examples import Examples, load_examples
from fwt_search.training.labels import quoted
from fwt_search.training.options import TrainingOptions


def evaluate(
    model: Model | AnyPath,
    labels: AnyPath,
    *,
    masks: AnyPath | None = None,
    text: bool = True,
    threads: int | None = None,
    offline: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> dict[str, float]:
    """The figures of a model, or of the one in a file, by name. `text=False` ignores the text around the photos."""
    options = TrainingOptions(threads=threads, progress=progress, warn=warn)
    model = as_model(model, offline=offline, progress=progress)
    if masks is not None:
        Masks.read(masks)  # A mistyped folder should not cost the encoding.
    examples = load_examples(labels, model.features, options)
    figures = evaluate_on(model, examples, options, text=text)
    return figures if masks is None else figures | correspondence(model, examples, masks, options)


def evaluate_on(model: Model, examples: Examples, options: TrainingOptions, *, text: bool = True) -> dict[str, float]:
    scores, truth = scores_and_truth(model, examples, options, text=text)
    matches = scores >= MATCH_PROBABILITY
    return {
        "photos": len(examples),
        "words": int(truth.any(axis=0).sum()),
        **metrics.summary(scores, truth),
        "match_f1": metrics.annotation_scores(matches, truth)["f1"],
        "match_length": float(matches.sum(axis=1).mean()),
        **frequent20(model, examples, options),
    }


def scores_and_truth(
    model: Model, examples: Examples, options: TrainingOptions, *, text: bool = True
) -> tuple[Floats, metrics.Truth]:
    """Both (photos, words). All of a trained model's words compete; of the built-in ones, only those of the labels."""
    terms = [term_of(model, word) for word in examples.words]
    ids = {term: model.word_id(term) for term in terms}
    if model.frequencies is not None:
        ids |= {word: number for number, word in enumerate(model.vocabulary.words)}
    known = {term: number for term, number in ids.items() if number is not None}
    others = [term for term in ids if term not in known]
    if others and model.meanings is None:
        if len(others) == len(set(terms)):
            raise InputError(f"the model knows none of the labels' words: {quoted(others)}")
        options.warn(f"Left out the words that the model does not know: {quoted(others)}")
        others = []

    def annotate(photo: int) -> tuple[Floats, Records]:
        said = model.annotate(np.array([examples.code(photo)]), [examples.texts[photo] if text else Text()])
        return said.fused[:, list(known.values())], said.summaries

    annotated = options.map("Annotating photos", annotate, range(len(examples)))
    scores, summaries = map(np.concatenate, zip(*annotated, strict=True))
    if others:  # As a search would find them.
        codes, scanners = examples.codes(), options.map("Looking for other words", model.scanner, others)
        scores = np.column_stack([scores, *(scanner(codes, summaries) for scanner in scanners if scanner)])
    columns = {term: number for number, term in enumerate([*known, *others])}
    return scores, truth_by_column(examples.labels, (columns.get(term, NO_WORD) for term in terms), len(columns))
