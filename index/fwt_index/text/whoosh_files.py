"""Writing and reading one segment with Whoosh, which a search for vocabulary words never has to import."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import fields, formats, index
from whoosh.codec.whoosh3 import W3Codec, W3TermInfo
from whoosh.filedb.filestore import FileStorage

from fwt_index.records import Docs
from fwt_index.text.fields import STEM_FIELDS, Field

_SCHEMA = fields.Schema(
    **{
        field.value: fields.FieldType(formats.Positions() if field in STEM_FIELDS else formats.Existence(), None)
        for field in Field
    }
)
# Whoosh calls this method by the wrong name. It keeps a rare term's postings in its entry, in half the room.
W3TermInfo.set_inline = W3TermInfo.set_inlined

_NO_DOCS = np.empty(0, np.int64)
_LONGEST_TERM = 200  # Whoosh's key table cannot hold terms of any length.


def write(path: Path, start: int, documents: Iterable[tuple[int, dict[str, list[str]]]]) -> tuple[int, int]:
    """Returns the doc after the last, and how many documents there were."""
    codec = W3Codec(blocklimit=1024, inlinelimit=3)
    codec.length_stats = False  # Whoosh scores nothing here, and would ask the disk for a length at every posting.
    writer = index.create_in(str(path), _SCHEMA).writer(codec=codec)
    count = 0
    postings: dict[tuple[str, str], dict[int, list[int]]] = defaultdict(dict)
    for doc, document in documents:
        count += 1
        while writer.doc_count() <= doc - start:
            writer.add_document()
        for name, terms in document.items():
            for position, term in enumerate(terms):
                postings[name, term[:_LONGEST_TERM]].setdefault(doc - start, []).append(position)
    _write_postings(writer.fieldwriter, postings)
    stop = start + writer.doc_count()
    writer.commit(merge=False)
    return stop, count


def _write_postings(writer: Any, postings: dict[tuple[str, str], dict[int, list[int]]]) -> None:
    """Term by term, which is twice as fast as letting Whoosh sort each posting of each document."""
    for name, keys in groupby(sorted(postings), itemgetter(0)):
        writer.start_field(name, _SCHEMA[name])
        encode = cache(_SCHEMA[name].format.encode) if name in STEM_FIELDS else None
        for key in keys:
            writer.start_term(key[1].encode())
            for number, positions in postings[key].items():
                writer.add(number, 1.0, encode(tuple(positions)) if encode else b"", 0)
            writer.finish_term()
        writer.finish_field()


def open_reader(path: Path) -> Any:
    # Whoosh would copy the whole of a mapped file into memory.
    return FileStorage(str(path), supports_mmap=False).open_index(schema=_SCHEMA).reader()


def numbers(reader: Any, field: Field, term: str) -> Docs:
    if (key := (field.value, term[:_LONGEST_TERM])) not in reader:
        return _NO_DOCS
    return np.fromiter(reader.postings(*key).all_ids(), np.int64)


def phrase_numbers(reader: Any, field: Field, terms: Sequence[str]) -> Docs:
    keys = [(field.value, term[:_LONGEST_TERM]) for term in terms]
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
