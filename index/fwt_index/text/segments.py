"""What is derived from the catalog for searching, as unchanging segments that each cover a range of docs.

Each segment is a Whoosh index of its own, in which document n is doc `start + n`, and a file of word lists. So Whoosh
never renumbers, deletes or merges, and a segment comes into force in the same catalog transaction as its photos.
"""

import os
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from fwt_index.errors import DamagedTextIndexError
from fwt_index.forks import in_child, thread_lock
from fwt_index.probabilities import Postings, WordMatches
from fwt_index.records import Docs
from fwt_index.text import word_lists
from fwt_index.text.fields import PhotoText

FULL_SEGMENT = 16_384
"""A segment of this many docs is merged no further, which bounds the pause that a merge causes."""
MERGE_FACTOR = 12
"""Segments are merged once together they are this many times the largest of them."""
FINAL_MERGE_FACTOR = 3
"""The same at the end of a run. Each segment repeats the common terms, which is most of a small one's size."""

_NO_DOCS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Segment:
    name: str
    start: int
    stop: int
    count: int
    """How many docs of its range it holds."""
    words: int
    """How many entries its word lists have."""
    checksum: int
    modified_ns: int


def write_segment(
    folder: Path, texts: Iterable[tuple[int, PhotoText]], docs: range, postings: Postings, spelling: Mapping[int, str]
) -> Segment:
    """Write some docs of a range and make them durable. Texts and postings come by doc, and `spelling` is by id."""
    from fwt_index.text.whoosh_writer import WhooshWriter

    path = folder / f"{docs.start}-{os.urandom(4).hex()}"
    path.mkdir(parents=True)
    words, lists = word_lists.encode(postings := postings.sorted_by(postings.word), docs.start)
    (path / word_lists.FILE).write_bytes(lists)
    whoosh = WhooshWriter(docs)
    count = whoosh.add_texts(texts)
    whoosh.add_words(postings, spelling)
    whoosh.save(path)
    for file in path.iterdir():
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
    return Segment(path.name, docs.start, docs.stop, count, words, _checksum(path), _modified_ns(path))


def is_intact(folder: Path, segment: Segment, *, trust_times: bool = False) -> bool:
    path = folder / segment.name
    try:
        return (trust_times and _modified_ns(path) == segment.modified_ns) or _checksum(path) == segment.checksum
    except OSError:
        return False


def due_for_merge(segments: Sequence[Segment], factor: int = MERGE_FACTOR) -> Sequence[Segment]:
    """The newest segments, if enough have piled up that each doc is rewritten only a few times in all."""
    due: Sequence[Segment] = ()
    total = largest = 0
    for count, segment in enumerate(reversed(segments), 1):
        if segment.count >= FULL_SEGMENT:
            break
        total, largest = total + segment.count, max(largest, segment.count)
        if total >= min(factor * largest, FULL_SEGMENT):
            due = segments[-count:]
    return due


def _checksum(path: Path) -> int:
    checksum = xxh3_64()
    for file in sorted(path.glob("[!.]*")):  # A file manager may have left hidden ones.
        checksum.update(file.read_bytes())
    return checksum.intdigest()


def _modified_ns(path: Path) -> int:
    return max(file.stat().st_mtime_ns for file in (path, *path.iterdir()))


def load_whoosh() -> None:
    """Do the imports that the first search of the text would wait for."""
    for module in ("fwt_index.text.whoosh_files", "whoosh.codec.whoosh3"):
        import_module(module)


class OpenSegments:
    """Whoosh's readers, kept open from one search to the next. They are not safe for threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._readers: dict[Segment, Any] = {}
        self._lock = thread_lock()
        in_child(self, lambda opened: opened._readers.clear())  # Their files' offsets are shared with the parent.

    @contextmanager
    def reader(self, segment: Segment) -> Iterator[Any]:
        from fwt_index.text.whoosh_files import open_reader

        with self._lock:
            try:
                if segment not in self._readers:
                    if not is_intact(self.folder, segment, trust_times=True):
                        raise ValueError("wrong checksum")
                    self._readers[segment] = open_reader(self.folder / segment.name)
                yield self._readers[segment]
            except Exception as error:  # Whoosh has no error of its own for bad bytes.
                raise DamagedTextIndexError(segment.name) from error

    def close(self, *, keep: Sequence[Segment] = ()) -> None:
        with self._lock:
            for segment in self._readers.keys() - keep:
                self._readers.pop(segment).close()


@dataclass(frozen=True)
class TextIndex:
    """Look-ups in the segments of one commit. The docs that they return may have been replaced since."""

    segments: Sequence[Segment]
    opened: OpenSegments

    def with_words(self, ids: Sequence[int], *, seen: bool) -> WordMatches:
        """Vocabulary words: by the pixels alone if `seen`, and otherwise with the text."""
        reader, folder = word_lists.WordReader(ids, seen=seen), str(self.opened.folder)
        for segment in self.segments:
            try:
                reader.read(os.sep.join((folder, segment.name, word_lists.FILE)), segment.start, segment.words)
            except (OSError, ValueError, struct.error) as error:
                raise DamagedTextIndexError(segment.name) from error
        return reader.matches()

    def with_any(self, field: str, terms: Iterable[str]) -> Docs:
        return self._with_phrases(field, [[term] for term in terms])

    def with_phrase(self, field: str, terms: Sequence[str]) -> Docs:
        return self._with_phrases(field, [terms])

    def starting_with(self, field: str, prefix: str) -> set[str]:
        from fwt_index.text.whoosh_files import completions

        terms: set[str] = set()
        for segment in self.segments:
            with self.opened.reader(segment) as reader:
                terms |= completions(reader, field, prefix)
        return terms

    def _with_phrases(self, field: str, phrases: Sequence[Sequence[str]]) -> Docs:
        from fwt_index.text.whoosh_files import phrase_numbers

        found = [_NO_DOCS]
        for segment in self.segments:
            with self.opened.reader(segment) as reader:
                found += [segment.start + phrase_numbers(reader, field, terms) for terms in phrases]
        return np.concatenate(found)
