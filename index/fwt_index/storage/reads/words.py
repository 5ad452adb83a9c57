"""The model's vocabulary, and where its words are."""

import json
from collections.abc import Iterable

from fwt_index.records import PROBABILITY_STEPS, WordMatches
from fwt_index.storage.reads.read import Subject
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

    def matches(self, words: Iterable[str], *, seen: bool) -> WordMatches:
        return self._read.text.with_words([self.ids[word] for word in words if word in self.ids], seen=seen)

    def of_doc(self, doc: int) -> dict[str, float]:
        """A doc's words from the floor up, the likeliest first."""
        query = f"SELECT word, fused / {PROBABILITY_STEPS} FROM word_postings WHERE doc = {doc} ORDER BY 2 DESC, word"
        return dict(self._sql.rows(query))
