"""Each equation against a slow loop that follows the paper's text."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import multivariate_normal

from fwt_search.models import mixtures, paper_context, topics
from fwt_search.models.mixtures import MixtureScorer, MultiViewScorer, moments
from fwt_search.models.paper_context import PaperTopics, WordPrior
from fwt_search.models.parts import TextEvidence
from fwt_search.training import hierarchies
from fwt_search.training.hierarchies import Mixture
from fwt_search.training.metrics import annotation_scores
from fwt_search.training.paper_context import Validation, coordinate_ascent
from fwt_search.training.tags import Tags, common_tags


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def gaussian(x, mean, variance):
    return multivariate_normal.pdf(x, mean, np.diag(variance))


def some_mixture(random, *shape):
    weights = random.dirichlet(np.ones(shape[-1]), shape[:-1])
    return Mixture(weights, random.normal(size=(*shape, 3)), random.uniform(0.5, 2, (*shape, 3)))


def some_topics(random, **settings):
    return PaperTopics(random.dirichlet(np.ones(12), 4), random.dirichlet(np.ones(12)), 1.5, 5, **settings)


def shares(probabilities):
    """Undoes the curve of a context that is not calibrated."""
    return probabilities / (1 - probabilities)


@pytest.mark.parametrize("level", ["patches", "components"])
def test_mixture_em(random, level):
    lower, upper = some_mixture(random, 20), some_mixture(random, 4)
    if level == "patches":
        lower = Mixture(np.ones(20), lower.means, np.zeros((20, 3)))
    h = np.zeros((4, 20))
    for i, j in np.ndindex(4, 20):
        trace = np.trace(np.linalg.inv(np.diag(upper.variances[i])) @ np.diag(lower.variances[j]))
        h[i, j] = gaussian(lower.means[j], upper.means[i], upper.variances[i]) * np.exp(-trace / 2) * upper.weights[i]
    h /= h.sum(axis=0)

    rows = moments(lower.means)
    rows[:, 3:6] += lower.variances
    found = hierarchies.em_step(rows, lower.weights, upper, 0.01)
    for i in range(4):
        share = h[i] * lower.weights / (h[i] @ lower.weights)
        mean = sum(share[j] * lower.means[j] for j in range(20))
        variance = sum(share[j] * (lower.variances[j] + (lower.means[j] - mean) ** 2) for j in range(20))
        assert found.weights[i] == pytest.approx(h[i] @ lower.weights / lower.weights.sum())
        assert found.means[i] == pytest.approx(mean)
        assert found.variances[i] == pytest.approx(variance + 0.01)


def test_scores_are_mean_log_likelihood_ratios(random):
    words, bag = some_mixture(random, 5, 2), random.normal(size=(7, 4))
    centre, spread, columns = random.normal(size=4), random.uniform(1, 2, 4), np.array([0, 1, 3])
    scorer = MixtureScorer(centre, spread, columns, *words, background_words=4, stride=2)
    densities = np.zeros((7, 5))
    for n, w, i in np.ndindex(7, 5, 2):
        x = ((bag[n] - centre) / spread)[columns]
        densities[n, w] += words.weights[w, i] * gaussian(x, words.means[w, i], words.variances[w, i])
    ratios = np.log(densities / densities[:, :4].mean(axis=1, keepdims=True) + mixtures.BACKGROUND)
    assert scorer.score(bag)["scores"] == pytest.approx(ratios[::2].mean(axis=0))
    assert scorer.region_scores(bag, 3) == pytest.approx(ratios[:, 3])
    both = MultiViewScorer((scorer, replace(scorer, stride=1)), (1.0, 0.5))
    assert both.score(bag)["scores"] == pytest.approx(ratios[::2].mean(axis=0) + 0.5 * ratios.mean(axis=0))


def test_plsa_em(random):
    counts = random.integers(0, 3, (6, 5)) + np.eye(6, 5) + np.eye(6, 5, -1)
    word_given_topic, topic_given_photo = random.dirichlet(np.ones(5), 3), random.dirichlet(np.ones(3), 6)
    words, photos = np.zeros((3, 5)), np.zeros((6, 3))
    for n, j in np.ndindex(6, 5):
        joint = word_given_topic[:, j] * topic_given_photo[n]
        words[:, j] += counts[n, j] * joint / joint.sum()
        photos[n] += counts[n, j] * joint / joint.sum() / counts[n].sum()
    found = topics.em_step(csr_array(counts), word_given_topic, topic_given_photo)
    assert found[0] == pytest.approx(words / words.sum(axis=1, keepdims=True))
    assert found[1] == pytest.approx(photos)


def test_equation_12(random):
    scores, prior = random.normal(size=12), random.dirichlet(np.ones(12))
    joint = np.exp(3 * scores) * prior
    assert shares(WordPrior(prior, 3.0).infer(scores).probabilities) == pytest.approx(joint / joint.sum())


@pytest.mark.parametrize(
    ("posterior", "rarity", "tagged"), [(False, 0, False), (True, 0, False), (False, 0.5, False), (False, 0, True)]
)
def test_equations_1_and_7_to_11(random, posterior, rarity, tagged):
    tag_given_topic = random.dirichlet(np.ones(2), 4)
    context = some_topics(
        random, posterior=posterior, rarity=rarity, tags=("paris", "rome"), tag_given_topic=tag_given_topic
    )
    scores, prior = random.normal(size=12), context.word_prior
    table = 0.99 * context.word_given_topic + 0.01 * prior
    likelihood = np.exp(1.5 * scores) / (prior if posterior else 1)
    candidates = sorted(range(12), key=lambda w: -likelihood[w])[:5]
    psi = {w: likelihood[w] - likelihood[candidates[-1]] for w in candidates}
    evidence = [(psi[w] / sum(psi.values()), table[:, w]) for w in candidates]
    if tagged:
        evidence += [(1, tag_given_topic[:, 1]), (1, table[:, 7])]
    topic = np.full(4, 0.25)
    for _ in range(paper_context.ROUNDS):
        topic = sum(weight * topic * column / (topic @ column) for weight, column in evidence)
        topic /= topic.sum()
    expected = np.array([psi.get(w, 0) * (topic @ table[:, w]) / prior[w] ** rarity for w in range(12)])

    text = TextEvidence(np.eye(12)[7], np.zeros(12), frozenset({"rome", "unheard"})) if tagged else None
    found = context.infer(scores, text)
    assert found.topics == pytest.approx(topic, abs=1e-8)
    assert shares(found.probabilities) == pytest.approx(expected / expected.sum())


def test_equal_scores_give_no_word_and_no_nan(random):
    for text in (None, TextEvidence(np.zeros(12), np.zeros(12), frozenset({"unheard"}))):
        found = some_topics(random).infer(np.zeros(12), text)
        assert not found.probabilities.any()
        assert found.topics.sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", ["sml", "fwt"])
def test_calibration_moves_the_cut_and_no_ranking(random, kind):
    truth = random.random((150, 12)) < 0.25
    validation = Validation(0.3 * (2 * truth + random.normal(size=truth.shape)), truth)
    raw = some_topics(random)
    raw = WordPrior(np.full(12, 1 / 12), 1.0) if kind == "sml" else replace(raw, candidates=8)
    before, after = (validation.probabilities(x) for x in (raw, replace(raw, **validation.calibration(raw))))
    assert (np.argsort(before, axis=None, stable=True) == np.argsort(after, axis=None, stable=True)).all()
    best = max(annotation_scores(after >= cut, truth)["f1"] for cut in np.linspace(0.02, 0.98, 49))
    assert annotation_scores(after >= 0.5, truth)["f1"] > best - 0.02
    assert not (before >= 0.5).any()


def scenes(random, photos):
    """Each photo has three of the five words of one of six scenes."""
    counts = np.zeros((photos, 30))
    for row in counts:
        row[5 * random.integers(6) + random.permutation(5)[:3]] = 1
    return csr_array(counts)


def test_perplexity_is_least_near_the_true_number_of_topics(random):
    seen, unseen, prior = scenes(random, 200), scenes(random, 60), np.full(30, 1 / 30)
    found = {size: topics.perplexity(unseen, topics.fit_topics(seen, size), prior) for size in (1, 2, 8, 60)}
    assert min(found, key=found.get) == 8
    assert found[1] == pytest.approx(28, rel=0.1)


def test_only_joint_tags_pull_the_topics(random):
    labels, rows = scenes(random, 100).toarray() > 0, np.arange(100)
    tags = Tags(tuple(map(str, range(40))), csr_array(1.0 * (random.random((100, 40)) < 0.3)))
    assert (tags.fit_topics(labels, rows, 6, 0)[0] == topics.fit_topics(csr_array(1.0 * labels), 6)).all()
    words, tagged = tags.fit_topics(labels, rows, 6, 0, joint=True)
    assert words.sum(axis=1) + tagged.sum(axis=1) == pytest.approx(1)
    assert words.sum(axis=1).max() < 0.5


def test_the_tag_filter():
    said = [frozenset({"sea", "us", "a" * 10, "a" * 11, "d90"})] * 20 + [frozenset({"rare"})] * 19
    assert common_tags(said, 20) == ["a" * 10, "sea"]


def test_the_search_keeps_its_start_unless_it_gains():
    assert coordinate_ascent({"a": (1, 2, 3), "b": (5, 4)}, lambda a, b: -abs(a - 2)) == {"a": 2, "b": 5}


@pytest.mark.parametrize("gap", [0, 1e-6, 1e-4, 1e-2])
def test_a_near_tie_with_the_last_candidate_does_not_magnify_rounding(gap):
    even = np.full(6, 1 / 6, np.float32)
    context = PaperTopics(even[None], even, sharpness=0.4, candidates=4, slope=0.45, bias=0.8)
    one, other = (context.infer(np.float32([0, 0, -1 + gap + x, -1, -5, -5])).probabilities for x in (0, 2e-6))
    assert one[2] < other[2] < one[2] + 1e-4
