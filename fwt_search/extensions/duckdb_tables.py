"""Probability tables and a search macro in a host's DuckDB connection."""

import re
from collections.abc import Mapping
from typing import Any

import duckdb

from fwt_index.records import MATCH_PROBABILITY
from fwt_index.storage import Sql, quote_name
from fwt_search.base.arguments import require
from fwt_search.base.errors import InputError, ModelError
from fwt_search.extensions.tagger import Tagger

_SCHEMA = """
CREATE TABLE {0}_forms (form VARCHAR, word VARCHAR);
CREATE TABLE {0}_photos (id {id_type} PRIMARY KEY, words STRUCT(word VARCHAR, probability FLOAT)[]);
CREATE VIEW {0}_annotations AS SELECT id, unnest(words, recursive := true) FROM {0}_photos;

CREATE MACRO {0}_search(included, excluded := [], threshold := {cut}, exclude_threshold := {cut}) AS TABLE
WITH asked AS (
    SELECT unnest(included::VARCHAR[]) AS term, true AS wanted UNION ALL SELECT unnest(excluded::VARCHAR[]), false
), terms AS (
    SELECT DISTINCT coalesce(word, error(concat('the model has no word ''', term, ''''))) AS word, wanted
    FROM asked LEFT JOIN {0}_forms ON form = trim(regexp_replace(strip_accents(lower(term)), '[^\\pL\\pN]+', ' ', 'g'))
), judged AS (
    SELECT id, wanted, coalesce(probability, 0) AS p
    FROM (SELECT id FROM {0}_photos) LEFT JOIN terms ON true LEFT JOIN {0}_annotations USING (id, word)
)
SELECT id, product(CASE wanted WHEN true THEN p WHEN false THEN 1 - p ELSE 1 END) AS score
FROM judged GROUP BY id
HAVING bool_and(CASE wanted WHEN true THEN p >= threshold WHEN false THEN p < exclude_threshold ELSE true END)
ORDER BY score DESC, id;
"""


class DuckDBWords:
    """Keeps words in the host's database, under names that start with `prefix`, and creates those if they are missing.

    `id_type` is the SQL type of the host's ids. `put` and `remove` are one statement each, in the host's transaction.
    """

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, tagger: Tagger, *, id_type: str = "BIGINT", prefix: str = "fwt"
    ) -> None:
        require(connection, duckdb.DuckDBPyConnection, "connection is a DuckDB connection")
        require(tagger, Tagger, "tagger is a Tagger")
        for name, value in (("prefix", prefix), ("id_type", id_type)):
            if not (isinstance(value, str) and re.fullmatch(r"[A-Za-z]\w*", value)):
                raise InputError(f"{name} must be one plain word, not {value!r}")
        self._connection = connection
        self._prefix = prefix
        sql = Sql(connection)
        here = "database_name = current_database() AND schema_name = current_schema()"
        if not sql.rows(f"FROM duckdb_tables() WHERE {here} AND table_name ILIKE ?", f"{prefix}_model"):
            self._create(sql, tagger, id_type)
        elif sql.value(f"SELECT identity FROM {prefix}_model") != tagger.model.identity:
            raise ModelError(f"the {prefix}_ tables hold another model's words: drop them, or choose another prefix")
        self._id_type = sql.value(f"SELECT column_type FROM (DESCRIBE SELECT id FROM {prefix}_photos)")

    def put(self, id: Any, words: Mapping[str, float]) -> None:
        """Store what `Tagger.words` returned, in place of any earlier words for this id."""
        require(words, Mapping, "words is what Tagger.words returns")
        items = [{"word": word, "probability": probability} for word, probability in words.items()]
        self._connection.execute(
            f"INSERT OR REPLACE INTO {self._prefix}_photos VALUES (?, ?)", [self._checked(id), items]
        )

    def remove(self, id: Any) -> None:
        """Drop a photo's words, if there are any."""
        self._connection.execute(f"DELETE FROM {self._prefix}_photos WHERE id = ?", [self._checked(id)])

    def _checked(self, id: Any) -> Any:
        """Asked first, since a failed statement would abort the host's transaction, and 1.6 would become the id 2."""
        [(stored,)] = self._connection.execute(f"SELECT try_cast(? AS {self._id_type})", [id]).fetchall()
        if stored is None or (isinstance(id, float) and stored != id):
            raise InputError(f"the id {id!r:.60} does not fit the id_type {self._id_type}")
        return stored

    def _create(self, sql: Sql, tagger: Tagger, id_type: str) -> None:
        prefix, model = self._prefix, tagger.model
        sql.value(f"SELECT NULL::{id_type}")  # A mistyped type should leave no table behind.
        sql.run(_SCHEMA.format(prefix, id_type=id_type, cut=MATCH_PROBABILITY))
        sql.insert(f"{prefix}_forms", [{"form": form, "word": word} for form, word in tagger.lexicon.forms.items()])
        sql.run(f"CREATE TABLE {prefix}_words (place INTEGER, word VARCHAR)")
        sql.insert(f"{prefix}_words", [{"place": n, "word": word} for n, word in enumerate(model.vocabulary.words)])
        for name, table in model.tables().items():
            sql.append(quote_name(f"{prefix}_model_{name}"), table)
        sql.run(f"CREATE TABLE {prefix}_model AS SELECT ? AS identity", model.identity)
