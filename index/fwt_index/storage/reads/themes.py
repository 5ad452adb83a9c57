"""Each photo's main topic, and the words that topics are fitted to."""

from typing import Any

from numpy.typing import NDArray

from fwt_index.ids import PhotoId, photo_id
from fwt_index.records import MATCH_STEPS
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import Sql

_TOPIC_WORDS = 12
_TOPIC_EXAMPLES = 6
_MATCHES = f"word_postings SEMI JOIN photos USING (doc) WHERE fused >= {MATCH_STEPS}"


class Themes(Subject):
    def overview(self) -> list[tuple[int, dict[str, float], int, tuple[PhotoId, ...]]]:
        """The largest first: its number, the share of it that has each naming word, its size, and typical photos."""
        start = f"""{with_themes(self._sql)},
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
        rows = self._sql.rows(
            f"""{start} SELECT topic, size,
                (SELECT list([word, share::VARCHAR] ORDER BY fit DESC, word) FROM named WHERE topic = sizes.topic),
                (SELECT min_by((id, key), (-coalesce(fit, 0), id), {_TOPIC_EXAMPLES})
                 FROM members LEFT JOIN typical USING (topic, doc) WHERE topic = sizes.topic)
                FROM sizes ORDER BY size DESC, topic"""
        )
        return [
            (number, {word: float(share) for word, share in named or ()}, size, tuple(photo_id(*x) for x in examples))
            for number, size, named, examples in rows
        ]

    def first_unassigned(self) -> int | None:
        """The doc from which on photos lack one of the fitted topics. None if none do, or no topics were fitted."""
        if not self._sql.rows("FROM own_topics LIMIT 1"):
            return None
        start = self._sql.value("SELECT max(doc) + 1 FROM own_themes") or 0
        return start if self._read.present[start:].any() else None

    def fitted(self) -> tuple[list[str], list[NDArray[Any]]]:
        """The fitted topics' words; and columns of the topic, the index of the word and its probability."""
        words = [word for (word,) in self._sql.rows("SELECT DISTINCT word FROM own_topics ORDER BY word")]
        return words, self._sql.arrays(
            "SELECT topic, dense_rank() OVER (ORDER BY word) - 1, probability FROM own_topics"
        )

    def matching_words(self) -> list[str]:
        return [word for (word,) in self._sql.rows(f"SELECT DISTINCT word FROM {_MATCHES} ORDER BY word")]

    def matches(self, words: list[str], start: int) -> list[NDArray[Any]]:
        """Columns of the doc, from `start` on, and the index of a word that it has."""
        query = f"""SELECT doc, place - 1 FROM (FROM {_MATCHES} AND doc >= {start})
                    JOIN unnest(?::JSON::VARCHAR[]) WITH ORDINALITY AS listed(word, place) USING (word) ORDER BY ALL"""
        return self._sql.arrays(query, words)


def with_themes(sql: Sql) -> str:
    """A WITH clause for `themes`, each doc's main topic: among those fitted to the collection, or else the model's."""
    if sql.rows("FROM own_topics LIMIT 1") or not sql.rows(
        "FROM duckdb_tables() WHERE schema_name = 'annotations' AND table_name = 'topics'"
    ):
        return "WITH themes AS (FROM own_themes WHERE topic >= 0)"
    main = "SELECT doc, arg_max(topic, (probability, -topic)) AS topic FROM annotations.topics GROUP BY doc"
    return f"WITH themes AS ({main})"
