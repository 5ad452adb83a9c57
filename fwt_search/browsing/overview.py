"""What is in a collection: its words, its themes, and each photo's details."""

from dataclasses import fields

import numpy as np

from fwt_index.ids import photo_id
from fwt_index.query.filters.conditions import with_themes
from fwt_index.query.matching.facets import count_words
from fwt_index.records import MATCH_PROBABILITY, MATCH_STEPS, Metadata
from fwt_index.storage.snapshot import Snapshot, StoredPhoto
from fwt_index.text.tokens import tokenize
from fwt_search.base.reports import PhotoInfo, Topic
from fwt_search.photos.address import address

_TOPIC_WORDS = 12
_TOPIC_EXAMPLES = 6


def photo_info(snapshot: Snapshot, stored: StoredPhoto) -> PhotoInfo:
    described = {part.name: getattr(stored.record, part.name) for part in fields(Metadata)}
    described["places"] = address(stored.record.places)
    return PhotoInfo(**described, id=stored.record.photo_id, annotations=snapshot.annotations(stored.doc))


def words(snapshot: Snapshot, prefix: str) -> list[tuple[str, int]]:
    """Those that have a part which starts with the prefix, the commonest first."""

    def load() -> list[tuple[str, str, int]]:
        counts = count_words(snapshot, np.flatnonzero(snapshot.present), MATCH_PROBABILITY)
        return [(f" {' '.join(tokenize(word))}", word, count) for word, count in counts.items()]

    start = f" {' '.join(tokenize(prefix))}"
    return [(word, count) for form, word, count in snapshot.cached("word counts", load) if start in form]


def topics(snapshot: Snapshot) -> list[Topic]:
    """The largest first."""
    return list(snapshot.cached("topics", lambda: _topics(snapshot)))


def _topics(snapshot: Snapshot) -> list[Topic]:
    sql = snapshot.sql
    start = f"""{with_themes(sql)},
        members AS (SELECT doc, topic, id, key FROM themes JOIN photos USING (doc)),
        sizes AS (SELECT topic, count(*) AS size FROM members GROUP BY topic),
        matches AS (SELECT topic, doc, word FROM word_postings JOIN members USING (doc)
                    WHERE fused >= {MATCH_STEPS}),
        counts AS (SELECT topic, word, count(*) AS n, sum(n) OVER (PARTITION BY word) AS anywhere
                   FROM matches GROUP BY topic, word),
        -- A word names a theme if it is common there and rare elsewhere.
        named AS (SELECT topic, word, n / size AS share, n * sqrt(n / anywhere) / size AS fit
                  FROM counts JOIN sizes USING (topic)
                  QUALIFY row_number() OVER (PARTITION BY topic ORDER BY fit DESC, word) <= {_TOPIC_WORDS}),
        typical AS (SELECT topic, doc, round(sum(fit), 6) AS fit
                    FROM matches JOIN named USING (topic, word) GROUP BY ALL)"""
    rows = sql.rows(
        f"""{start} SELECT topic, size,
            (SELECT list([word, share::VARCHAR] ORDER BY fit DESC, word) FROM named WHERE topic = sizes.topic),
            (SELECT min_by((id, key), (-coalesce(fit, 0), id), {_TOPIC_EXAMPLES})
             FROM members LEFT JOIN typical USING (topic, doc) WHERE topic = sizes.topic)
            FROM sizes ORDER BY size DESC, topic"""
    )
    return [
        Topic(number, {word: float(share) for word, share in named or ()}, size, tuple(photo_id(*x) for x in examples))
        for number, size, named, examples in rows
    ]
