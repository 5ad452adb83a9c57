"""What is in a collection: its words, its themes, and each photo's details."""

from dataclasses import fields

import numpy as np

from fwt_index.query import count_words
from fwt_index.records import MATCH_PROBABILITY, Metadata, StoredPhoto
from fwt_index.storage import Snapshot
from fwt_index.text import tokenize
from fwt_search.base.reports import PhotoInfo, Topic, WordCount
from fwt_search.photos.address import address


def photo_info(snapshot: Snapshot, stored: StoredPhoto) -> PhotoInfo:
    described = {part.name: getattr(stored.record, part.name) for part in fields(Metadata)}
    described["places"] = address(stored.record.places)
    described["writing"] = tuple(snapshot.writing.of([stored.picture]).get(stored.picture, ()))
    return PhotoInfo(**described, id=stored.record.photo_id, annotations=snapshot.words.of_doc(stored.doc))


def words(snapshot: Snapshot, prefix: str) -> list[WordCount]:
    """Those that have a part which starts with the prefix, the commonest first."""

    def load() -> list[tuple[str, str, int]]:
        counts = count_words(snapshot, np.flatnonzero(snapshot.present), MATCH_PROBABILITY)
        return [(f" {' '.join(tokenize(word))}", word, count) for word, count in counts.items()]

    start = f" {' '.join(tokenize(prefix))}"
    return [WordCount(word, count) for form, word, count in snapshot.cached("word counts", load) if start in form]


def topics(snapshot: Snapshot) -> list[Topic]:
    """The largest first."""
    from fwt_search.browsing.themes import themes  # It loads SciPy, which `show` and `words` do without.

    return list(snapshot.cached("topics", lambda: themes(snapshot)))
