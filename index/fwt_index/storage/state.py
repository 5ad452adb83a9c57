"""The catalog's one row of counters."""

from __future__ import annotations

import json
from dataclasses import dataclass

from fwt_index.records import ModelInfo
from fwt_index.storage.sql import Sql


@dataclass(frozen=True)
class State:
    version: str
    next_id: int
    next_picture: int
    next_doc: int
    dead_docs: int
    generation: int
    model: ModelInfo | None

    @classmethod
    def read(cls, sql: Sql) -> State:
        [(version, next_id, next_picture, next_doc, dead_docs, generation, model)] = sql.rows("FROM state")
        info = ModelInfo(**json.loads(model)) if model else None
        return cls(version, next_id, next_picture, next_doc, dead_docs, generation, info)
