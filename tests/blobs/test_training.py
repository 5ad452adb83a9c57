from itertools import product
from typing import get_args

import numpy as np
import pytest

from fwt_search.base.errors import InputError
from fwt_search.training import blob_tables, clusters
from fwt_search.training.blobs import BLOB_SMOOTHING, MOST_AXES, WORD_SMOOTHING, BlobOptions, Space, link

TEN = list(product(get_args(blob_tables.MatrixName), get_args(blob_tables.TableName)))


@pytest.fixture
def counts():
    random = np.random.default_rng(0)
    words = (random.random((30, 6)) < 0.3) | np.eye(6, dtype=bool)[np.arange(30) % 6]
    return words.astype(float), random.multinomial(5, np.full(8, 1 / 8), 30).astype(float)


def rows_to_one(links):
    return links / links.sum(axis=1, keepdims=True)


def textbook_tf_idf(counts):
    photos_with = (counts > 0).sum(axis=0)
    return np.array(
        [[x / max(row) * np.log(len(counts) / n) for x, n in zip(row, photos_with, strict=True)] for row in counts]
    )


def textbook_svd(matrix):
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    rank = next(r for r in range(1, len(s) + 1) if sum(s[:r] ** 2) >= 0.95 * sum(s**2))
    return u[:, :rank] * s[:rank] @ vt[:rank]


def textbook_em(words, blobs):
    table = rows_to_one(blobs.T @ words)
    for _ in range(blob_tables.EM_ROUNDS):
        expected = np.zeros_like(table)
        for photo, word in zip(*np.nonzero(words), strict=True):
            sources = blobs[photo] * table[:, word]
            expected[:, word] += words[photo, word] * sources / sources.sum()
        table = rows_to_one(expected)
    return table


@pytest.mark.parametrize(("matrix", "table"), TEN)
def test_each_table_is_the_papers(counts, matrix, table):
    words, blobs = map(textbook_tf_idf, counts) if matrix == "m2" else counts
    if table.startswith("svd"):
        words, blobs = textbook_svd(words), textbook_svd(blobs)
    links = np.array([[b @ w for w in words.T] for b in blobs.T])
    if table.endswith("cosine"):
        links /= np.outer(np.linalg.norm(blobs, axis=0), np.linalg.norm(words, axis=0))
    expected = textbook_em(words, blobs) if table == "em" else rows_to_one(links.clip(0))
    assert blob_tables.word_given_blob(*counts, matrix, table) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("matrix", "table"), TEN)
def test_unused_and_universal_terms_still_give_distributions(counts, matrix, table):
    words, blobs = counts
    words[:, 0], words[:, 1], blobs[:, 0], blobs[:, 1], blobs[0] = 0, 1, 0, 1, 0
    found = blob_tables.word_given_blob(words, blobs, matrix, table)
    assert found.min() >= 0
    assert found.sum(axis=1) == pytest.approx(1)


def test_weights_are_normalised_histogram_densities():
    random = np.random.default_rng(0)
    points = np.column_stack([random.random(400), random.laplace(size=400)]).astype(np.float32)
    members = random.integers(0, 2, 400)
    heights = np.array([[np.histogram(x, clusters.BINS)[0] for x in points[members == k].T] for k in range(2)])
    expected = rows_to_one(1 - heights.sum(axis=2) / (clusters.BINS * heights.max(axis=2)))
    weights = clusters.histogram_weights(points, members)
    assert weights == pytest.approx(expected, abs=1e-6)
    assert (weights[:, 1] > weights[:, 0]).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_clusters_settle_on_the_means_of_their_nearest_points(weighted):
    random = np.random.default_rng(0)
    points = (random.normal(size=(150, 3)) + 6 * random.integers(0, 2, (150, 3))).astype(np.float32)
    found = clusters.k_means(points, 6, seed=0)
    found = clusters.weighted_k_means(points, found) if weighted else found
    members = (found.weights * (points[:, None] - found.centroids) ** 2).sum(axis=2).argmin(axis=1)
    assert np.array_equal(found.assign(points), members)
    assert found.centroids == pytest.approx(np.array([points[members == k].mean(axis=0) for k in range(6)]), abs=1e-4)
    assert (np.ptp(found.weights) > 0.01) == weighted


@pytest.mark.parametrize("distinct", [1, 3])
def test_few_distinct_regions_and_constant_features_give_few_finite_blobs(distinct):
    vectors = np.float32([[x % distinct, 0.1, 7] for x in range(12)])
    points = Space.fit(vectors).points(vectors)
    found = clusters.weighted_k_means(points, clusters.k_means(points, 500, seed=0))
    assert len(found.centroids) == len(set(found.assign(points))) == distinct
    assert np.isfinite([found.centroids, found.weights]).all()


@pytest.mark.parametrize("dimensions", [5, MOST_AXES + 10])
def test_the_space_is_standardised(dimensions):
    vectors = np.random.default_rng(0).normal(3, np.arange(1, dimensions + 1), (300, dimensions)).astype(np.float32)
    points = Space.fit(vectors).points(vectors)
    assert points.shape[1] == min(dimensions, MOST_AXES)
    assert points.mean(axis=0) == pytest.approx(0, abs=1e-3)
    assert points.std(axis=0) == pytest.approx(1, abs=1e-3)


def test_cmrm_sums_over_the_training_photos(counts):
    words, blobs = counts
    unused = np.ones((8, 1), np.float32)
    scorer = link(Space(unused, unused), clusters.Clusters(unused, unused), words, blobs, BlobOptions())
    own_words, own_blobs, asked = rows_to_one(words), rows_to_one(blobs), [0, 3, 3, 7]
    joint = np.zeros(6)
    for photo in range(30):
        word_given_photo = (1 - WORD_SMOOTHING) * own_words[photo] + WORD_SMOOTHING * own_words.mean(axis=0)
        blob_given_photo = (1 - BLOB_SMOOTHING) * own_blobs[photo] + BLOB_SMOOTHING * own_blobs.mean(axis=0)
        joint += word_given_photo * blob_given_photo[asked].prod()
    shares = scorer.word_shares(np.bincount(asked, minlength=8).astype(np.float32))
    assert shares == pytest.approx(joint / joint.sum(), abs=1e-6)


@pytest.mark.parametrize("wrong", [{"blobs": 0}, {"table": "lsa"}, {"matrix": "m3"}, {"clustering": ""}])
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        BlobOptions(**wrong)
