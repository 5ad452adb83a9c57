"""Topics fitted to a collection's own words. They are for browsing, and change no word's probability."""

import numpy as np
from scipy.sparse import csr_array

from fwt_index.records import Docs
from fwt_index.storage import Snapshot, Store, Writer
from fwt_search.features.interface import Floats
from fwt_search.models.topics import fit_topics, smoothed, topic_table

_MOST_PHOTOS = 3_000
_MOST_TOPICS = 60
_ROUNDS = 30


def refit_themes(store: Store, writer: Writer) -> None:
    with store.reading() as snapshot:
        words = snapshot.themes.matching_words()
        docs, counts = _counts(snapshot, words, 0)
    worded = np.flatnonzero(counts.sum(axis=1))
    if not len(worded):
        return
    sample = counts[np.random.default_rng(0).permutation(worded)[:_MOST_PHOTOS]]
    topics = min(round(len(worded) ** 0.5 * 0.8), _MOST_TOPICS)
    word_given_topic = fit_topics(sample, topics, rounds=_ROUNDS)
    table = dict(topic_table(word_given_topic))
    table["word"] = np.array(words)[table["word"]]
    writer.own.save_themes(docs, _main_topics(counts, word_given_topic), table)


def assign_themes(store: Store, writer: Writer, start: int) -> None:
    """Give the docs from `start` on a theme each."""
    with store.reading() as snapshot:
        words, (topic, word, probability) = snapshot.themes.fitted()
        docs, counts = _counts(snapshot, words, start)
    writer.own.save_themes(docs, _main_topics(counts, csr_array((probability, (topic, word))).toarray()))


def _counts(snapshot: Snapshot, words: list[str], start: int) -> tuple[Docs, csr_array]:
    """The docs from `start` on, and which of the words each has."""
    docs = start + np.flatnonzero(snapshot.present[start:])
    rows, columns = snapshot.themes.matches(words, start)
    return docs, csr_array((np.ones(len(rows)), (docs.searchsorted(rows), columns)), shape=(len(docs), len(words)))


def _main_topics(counts: csr_array, word_given_topic: Floats) -> Docs:
    """The topic under which a photo's words are likeliest, or -1 for a photo without words."""
    logs = np.log(smoothed(word_given_topic, 1 / word_given_topic.shape[1]))
    return np.where(counts.sum(axis=1), (counts @ logs.T).argmax(axis=1), -1)
