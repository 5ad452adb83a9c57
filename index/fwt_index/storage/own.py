"""Changes to what the user has taught a library. Each method is one commit, under the write lock."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from fwt_index.probabilities import probability_steps
from fwt_index.records import Docs, Example, Floats, OwnWord, Table
from fwt_index.storage.database import Database
from fwt_index.storage.sql import FINGERPRINTS, STRINGS, Sql, blob, quote


@dataclass(frozen=True)
class Scored:
    """A word with its postings from the doc `start` on, which take the place of any that it had there."""

    word: OwnWord
    weights: str
    docs: Docs
    probabilities: Floats
    start: int = 0
    verdicts: Mapping[bytes, bool | None] = field(default_factory=dict)
    """Corrections to record with it, by fingerprint."""
    examples: Sequence[Example] = ()


class OwnWriter:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save_words(self, words: Sequence[Scored], examples: Sequence[Example] = (), drop: Collection[str] = ()) -> None:
        """Store some words, and drop others with their corrections."""
        examples = list({x.fingerprint: x for x in (*examples, *(x for word in words for x in word.examples))}.values())
        with self._database.reading() as snapshot:
            terms = [term for (term,) in snapshot.sql.rows("SELECT DISTINCT term FROM corrections")]
            keys = {term: snapshot.lexicon.key(term) for term in terms}
            dropped = set(map(snapshot.lexicon.key, drop))
            # A change of model can respell a word. Its corrections go on counting under the new spelling.
            stored = {x.word.word for x in words}
            spellings = [word for (word,) in snapshot.sql.rows("SELECT word FROM own_words")]
            gone = [*drop, *(x for x in spellings if x not in stored and snapshot.lexicon.key(x) in stored)]
        with self._database.catalog.transaction() as sql:
            sql.run(f"DELETE FROM corrections WHERE term IN {STRINGS}", [x for x in terms if keys[x] in dropped])
            sql.run(f"DELETE FROM own_postings WHERE word IN {STRINGS}", gone)
            sql.run(f"DELETE FROM own_words WHERE word IN {STRINGS}", [*gone, *stored])
            sql.insert("own_words", [asdict(x.word) | {"weights": x.weights} for x in words])
            for start in {x.start for x in words}:
                names = [x.word.word for x in words if x.start == start]
                sql.run(f"DELETE FROM own_postings WHERE doc >= {start} AND word IN {STRINGS}", names)
            for scored in words:
                name = scored.word.word
                if scored.verdicts:
                    set_corrections(sql, name, scored.verdicts, [term for term in terms if keys[term] == name])
                if len(scored.docs):
                    columns: Table = {"doc": scored.docs, "probability": probability_steps(scored.probabilities)}
                    sql.append("own_postings", columns, also=f"{quote(name)} AS word")
            sql.run(
                f"DELETE FROM examples WHERE fingerprint IN {FINGERPRINTS}", [x.fingerprint.hex() for x in examples]
            )
            sql.insert("examples", [asdict(x) | {"fingerprint": blob(x.fingerprint)} for x in examples])
            sql.run("DELETE FROM examples WHERE fingerprint NOT IN (SELECT fingerprint FROM corrections)")


def new_revision() -> str:
    return uuid.uuid4().hex


def set_corrections(sql: Sql, term: str, verdicts: Mapping[bytes, bool | None], aliases: Sequence[str] = ()) -> None:
    """`aliases` are the spellings that the term had under earlier models."""
    chosen = f"term IN {STRINGS} AND fingerprint IN {FINGERPRINTS}"
    sql.run(f"DELETE FROM corrections WHERE {chosen}", [term, *aliases], [key.hex() for key in verdicts])
    rows = [{"fingerprint": blob(key), "term": term, "present": present} for key, present in verdicts.items()]
    sql.insert("corrections", [row for row in rows if row["present"] is not None])
