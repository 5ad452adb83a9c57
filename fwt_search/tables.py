"""CSV files about photos, as spreadsheets save them."""

import csv
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    line: int
    values: Mapping[str, str]
    file: str


def read_table(path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    folder = os.path.dirname(os.path.abspath(path))
    with open(path, encoding="utf-8-sig", newline="") as stream:
        reader = csv.DictReader(stream)
        rows = []
        for record in reader:
            values = {name: record.get(name) or "" for name in (*required, *optional)}
            values["file"] = os.path.normpath(os.path.join(folder, values["file"]))
            rows.append(Row(reader.line_num, values, values["file"]))
        return rows
