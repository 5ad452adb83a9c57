"""What the model said of stored photos, in the form in which it is saved."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fwt_index.probabilities import PROBABILITY_STEPS
from fwt_index.records import Annotation, Floats, Table
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import among


class Annotations(Subject):
    def of(self, docs: Sequence[int]) -> dict[int, Annotation]:
        """Of photos with one frame and the present model. Saved with the same frame, each keeps its summary."""
        words = """(SELECT doc, place, seen, fused FROM all_postings AS p JOIN words ON id = p.word
                    WHERE seen > 0 OR fused > 0)"""
        postings = self._by_doc(words, docs)
        tables = {
            name.partition(".")[2].strip('"'): self._by_doc(name, docs) for name in self._sql.tables("annotations")
        }
        found = {}
        for doc in docs:
            own, rows = postings[doc], {name: table[doc] for name, table in tables.items()}
            if "topics" in rows:
                rows["topics"] = {**rows["topics"], "probability": _unrounded(rows["topics"]["probability"])}
            found[doc] = Annotation(own["place"], _unrounded(own["seen"]), _unrounded(own["fused"]), (), rows)
        return found

    def _by_doc(self, table: str, docs: Sequence[int]) -> dict[int, Table]:
        names = [name for name, *_ in self._sql.rows(f"DESCRIBE FROM {table}") if name != "doc"]
        numbers, *columns = self._sql.arrays(f"SELECT doc, * EXCLUDE doc FROM {table} WHERE {among('doc', docs)}")
        order = numbers.argsort(kind="stable")
        starts, stops = (numbers[order].searchsorted(docs, side).tolist() for side in ("left", "right"))
        ordered = {name: column[order] for name, column in zip(names, columns, strict=True)}
        return {
            doc: {name: column[start:stop] for name, column in ordered.items()}
            for doc, start, stop in zip(docs, starts, stops, strict=True)
        }


def _unrounded(steps: NDArray[np.uint16]) -> Floats:
    """Probabilities that round down to these very steps again."""
    return ((steps + 0.5) / PROBABILITY_STEPS).astype(np.float32)
