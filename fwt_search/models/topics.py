"""pLSA over word sets: sections 5 and 6.1.2 of the Feature-Word-Topic paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fwt_search.base.arrays import Array, largest, normalized

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from fwt_search.features.interface import Floats
    from fwt_search.models.interface import Table

_TINY = 1e-12
_SMOOTHING = 0.01


def fit_topics(counts: csr_array, topics: int, *, seed: int = 0, rounds: int = 60) -> Floats:
    """Equations 4–6: counts (photos, words) → p(word | topic), (topics, words)."""
    random = np.random.default_rng(seed)
    photos, words = counts.shape
    # Each topic starts from one photo's words, which finds rare scenes that a random start loses.
    seeds = counts[random.choice(photos, topics, replace=topics > photos)].toarray()
    word_given_topic = normalized(seeds + counts.mean(axis=0) * random.random((topics, words)) + _TINY)
    topic_given_photo = np.full((photos, topics), 1 / topics)
    for _ in range(rounds):
        word_given_topic, topic_given_photo = em_step(counts, word_given_topic, topic_given_photo)
    return np.asarray(word_given_topic, np.float32)


def em_step(counts: csr_array, word_given_topic: Array, topic_given_photo: Array) -> tuple[Array, Array]:
    """Both steps at once, without ever holding equation 4's (photos, words, topics) posterior."""
    photo, word = counts.tocoo().coords
    ratios = counts.astype(np.float64)
    ratios.data /= np.einsum("nk,nk->n", topic_given_photo[photo], word_given_topic.T[word])
    return (
        normalized(word_given_topic * (ratios.T @ topic_given_photo).T + _TINY),
        normalized(topic_given_photo * (ratios @ word_given_topic.T) + _TINY),
    )


def fold_in_topics(weights: Array, word_given_topic: Array, rounds: int) -> Array:
    """Equations 9–10: weights ψ (candidates,) and p(word | topic) (topics, candidates) → p(topic | photo).

    The posterior is normalised over topics for each word, as in ordinary pLSA. As printed, equation 9 normalises over
    words too, which drives every photo to a single topic.
    """
    xp = weights.__array_namespace__()
    topics = xp.ones_like(word_given_topic[:, 0])
    for _ in range(rounds):
        expected = expected_words(topics, word_given_topic)
        topics = normalized(topics * xp.sum(word_given_topic * (weights / (expected + _TINY)), axis=1) + _TINY)
    return topics


def topics_of_photos(counts: csr_array, word_given_topic: Floats, rounds: int = 20) -> Floats:
    """Equations 4 and 6 with the topics held fixed: counts (photos, words) → p(topic | photo), (photos, topics)."""
    topic_given_photo = np.ones((counts.shape[0], len(word_given_topic)))
    for _ in range(rounds):
        _, topic_given_photo = em_step(counts, word_given_topic + _TINY, topic_given_photo)
    return np.asarray(topic_given_photo, np.float32)


def word_prior(frequencies: NDArray[np.number]) -> Floats:
    """p(word), from how many photos have each word."""
    return np.asarray(normalized(frequencies + 0.5), np.float32)


def smoothed(probabilities: Array, prior: Array, share: float = _SMOOTHING) -> Array:
    """Of words under topics, with a share of p(word), so that a word which no topic expects stays possible."""
    return (1 - share) * probabilities + share * prior


def above_last_candidate(weights: Array, count: int) -> Array:
    """Equations 7–8: (words,) less the weight of the last candidate, and zero from there down."""
    if count >= weights.shape[0]:  # It would take from a small vocabulary one of its words.
        return weights
    xp = weights.__array_namespace__()
    return xp.clip(weights - xp.min(xp.take(weights, largest(weights, count))), 0.0, None)


def topics_of_candidates(
    weights: Array,
    count: int,
    word_given_topic: Floats,
    prior: Floats,
    rounds: int,
    *,
    smoothing: float = _SMOOTHING,
    tags: Floats | None = None,
    tag_weight: float = 1.0,
) -> Array:
    """ψ (words,) → p(topic | photo), from the `count` heaviest words.

    Section 7.5: the photo's tags join them, each with `tag_weight`. `tags` is their p(tag | topic), (topics, tags).
    """
    xp, words = weights.__array_namespace__(), largest(weights, min(count, len(prior)))
    columns = xp.take(xp.asarray(word_given_topic), words, axis=1)
    weights, columns = xp.take(weights, words), smoothed(columns, xp.take(xp.asarray(prior), words), smoothing)
    if tags is not None and tags.size:
        weights = np.append(weights, np.full(tags.shape[1], tag_weight, np.float32))
        columns = np.hstack([columns, tags])
    return fold_in_topics(weights, columns, rounds)


def expected_words(topics: Array, word_given_topic: Array) -> Array:
    """(words,): Σ p(word | topic) p(topic | photo)"""
    xp = topics.__array_namespace__()
    return xp.sum(topics[:, None] * xp.asarray(word_given_topic), axis=0)


def tag_match(topics: Floats, given_topic: Floats, cut: float) -> Floats:
    """(photos,): p(tag | photo), on a scale where the tag's cut is 0.5."""
    expected = topics @ given_topic
    return np.asarray(expected / (expected + cut))


def perplexity(counts: csr_array, word_given_topic: Floats, prior: Floats) -> float:
    """Of each word of unseen photos, given the photo's other words: lower is better.

    Folding in the very words that are then predicted would always favour more topics.
    """
    photo, word = counts.tocoo().coords
    others = counts[photo].tolil()
    others[np.arange(len(word)), word] = 0
    topics = topics_of_photos(others.tocsr(), smoothed(word_given_topic, prior))
    # Half is left to p(word), as two or three words make topics too sure of themselves. No photo has a word twice.
    expected = normalized((topics @ word_given_topic + prior) * (others.toarray() == 0))
    return float(np.exp(-np.log(expected[np.arange(len(word)), word]).mean()))


def topic_table(word_given_topic: Floats) -> Table:
    """p(word | topic) as rows, without the negligible ones."""
    topic, word = np.nonzero(word_given_topic >= 1e-5)
    return {
        "topic": topic.astype(np.int32),
        "word": word.astype(np.int32),
        "probability": word_given_topic[topic, word],
    }
