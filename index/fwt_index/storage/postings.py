"""The catalog's postings, which the segments hold again by word."""

from collections.abc import Mapping, Sequence

import numpy as np

from fwt_index.probabilities import Postings, probability_steps
from fwt_index.records import Annotation
from fwt_index.storage.sql import Sql


def postings_of(
    first_doc: int,
    annotations: Sequence[Annotation],
    mentions: Sequence[Mapping[str, int]],
    vocabulary: Mapping[str, int],
) -> Postings:
    """Of neighbouring docs. `vocabulary` gives the id of each word, in the model's order."""
    ids = np.fromiter(vocabulary.values(), np.int32)
    docs = np.repeat(np.arange(len(annotations)), [len(annotation.words) for annotation in annotations])
    visible = docs * (size := int(ids.max(initial=0)) + 1) + ids[np.concatenate([x.words for x in annotations])]
    in_text = {
        doc * size + vocabulary[word]: how
        for doc, words in enumerate(mentions)
        for word, how in words.items()
        if word in vocabulary
    }
    # A word that is only in the text has the probability 0.
    keys, rows = np.unique(np.append(visible, np.fromiter(in_text, np.int64)), return_inverse=True)
    seen, fused = np.zeros((2, len(keys)), np.uint16)
    seen[rows[: len(visible)]] = probability_steps(np.concatenate([x.seen for x in annotations]))
    fused[rows[: len(visible)]] = probability_steps(np.concatenate([x.fused for x in annotations]))
    hows = np.zeros(len(keys), np.uint8)
    hows[rows[len(visible) :]] = list(in_text.values())
    return Postings((keys % size).astype(np.int32), (keys // size + first_doc).astype(np.int32), seen, fused, hows)


def insert(sql: Sql, postings: Postings) -> None:
    # Rows that text has not touched lie together, where their zeros take no room.
    word, doc, seen, fused, written = postings.sorted_by(2 * postings.written + (postings.seen != postings.fused))
    sql.append("postings", {"word": word, "doc": doc, "fused": fused, "change": fused ^ seen, "written": written})


def of_photos(sql: Sql, docs: range) -> Postings:
    """By doc, without those that have been replaced or removed."""
    within = f"doc >= {docs.start} AND doc < {docs.stop}"
    present = f"doc IN (SELECT doc FROM photos WHERE {within})"
    postings = Postings(*sql.arrays(f"FROM all_postings WHERE {within} AND {present}"))
    return postings.sorted_by(postings.doc - docs.start)
