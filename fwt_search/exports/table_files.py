"""Writing rows as CSV, JSON Lines or Parquet. A file appears whole or not at all."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import duckdb

from fwt_index.storage import Selection, Sql, Store, select
from fwt_search.base.arguments import require
from fwt_search.base.atomic import draft_of
from fwt_search.base.json_values import to_json
from fwt_search.base.paths import AnyPath
from fwt_search.base.reports import Rows

Row = Sequence[Any]

_FORMULA_STARTS = ("=", "+", "-", "@")


def query_rows(store: Store, query: str, parameters: Sequence[Any]) -> Rows:
    require(query, str, "SQL is a string")
    return select(store, query, parameters, lambda selection: Rows(*selection.fetch()))


def export_query(file: AnyPath, store: Store, query: str, parameters: Sequence[Any]) -> None:
    require(query, str, "SQL is a string")

    def write(selection: Selection) -> None:
        if draft.suffix == ".parquet":
            selection.write_parquet(str(draft))
        else:
            _write_text(draft, *selection.fetch())

    with _table_draft(file) as draft:
        select(store, query, parameters, write, output=str(draft))


def export_rows(file: AnyPath, columns: Mapping[str, str], rows: Sequence[Mapping[str, Any]]) -> None:
    """`columns` holds each column's type in SQL."""
    with _table_draft(file) as draft:
        if draft.suffix == ".parquet":
            with duckdb.connect(config={"temp_directory": ""}) as connection:  # Or it spills into the current folder.
                connection.execute("SET enable_progress_bar = false")
                connection.execute(f"CREATE TABLE export ({', '.join(map(' '.join, columns.items()))})")
                Sql(connection).insert("export", rows)
                connection.table("export").write_parquet(str(draft))
        else:
            _write_text(draft, list(columns), ([row[name] for name in columns] for row in rows))


def write_csv(stream: TextIO, columns: Row, rows: Iterable[Row]) -> None:
    writer = csv.writer(stream)
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def json_lines(columns: Row, rows: Iterable[Row]) -> Iterator[str]:
    return (to_json(dict(zip(columns, row, strict=True))) for row in rows)


def as_text(value: Any) -> str:
    """A list is joined by `;`, as keywords are in the CSVs that we read."""
    if isinstance(value, list | tuple):
        return ";".join(map(as_text, value))
    return "" if value is None else str(value)


@contextmanager
def _table_draft(file: AnyPath) -> Iterator[Path]:
    with draft_of(file, (".csv", ".jsonl", ".parquet")) as draft:
        draft.touch()  # The system names a missing folder better than DuckDB does.
        draft.unlink()  # DuckDB would replace it by way of a third file, which it is not allowed.
        try:
            yield draft
        except duckdb.IOException as error:
            raise OSError(str(error)) from error


def _write_text(path: Path, columns: Row, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        if path.suffix == ".csv":
            write_csv(stream, columns, rows)
        else:
            stream.writelines(f"{line}\n" for line in json_lines(columns, rows))


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    text = as_text(value)
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) and not isinstance(value, int | float | Decimal)
    return f"'{text}" if is_formula else text
