"""Adding postings, and keeping them in runs that are sorted by word."""

from collections.abc import Mapping, Sequence

import numpy as np

from fwt_index.records import Annotation, Table, probability_steps
from fwt_index.storage.sql import Sql
from fwt_index.text.fields import Field, Written

TABLES = ("new_postings", "recent_postings", "postings")
"""Rows move from each to the next, as one more sorted run. A look-up reads the first whole, and little of a run."""

SHORT_RUN = 240_000
LONG_RUNS = (1_000_000, 4_000_000)
"""The least and the most rows. The most bounds the pause of sorting."""

_LONG_RUN_SHARE = 0.125
"""Of all rows. A move leaves as much free space in the file as it has moved."""


def put_postings(
    sql: Sql,
    annotations: Mapping[int, Annotation],
    documents: Mapping[int, Mapping[str, Sequence[str]]],
    vocabulary: Mapping[str, int],
) -> None:
    """The first two are by doc. `vocabulary` gives the id of each word, in the model's order."""
    places = {word: place for place, word in enumerate(vocabulary)}
    parts = [_postings(annotation, documents[doc], places) for doc, annotation in annotations.items()]
    word, seen, fused, written = (np.concatenate([part[name] for part in parts]) for name in parts[0])
    seen, fused = probability_steps(seen), probability_steps(fused)
    word = np.fromiter(vocabulary.values(), np.int32)[word]
    doc = np.repeat(list(annotations), [len(part["word"]) for part in parts])
    sql.append(TABLES[0], {"word": word, "doc": doc, "seen": seen, "change": fused ^ seen, "written": written})

    long_run = np.clip(_LONG_RUN_SHARE * _count(sql, TABLES[-1]), *LONG_RUNS)
    for source, target, due in zip(TABLES, TABLES[1:], (SHORT_RUN, long_run), strict=False):
        if _count(sql, source) >= due:
            # Rows that text has not touched lie together, where their zeros take no room.
            sql.run(f"INSERT INTO {target} FROM {source} ORDER BY word, written, change > 0, doc")
            sql.run(f"CREATE OR REPLACE TABLE {source} AS FROM {target} LIMIT 0")


def _postings(annotation: Annotation, document: Mapping[str, Sequence[str]], places: Mapping[str, int]) -> Table:
    """One doc's rows. A word that is only in its text has the probability 0."""
    written = {
        places[word]: how
        for field, how in ((Field.MENTIONED, Written.MENTIONED), (Field.TAGGED, Written.TAGGED))
        for word in document.get(field, ())
        if word in places
    }
    words, seen, fused = annotation.words, annotation.seen, annotation.fused
    if not written:
        return {"word": words, "seen": seen, "fused": fused, "written": np.zeros(len(words), np.uint8)}
    listed = [*words.tolist(), *(unseen := written.keys() - words.tolist())]
    zeros = np.zeros(len(unseen), np.float32)
    return {
        "word": np.array(listed),
        "seen": np.append(seen, zeros),
        "fused": np.append(fused, zeros),
        "written": np.array([written.get(word, 0) for word in listed], np.uint8),
    }


def _count(sql: Sql, table: str) -> int:
    return int(sql.value(f"SELECT count(*) FROM {table}"))
