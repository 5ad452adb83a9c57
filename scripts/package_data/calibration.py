"""Fitting the few weights of the default model. All words share them, so none is fitted to any one word."""

from dataclasses import replace

import numpy as np

from fwt_search.models.interface import Text
from fwt_search.models.open_model import OpenModel
from fwt_search.models.region_scorer import pool
from fwt_search.models.tempered import log_priors
from fwt_search.training.calibration import best_cut, fit_logistic
from scripts.common.photo_sets import PhotoSet, encoded, f1

LEAST_PHOTOS = 3
CUTS = np.linspace(-2, 0.5, 26)
ROUNDS = 3
"""The topics depend on the weights, and the weights on the topics."""


def calibrate(model: OpenModel, sets: list[PhotoSet]) -> dict[str, dict[str, float]]:
    codes = [encoded(photos.files, model.features).codes() for photos in sets]
    for _ in range(ROUNDS):
        evidence, truth, importance = [], [], []
        for photos, code in zip(sets, codes, strict=True):
            summaries = model.annotate(code, [Text()] * len(code)).summaries
            words = photos.truth(LEAST_PHOTOS)
            evidence += [best_evidence(model, model.lexicon.key(word), code, summaries) for word in words]
            truth += words.values()
            importance += [1 / len(words)] * len(words)
        whole, best, mean, topics, prior, bias = fit(evidence, truth, importance)
        scorer = {"whole_weight": whole, "best_weight": best, "mean_weight": mean}
        context = {"topic_weight": topics, "prior_weight": prior, "bias": bias}
        context["mention_weight"] = model.context.mention_weight
        parts = replace(model.scorer, **scorer), replace(model.context, **context)
        model = OpenModel(model.vocabulary, model.features, *parts)
    return {"scorer": scorer, "context": context}


def best_evidence(model: OpenModel, term: str, codes: np.ndarray, summaries: np.ndarray) -> np.ndarray:
    """(photos, 6): the terms of the logit, for the kind of the word that is likeliest in each photo."""
    terms = np.array(
        [
            np.broadcast_arrays(*pool(x.shares(codes, summaries)), *log_priors(x.expected(summaries), x.prior), 1)
            for x in model.concepts(term)
        ]
    )
    scorer, context = model.scorer, model.context
    weights = np.array(
        [scorer.whole_weight, scorer.best_weight, scorer.mean_weight, context.topic_weight, context.prior_weight, 0]
    )
    return terms[(weights @ terms).argmax(axis=0), :, np.arange(len(codes))]


def fit(evidence: list[np.ndarray], truth: list[np.ndarray], importance: list[float]) -> list[float]:
    """Logistic regression in which rare words count nearly as much as common ones; then the bias of best mean F1."""
    x, y = np.vstack(evidence), np.concatenate(truth)
    counts = np.concatenate(
        [(1 + t) * share / (t.sum() + 3) ** 0.8 for t, share in zip(truth, importance, strict=True)]
    )
    weights, _ = fit_logistic(x, y, counts, np.zeros(x.shape[1]), strength=0)

    def mean_f1(cut: float) -> float:
        found = [word @ weights >= cut for word in evidence]
        return np.average([f1(*pair) for pair in zip(found, truth, strict=True)], weights=importance)

    weights[-1] -= best_cut(CUTS, [mean_f1(cut) for cut in CUTS])
    return weights.round(3).tolist()
