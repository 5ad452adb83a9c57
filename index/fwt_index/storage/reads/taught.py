"""What the user has taught: their own words, their verdicts and the examples."""

from collections import defaultdict
from collections.abc import Iterable

from fwt_index.ids import PhotoId, host_id_of
from fwt_index.probabilities import step_probabilities
from fwt_index.records import Docs, Example, Floats, OwnWord, turn_key
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.reads.words import Words
from fwt_index.storage.sql import FINGERPRINTS, STRINGS
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize


class Taught(Subject):
    @property
    def lexicon(self) -> Lexicon:
        """The model's, with the user's own words."""

        def load() -> Lexicon:
            known = Words(self._read).lexicon
            own = [x.word for x in self._own_rows if x.is_new or not known.word(tokenize(x.word))]
            return known.with_own(own) if own else known

        return self._read.cached("own lexicon", load)

    @property
    def words(self) -> dict[str, OwnWord]:
        """By the term's key."""
        return self._read.cached("own words", lambda: {self.lexicon.key(x.word): x for x in self._own_rows})

    @property
    def _own_rows(self) -> list[OwnWord]:
        query = "SELECT * EXCLUDE (weights) FROM own_words ORDER BY word"
        return self._read.cached("own rows", lambda: [OwnWord(*row) for row in self._sql.rows(query)])

    def is_scored(self, word: OwnWord) -> bool:
        """Whether its postings have caught up with the photos and the model."""
        return (word.generation, word.scored) == (self._state.generation, self._state.next_doc)

    def postings(self, word: OwnWord) -> tuple[Docs, Floats]:
        """A probability under the floor reads 0, and is listed only where it hides the model's."""
        docs, steps = self._sql.arrays("SELECT doc, probability FROM own_postings WHERE word = ?", word.word)
        return docs, step_probabilities(steps)

    def weights(self, word: OwnWord) -> str:
        return str(self._sql.value("SELECT weights FROM own_words WHERE word = ?", word.word))

    def corrections(self, term: str) -> list[tuple[int, bool]]:
        """The docs for which the user has decided whether they show the term."""
        return self.all_corrections.get(self.lexicon.key(term), [])

    @property
    def all_corrections(self) -> dict[str, list[tuple[int, bool]]]:
        """By the term's key."""

        def load() -> dict[str, list[tuple[int, bool]]]:
            by_term = defaultdict(list)
            if self._sql.value("SELECT count(*) FROM corrections"):
                joined = "corrections JOIN pictures USING (fingerprint) JOIN photos USING (picture)"
                for corrected, doc, present in self._sql.rows(f"SELECT term, doc, present FROM {joined}"):
                    by_term[self.lexicon.key(corrected)].append((doc, present))
            return by_term

        return self._read.cached("corrections", load)

    def verdicts(self, word: str) -> dict[bytes, bool]:
        """By fingerprint, whether or not the pictures are in the library."""
        terms = [term for (term,) in self._sql.rows("SELECT DISTINCT term FROM corrections")]
        # A word that is about to hide one of the model's does not inherit its corrections.
        is_key = self.lexicon.key(word) == word or word in terms
        same = [term for term in terms if is_key and self.lexicon.key(term) == self.lexicon.key(word)]
        query = "SELECT fingerprint, present FROM corrections WHERE term = ? ORDER BY fingerprint"
        return {fingerprint: present for term in same for fingerprint, present in self._sql.rows(query, term)}

    def docs_showing(self, fingerprints: Iterable[bytes], start: int) -> list[tuple[bytes, int]]:
        """Each doc from `start` on that has one of these pictures, after its fingerprint."""
        query = f"""SELECT fingerprint, doc FROM pictures JOIN photos USING (picture)
                    WHERE doc >= {start} AND fingerprint IN {FINGERPRINTS}"""
        return self._sql.rows(query, [key.hex() for key in fingerprints])

    def turns_of(self, fingerprints: Iterable[bytes], start: int) -> list[tuple[bytes, bytes, int]]:
        """Each doc from `start` on that has one of these pictures turned, after that fingerprint and its own."""
        if not (keys := {turn_key(fingerprint): fingerprint for fingerprint in fingerprints}):
            return []
        query = f"""SELECT turn, fingerprint, doc FROM pictures
                    JOIN (SELECT unnest(turns) AS turn, picture, doc FROM photos WHERE doc >= {start}) USING (picture)
                    WHERE turn IN (SELECT unnest(?::JSON::BIGINT[])) ORDER BY doc, turn"""
        return [(keys[turn], fingerprint, doc) for turn, fingerprint, doc in self._sql.rows(query, list(keys))]

    def grown_from(self, fingerprints: Iterable[bytes], start: int) -> list[tuple[bytes, bytes, int]]:
        """The same for docs whose first page is one of these pictures, unless that is known as a photo by itself."""
        if not (keys := [key.hex() for key in fingerprints]):
            return []
        query = f"""SELECT unhex(first_page) AS first, fingerprint, doc FROM pictures JOIN photos USING (picture)
                    WHERE doc >= {start} AND first_page IN {STRINGS} AND (
                        first NOT IN (SELECT fingerprint FROM pictures JOIN photos USING (picture) WHERE len(turns) > 0)
                        OR path IN (SELECT path FROM examples WHERE examples.fingerprint = first)
                    ) ORDER BY doc"""
        return self._sql.rows(query, keys)

    def examples(self, fingerprints: Iterable[bytes]) -> dict[bytes, Example]:
        rows = self._sql.rows(f"FROM examples WHERE fingerprint IN {FINGERPRINTS}", [key.hex() for key in fingerprints])
        return {row[0]: Example(*row) for row in rows}

    def example_names(self) -> dict[bytes, PhotoId]:
        """By fingerprint: the path or the host's id, where one is known."""
        rows = self._sql.rows(
            """SELECT fingerprint, coalesce(photos.path, if(key IS NULL, examples.path, NULL)), key FROM examples
               LEFT JOIN pictures USING (fingerprint) LEFT JOIN photos USING (picture) ORDER BY id DESC"""
        )
        return {fingerprint: path or host_id_of(key) for fingerprint, path, key in rows if path or key}
