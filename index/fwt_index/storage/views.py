"""Other people's SQL, over views of the catalog, in a DuckDB instance that can change nothing."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from itertools import chain, count
from typing import Any, TypeVar

import duckdb

from fwt_index.errors import QueryError
from fwt_index.ids import ID_AS_TEXT
from fwt_index.probabilities import PROBABILITY_STEPS
from fwt_index.records import Metadata
from fwt_index.storage.sql import from_stored, quote, quote_name, to_stored
from fwt_index.storage.store import Store

T = TypeVar("T")

# Other table functions read files or change settings, though they stand in a SELECT.
_HARMLESS = frozenset({"generate_series", "json_each", "json_tree", "range", "repeat", "unnest"})
_WHICH_PHOTO = f"photos.id AS photo, {ID_AS_TEXT} AS id"


@dataclass(frozen=True)
class Selection:
    """A query that has been checked. It is usable only inside `select`."""

    connection: duckdb.DuckDBPyConnection
    query: str
    parameters: list[Any] | None

    def fetch(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """The names of the columns, made unique, and the rows as they come."""
        result = self.connection.execute(self.query, self.parameters)
        columns: list[str] = []
        for name, *_ in result.description:
            columns.append(next(x for x in chain([name], (f"{name}_{n}" for n in count(1))) if x not in columns))
        return columns, map(from_stored, chain.from_iterable(iter(lambda: result.fetchmany(10_000), [])))

    def write_parquet(self, path: str) -> None:
        self.connection.sql(self.query, params=self.parameters).write_parquet(path)


def select(
    store: Store, query: str, parameters: Sequence[Any], use: Callable[[Selection], T], output: str | None = None
) -> T:
    """Check one SELECT and hand it to `use`, which may write it to the file `output`. Writers wait meanwhile."""
    with store.isolated_connection() as connection:
        _create_views(connection)
        connection.execute(
            f"""SET allowed_paths = [{quote(output) if output else ""}]; SET python_enable_replacements = false;
                SET enable_external_access = false; SET lock_configuration = true"""
        )
        try:
            _check(connection, query)
            values = [to_stored(value) if isinstance(value, str | list) else value for value in parameters]
            # DuckDB does not hear Ctrl-C during a query, so this thread stays free to stop it.
            with ThreadPoolExecutor(1, "fwt-search") as pool:
                try:
                    return pool.submit(use, Selection(connection, query, values or None)).result()
                finally:
                    connection.interrupt()
        except duckdb.Error as error:
            if output and isinstance(error, duckdb.IOException):
                raise
            raise QueryError(" ".join(str(error).partition("\n\nLINE")[0].split())) from error


def _create_views(connection: duckdb.DuckDBPyConnection) -> None:
    described = ", ".join(quote_name(field.name) for field in fields(Metadata))
    views = {
        "photos": f"SELECT {_WHICH_PHOTO}, {described} FROM library.main.photos",
        "annotations": f"""
            SELECT {_WHICH_PHOTO}, path, word,
                   fused / {PROBABILITY_STEPS} AS probability, seen / {PROBABILITY_STEPS} AS seen
            FROM library.main.word_postings JOIN library.main.photos USING (doc)""",
        "frames": f"""
            SELECT {_WHICH_PHOTO}, path, row - min(row) OVER (PARTITION BY doc) AS frame,
                   nullif(quality, '') AS quality, time, page, tile
            FROM library.main.frames JOIN library.main.photos USING (encoding)""",
        "writing": f"""
            SELECT {_WHICH_PHOTO}, path, time, page, line, text, confidence, box
            FROM library.main.writing JOIN library.main.photos USING (picture)""",
        "model.words": "SELECT place, word FROM library.main.words WHERE place IS NOT NULL",
        "topics": "SELECT photo, id, path, 0 AS topic, 0::DOUBLE AS probability FROM memory.main.photos LIMIT 0",
    }
    tables = connection.execute("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
    for schema, name in tables:
        table = f"library.{schema}.{quote_name(name)}"
        if schema == "model":
            views[f"model.{quote_name(name)}"] = f"FROM {table}"
        elif schema == "annotations":
            scaled = f"REPLACE (probability / {PROBABILITY_STEPS} AS probability)" if name == "topics" else ""
            views[quote_name(name)] = f"""SELECT {_WHICH_PHOTO}, path, said.* EXCLUDE (doc) {scaled}
                                          FROM {table} AS said JOIN library.main.photos USING (doc)"""
    connection.execute("CREATE SCHEMA model")
    for name, definition in views.items():
        connection.execute(f"CREATE OR REPLACE VIEW memory.{name} AS {definition}")


def _check(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    if to_stored(query) != query:
        raise QueryError("the SQL holds a NUL or is not valid Unicode: pass such text as a parameter")
    [(serialized,)] = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()
    tree = json.loads(serialized, object_hook=_check_node)
    if tree.get("error_type") == "parser":
        raise QueryError(f"cannot read the SQL: {' '.join(tree['error_message'].split())}")
    if len(tree.get("statements", ())) != 1:
        raise QueryError("the library is read-only from SQL: give exactly one SELECT")


def _check_node(node: dict[str, Any]) -> dict[str, Any]:
    if node.get("type") == "TABLE_FUNCTION" and (name := node["function"].get("function_name")) not in _HARMLESS:
        raise QueryError(f"{name}() is not allowed: SQL can read only the library's views")
    return node
