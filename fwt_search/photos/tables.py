"""CSV files about photos, as people and spreadsheets save them."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fwt_search.base.errors import InputError
from fwt_search.photos.plain_text import decode_text
from fwt_search.photos.problems import reason
from fwt_search.photos.tags.values import clean

_DELIMITERS = ",;\t|"
_CELL = re.compile(f"[^{_DELIMITERS}]+")
# What comes along when a table is copied from a terminal or a chat.
_COLOUR_CODE, _FENCE = re.compile(rb"\x1b\[[0-9;]*m"), "```"


@dataclass(frozen=True)
class Row:
    line: int  # Where the row starts, from 1.
    values: Mapping[str, str]  # Every required and optional column, "" where it has no value.

    @property
    def file(self) -> str:
        """The `file` column, which is an absolute path."""
        return self.values["file"]


def read_table(path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the first line that names all the `required` columns. Raises InputError."""
    path = os.path.expanduser(path)
    try:
        text = decode_text(_COLOUR_CODE.sub(b"", Path(path).read_bytes()))
        lines = list(io.StringIO(text, newline=None))
        return list(_rows(lines, required, optional, os.path.dirname(os.path.abspath(path))))
    except (OSError, ValueError) as error:
        is_workbook = path.lower().endswith((".xlsx", ".xls", ".ods", ".numbers")) and isinstance(error, ValueError)
        raise InputError(f"{path}: {'save this workbook as CSV' if is_workbook else reason(error)}") from error


def _rows(lines: list[str], required: Sequence[str], optional: Sequence[str], folder: str) -> Iterator[Row]:
    start = _find_header(lines, required)
    # The header alone is asked, because the rows are full of semicolons between keywords.
    has_columns = any(delimiter in lines[start] for delimiter in _DELIMITERS)
    delimiter = csv.Sniffer().sniff(lines[start], _DELIMITERS).delimiter if has_columns else ","
    records = _records(lines, start, delimiter)
    header = _names(next(records)[1])
    for name in (*required, *optional):
        if header.count(name) > 1 or (name in required and name not in header):
            raise ValueError(f"line {start + 1}: the header needs exactly one column named '{name}'")
    for line, cells in records:
        if not cells or cells == [_FENCE] or _names(cells) == header:
            continue
        found = dict(zip(header, _fitted(cells, header, delimiter, line), strict=False))
        values = {name: clean(found.get(name, "")) for name in (*required, *optional)}
        if "file" in values:
            if not values["file"]:
                raise ValueError(f"line {line}: the 'file' column is empty")
            # A path keeps its own spaces and Unicode form, which may be what tells it from another.
            file = os.path.expanduser(found["file"].strip().replace("\\", "/"))
            values["file"] = os.path.normpath(os.path.join(folder, file))
        yield Row(line, values)


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().strip("\"'\ufeff").strip().lower() for cell in cells]


def _find_header(lines: list[str], required: Sequence[str]) -> int:
    for number, line in enumerate(lines):
        if set(required) <= set(_names(_CELL.findall(line))):
            return number
    first = next(filter(None, map(str.strip, lines)), None)
    found = f"it starts with {first[:60]!r}" if first else "it is empty"
    raise ValueError(f"needs a header row with the columns {' and '.join(map(repr, required))}, but {found}")


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line, and its cells without the empty ones at the end."""
    # Strict, or a quote left open would silently swallow the rows below it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'line {line}: {error}; put the whole cell in quotes and write each " in it as ""') from error


def _fitted(cells: list[str], header: list[str], delimiter: str, line: int) -> list[str]:
    """Typed by hand, a last column often holds bare delimiters. They are kept only where they can mean nothing else."""
    if len(cells) <= len(header):
        return cells
    if header == ["file", "text"] or (header == ["file", "keywords"] and delimiter == ";"):
        return [cells[0], (f"{delimiter} " if header[1] == "text" else delimiter).join(cells[1:])]
    raise ValueError(
        f"line {line}: {len(cells)} cells under {len(header)} columns; put a cell that holds {delimiter!r} in quotes"
    )
