"""Reading one segment with Whoosh, which a search for vocabulary words never has to import."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import fields, formats
from whoosh.filedb.filestore import FileStorage

from fwt_index.records import Docs
from fwt_index.text.fields import SPELLINGS, STEM_FIELDS

SCHEMA = fields.Schema(
    **{field: fields.FieldType(formats.Positions(), None) for field in STEM_FIELDS},
    **{field: fields.FieldType(formats.Existence(), None) for field in (SPELLINGS, "annotated", "tagged", "mentioned")},
)
LONGEST_TERM = 200  # Whoosh's key table cannot hold terms of any length.

_NO_DOCS = np.empty(0, np.int64)


def open_reader(path: Path) -> Any:
    # Whoosh would copy the whole of a mapped file into memory.
    return FileStorage(str(path), supports_mmap=False).open_index(schema=SCHEMA).reader()


def numbers(reader: Any, field: str, term: str) -> Docs:
    if (key := (field, term[:LONGEST_TERM])) not in reader:
        return _NO_DOCS
    return np.fromiter(reader.postings(*key).all_ids(), np.int64)


def phrase_numbers(reader: Any, field: str, terms: Sequence[str]) -> Docs:
    keys = [(field, term[:LONGEST_TERM]) for term in terms]
    if not all(key in reader for key in keys):
        return _NO_DOCS
    # The rarest terms first, so that the long postings of the commonest are seldom read.
    ordered = sorted(enumerate(keys), key=lambda item: reader.doc_frequency(*item[1]))
    starts: dict[int, set[int] | None] = dict.fromkeys(reader.postings(*ordered[0][1]).all_ids())
    for offset, key in ordered:
        matcher, earlier, starts = reader.postings(*key), starts, {}
        for number, possible in earlier.items():
            found = _starts(matcher, number, offset)
            if left := found if possible is None else found & possible:
                starts[number] = left
        if not starts:
            break
    return np.fromiter(starts, np.int64)


def _starts(matcher: Any, number: int, offset: int) -> set[int]:
    """Where a phrase would start in a document if the matcher's term stood `offset` tokens into it."""
    if matcher.is_active():
        matcher.skip_to(number)
    if not matcher.is_active() or matcher.id() != number:
        return set()
    return {position - offset for position in matcher.value_as("positions")}
