"""The model's vocabulary, and where its words are."""

import json
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from fwt_index.probabilities import MATCH_STEPS, PROBABILITY_STEPS, WordMatches
from fwt_index.records import Docs
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among
from fwt_index.text.lexicon import Lexicon


class Words(Subject):
    @property
    def lexicon(self) -> Lexicon:
        def load() -> Lexicon:
            rows = self._sql.rows("FROM lexicon")
            return Lexicon(**json.loads(rows[0][0])) if rows else Lexicon()

        return self._read.cached_for_model("lexicon", load)

    @property
    def ids(self) -> dict[str, int]:
        """The present model's vocabulary, in its order."""
        query = "SELECT word, id FROM words WHERE place IS NOT NULL ORDER BY place"
        return self._read.cached_for_model("word ids", lambda: dict(self._sql.rows(query)))

    @property
    def spellings(self) -> dict[int, str]:
        """The same by id."""
        return self._read.cached_for_model("spellings", lambda: {id_: word for word, id_ in self.ids.items()})

    def matches(self, words: Iterable[str], *, seen: bool) -> WordMatches:
        return self._read.text.with_words([self.ids[word] for word in words if word in self.ids], seen=seen)

    def matching_in(self, docs: Docs) -> list[NDArray[Any]]:
        """Columns of the doc, the id of a present word that the model finds in it, and the probability."""
        return self._sql.arrays(
            f"""SELECT doc, word, fused / {PROBABILITY_STEPS} FROM postings
                WHERE fused >= {MATCH_STEPS} AND doc IN (SELECT unnest(?::JSON::INTEGER[]))
                AND word IN (SELECT id FROM words WHERE place IS NOT NULL)""",
            docs.tolist(),
        )

    def of_docs(self, docs: Iterable[int], threshold: float) -> dict[int, list[str]]:
        """Each doc's words from the threshold up, by the alphabet."""
        chosen = f"{among('doc', docs)} AND fused / {PROBABILITY_STEPS} >= ?"
        query = f"SELECT doc, list(word ORDER BY word) FROM word_postings WHERE {chosen} GROUP BY doc"
        return {doc: list(words) for doc, words in self._sql.rows(query, threshold)}

    def of_doc(self, doc: int) -> dict[str, float]:
        """A doc's words from the floor up, the likeliest first."""
        query = f"SELECT word, fused / {PROBABILITY_STEPS} FROM word_postings WHERE doc = {doc} ORDER BY 2 DESC, word"
        return dict(self._sql.rows(query))
