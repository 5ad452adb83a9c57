"""Reading one segment with Whoosh, which a search for vocabulary words never has to import."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import fields, formats
from whoosh.filedb.filestore import FileStorage

from fwt_index.records import Docs
from fwt_index.text.fields import ANNOTATED, NAMED, POSITION_FIELDS, SPELLINGS, WRITING_SPELLINGS

SCHEMA = fields.Schema(
    **{field: fields.FieldType(formats.Positions(), None) for field in POSITION_FIELDS},
    **{
        field: fields.FieldType(formats.Existence(), None) for field in (SPELLINGS, WRITING_SPELLINGS, ANNOTATED, NAMED)
    },
)
LONGEST_TERM = 200  # Whoosh's key table cannot hold terms of any length.

_LONG_NUMBER = re.compile(r"(?!(19|20)\d\d$)\d{4,}\+?")  # But not a year.
_NO_DOCS = np.empty(0, np.int64)


def open_reader(path: Path) -> Any:
    # Whoosh would copy the whole of a mapped file into memory.
    return FileStorage(str(path), supports_mmap=False).open_index(schema=SCHEMA).reader()


def pieces(terms: Iterable[str]) -> list[str]:
    """Terms as they are stored. A long number is a phrase: `1234567` is `123+ +456+ +7`.

    Most files have a number of their own in their name, and a term of their own would take 100 bytes.
    """
    found = []
    for term in terms:
        is_long = _LONG_NUMBER.fullmatch(term)
        found += re.sub(r"\d{3}(?=\d)", r"\g<0>+ +", term).split() if is_long else [term[:LONGEST_TERM]]
    return found


def completions(reader: Any, field: str, prefix: str) -> set[str]:
    """For a number they include some that no photo has, and one that ends in `+` stands for all that go on from it."""
    if field not in reader.indexed_field_names():
        return set()
    found = {term.decode() for term in reader.expand_prefix(field, prefix)}
    if prefix.isdigit() and (head := prefix[: (len(prefix) - 1) // 3 * 3]):
        found |= {head + term[1:].decode() for term in reader.expand_prefix(field, f"+{prefix[len(head) :]}")}
    return found


def phrase_numbers(reader: Any, field: str, terms: Sequence[str]) -> Docs:
    keys = [(field, piece) for piece in pieces(terms)]
    if not all(key in reader for key in keys):
        return _NO_DOCS
    if len(keys) == 1:
        return np.fromiter(reader.postings(*keys[0]).all_ids(), np.int64)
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
