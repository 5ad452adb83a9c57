"""The catalog's one row of counters."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass

from fwt_index.errors import LibraryError
from fwt_index.records import ModelInfo
from fwt_index.storage.sql import Sql

_NAME_LENGTH = 16
_NAMES_KEPT = 250


def new_version() -> str:
    return os.urandom(_NAME_LENGTH // 2).hex()


def record_version(sql: Sql, version: str) -> None:
    sql.run(f"UPDATE state SET version = left('{version}' || version, {_NAME_LENGTH * _NAMES_KEPT})")


@dataclass(frozen=True)
class State:
    history: str
    """The random names of the latest commits, the last one first."""
    next_id: int
    next_picture: int
    next_doc: int
    dead_docs: int
    generation: int
    model: ModelInfo | None
    code_file: str
    summary_file: str
    next_row: int
    ocr: bool
    has_writing: bool

    @classmethod
    def read(cls, sql: Sql, migrations: list[str]) -> State:
        row = sql.value("SELECT state FROM state")
        if set(row.pop("migrations", ())) != set(migrations):
            raise LibraryError("the library has been upgraded, or restored from another version: open it again")
        model = row.pop("model")
        return cls(row.pop("version"), model=ModelInfo(**json.loads(model)) if model else None, **row)

    @property
    def version(self) -> str:
        return self.history[:_NAME_LENGTH]

    def has_model(self, identity: str) -> bool:
        return self.model is not None and self.model.identity == identity

    def follows(self, earlier: State) -> bool:
        """False for a library that was restored or built afresh, which has other docs under the same numbers.

        False also after so many commits that it cannot tell.
        """
        return earlier.version in self.history
