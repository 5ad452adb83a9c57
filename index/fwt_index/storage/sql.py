"""Python values into and out of DuckDB."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Table

# DuckDB holds only valid UTF-8, but a path that is not UTF-8 has lone surrogates. They go in as NUL and four digits.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED = re.compile("\0([0-9a-f]{4})")
_SEQUENCES = (tuple, list)
_WITH_STRINGS = frozenset({str, *_SEQUENCES})


class Sql:
    """One connection. Every string that passes through it, in either direction, survives whole."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def tables(self, schema: str) -> list[str]:
        names = self.rows("SELECT table_name FROM duckdb_tables() WHERE schema_name = ?", schema)
        return [f"{schema}.{quote_name(name)}" for (name,) in names]

    def run(self, statement: str, *parameters: Any) -> None:
        self._execute(statement, parameters)

    def rows(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return [from_stored(row) for row in self._execute(query, parameters).fetchall()]

    def stream(self, query: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        """As `rows`, in little memory. Nothing else may use the connection until the end."""
        result = self._execute(query, parameters)
        while chunk := result.fetchmany(10_000):
            yield from map(from_stored, chunk)

    def value(self, query: str, *parameters: Any) -> Any:
        return self.rows(query, *parameters)[0][0]

    def arrays(self, query: str, *parameters: Any) -> list[NDArray[Any]]:
        """Columns of numbers, without nulls."""
        return [np.asarray(column) for column in self._execute(query, parameters).fetchnumpy().values()]

    def insert(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Rows travel as one JSON string, which is a thousand times as fast as a statement for each."""
        if rows:
            columns = ", ".join(f"{quote_name(name)} {kind}" for name, kind, *_ in self.rows(f"DESCRIBE {table}"))
            self._connection.execute(
                f"INSERT INTO {table} SELECT unnest(item) FROM (SELECT unnest(?::JSON::STRUCT({columns})[]) AS item)",
                [json.dumps([{name: to_stored(value) for name, value in row.items()} for row in rows])],
            )

    def append(self, table: str, columns: Table, also: str | None = None) -> None:
        """Add rows from arrays, creating the table if it is new. A row of a 2-D array becomes a list.

        `also` is one more column, as `expression AS name`.
        """
        plain: dict[str, NDArray[Any]] = {}
        expressions = [also] if also else []
        for name, values in columns.items():
            parts = {f"c{len(plain) + n}": part for n, part in enumerate(values.T if values.ndim == 2 else [values])}
            plain.update({key: _column(part) for key, part in parts.items()})
            expression = f"[{', '.join(parts)}]" if values.ndim == 2 else next(iter(parts))
            expressions.append(f"{expression} AS {quote_name(name)}")
        self._connection.register("arrays", plain)
        try:
            selection = f"SELECT {', '.join(expressions)} FROM arrays"
            self.run(f"CREATE TABLE IF NOT EXISTS {table} AS {selection} LIMIT 0")
            self.run(f"INSERT INTO {table} BY NAME {selection}")
        finally:
            self._connection.unregister("arrays")

    def _execute(self, statement: str, parameters: Sequence[Any]) -> duckdb.DuckDBPyConnection:
        values = [json.dumps(to_stored(value)) if isinstance(value, list) else to_stored(value) for value in parameters]
        return self._connection.execute(statement, values or None)


class LazySql(Sql):
    """It connects when it is first used."""

    def __init__(self, connect: Callable[[], duckdb.DuckDBPyConnection]) -> None:
        self._connect = connect

    @property
    def _connection(self) -> duckdb.DuckDBPyConnection:  # type: ignore[override]
        return self._connect()


STRINGS = "(SELECT unnest(?::JSON::VARCHAR[]))"
"""Stands after `IN` for a parameter that is a list of strings."""

FINGERPRINTS = "(SELECT unhex(unnest(?::JSON::VARCHAR[])))"
"""The same for a list of fingerprints in hexadecimal."""


def among(column: str, numbers: Iterable[int]) -> str:
    """A condition on an INTEGER column, which lets DuckDB skip the blocks that hold none of the numbers."""
    listed = ",".join(str(int(number)) for number in numbers if abs(number) < 2**31)
    # With a plain list, DuckDB would read every column of every row group that holds one of them.
    return f"{column} IN (SELECT unnest('[{listed}]'::INTEGER[]))" if listed else "false"


def below(folders: Iterable[str]) -> str:
    """A condition: `path` is one of the folders, or inside one."""
    inside = (f"starts_with(path || {quote(os.sep)}, {quote(os.path.join(folder, ''))})" for folder in folders)
    return f"({' OR '.join(inside) or 'false'})"


def quote(text: str) -> str:
    return "'" + str(to_stored(text)).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def blob(data: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _column(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "UT":
        return values.astype(object)
    return np.ascontiguousarray(values, np.float32 if values.dtype == np.float16 else None)


def to_stored(value: Any) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub(lambda match: f"\0{ord(match[0]):04x}", value)
    if isinstance(value, _SEQUENCES):
        return [to_stored(item) for item in value]
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat()
    return value


def from_stored(value: Any) -> Any:
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value) if "\0" in value else value
    if isinstance(value, _SEQUENCES):
        return tuple([from_stored(item) if type(item) in _WITH_STRINGS else item for item in value])
    return value
