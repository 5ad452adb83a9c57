import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from fwt_search.training import metrics
from fwt_search.training.laplace import fit_posterior


def textbook_precision(scores, truth, retrievable):
    ranking = [right for _, right, can in sorted(zip(-scores, truth, retrievable, strict=True)) if can]
    return sum(sum(ranking[:rank]) / rank for rank, right in enumerate(ranking, 1) if right) / truth.sum()


@pytest.mark.parametrize("seed", range(10))
def test_measures_agree_with_a_textbook_loop(seed):
    random = np.random.default_rng(seed)
    scores, truth = random.integers(1, 6, (12, 9)) / 5, random.random((12, 9)) < 0.25
    top = np.zeros_like(truth)
    for photo in range(12):
        top[photo, sorted(range(9), key=lambda word: (-scores[photo, word], truth[photo, word]))[:5]] = True
    words, everything = np.flatnonzero(truth.any(axis=0)), np.ones_like(truth)
    found = metrics.summary(scores, truth)
    for name, indexed in (("label_map", everything), ("label_map_5", top)):
        expected = np.mean([textbook_precision(scores[:, x], truth[:, x], indexed[:, x]) for x in words])
        assert found[name] == pytest.approx(expected)
    photos = [textbook_precision(*row) for row in zip(scores, truth, everything, strict=True) if row[1].any()]
    assert found["image_map"] == pytest.approx(np.mean(photos))
    right = [(top[:, x] & truth[:, x]).sum() for x in words]
    assert found["recall"] == pytest.approx(np.mean(right / truth[:, words].sum(axis=0)))
    assert found["precision"] == pytest.approx(np.mean(right / np.maximum(top[:, words].sum(axis=0), 1)))
    assert found["n_plus"] == np.count_nonzero(right)


def test_a_model_that_says_the_same_of_everything_gets_the_worst_score():
    found = metrics.summary(np.full((8, 8), 0.5), np.eye(8, dtype=bool))
    assert (found["label_map"], found["image_map"], found["f1"], found["n_plus"]) == (1 / 8, 1 / 8, 0, 0)


def test_the_posterior_and_its_left_out_scores_agree_with_refitting():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 6))
    y, offsets = (x[:, 0] + random.normal(size=40) > 0).astype(float), random.normal(size=40)

    def refit(rows):
        def loss(weights):
            logits = x[rows] @ weights + offsets[rows]
            return weights @ weights / 2 + (np.logaddexp(0, logits) - y[rows] * logits).sum()

        return x @ minimize(loss, np.zeros(6)).x + offsets

    posterior = fit_posterior(*map(np.float32, (x @ x.T, y, offsets, np.zeros(40))))
    left_out = [refit(np.arange(40) != row)[row] for row in range(40)]
    np.testing.assert_allclose(posterior.logits, refit(slice(None)), atol=0.02)
    np.testing.assert_allclose(expit(posterior.left_out()), expit(left_out), atol=0.02)
    assert np.abs(expit(posterior.logits) - expit(left_out)).max() > 0.1
