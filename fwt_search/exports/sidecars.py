"""Which sidecar each photo's words go to, and writing it."""

import errno
import os
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from numbers import Real
from pathlib import Path

from PIL.ExifTags import Base as Tag

from fwt_index.query import Hit
from fwt_index.storage import Store
from fwt_search.base.atomic import replacing
from fwt_search.base.errors import InputError
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import XmpReport
from fwt_search.exports.table_files import query_rows
from fwt_search.exports.xmp_document import EMPTY, Document
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.photos import kinds, sources
from fwt_search.photos.containers import split
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reason
from fwt_search.photos.tags import values
from fwt_search.photos.walk import PhotoFile, Walk, walk

_PHOTOS_AT_ONCE = 5_000
_WORDS = "SELECT id, word FROM annotations WHERE id IN (SELECT unnest(?::VARCHAR[])) AND probability >= ? ORDER BY ALL"


@dataclass(frozen=True)
class _Target:
    photo: str
    sidecar: str
    source: str | None
    """The sidecar that holds the photo's fields now."""


def write_xmp(
    store: Store, search: Callable[[], Iterable[Hit]], threshold: float, dry_run: bool, progress: Progress | None
) -> XmpReport:
    if not (isinstance(threshold, Real) and POSTING_FLOOR <= threshold <= 1):
        raise InputError(f"the threshold must be between {POSTING_FLOOR} and 1, not {threshold!r}")
    ids = {hit.path: str(hit.id) for hit in search() if hit.path}
    report = XmpReport()
    targets: dict[str, _Target] = {}
    for root in (roots := store.read(lambda snapshot: snapshot.files.roots())):
        files = walk(root.path, Walk(), exclude=root.exclude, skip=[str(store.layout.folder), *(x.path for x in roots)])
        targets |= {target.photo: target for target in _targets(files) if target.photo in ids}
    report.failed = {f"{path}.xmp": "its photo is missing or offline" for path in ids if path not in targets}
    photos = list(targets)
    for start in range(0, len(photos), _PHOTOS_AT_ONCE):
        batch = photos[start : start + _PHOTOS_AT_ONCE]
        words: dict[str, list[str]] = {ids[photo]: [] for photo in batch}
        for row in query_rows(store, _WORDS, (list(words), float(threshold))):
            words[row["id"]].append(row["word"])
        for done, photo in enumerate(batch, start + 1):
            try:
                _write(targets[photo], words[ids[photo]], dry_run, report)
            except (OSError, ValueError, struct.error) as error:
                report.failed[targets[photo].sidecar] = reason(error)
            if progress:
                progress(Step("Reading sidecars" if dry_run else "Writing sidecars", done, len(photos)))
    return report


def _targets(files: Iterator[PhotoFile]) -> Iterator[_Target]:
    """A photo's words go to the sidecar that it has, since a second one would hide the first from some programs."""
    for folder, neighbours in groupby(files, lambda file: os.path.dirname(file.path)):
        sidecars = {
            file.path: next((x for x in file.companions.sidecars if kinds.split_extension(x)[1] == ".xmp"), None)
            for file in neighbours
        }
        users = Counter(sidecars.values())
        for photo, name in sidecars.items():
            source = name and os.path.join(folder, name)
            # `a.xmp` cannot hold the words of both `a.jpg` and `a.png`, so each gets a copy.
            yield _Target(photo, source if source and users[name] == 1 else f"{photo}.xmp", source)


def _write(target: _Target, words: list[str], dry_run: bool, report: XmpReport) -> None:
    exists = os.path.lexists(target.sidecar)
    if exists and target.source != target.sidecar:
        raise ValueError("a file of that name is in the way")
    document = _read(target.source) if target.source else None
    if document is None or not document.has_keywords:
        parts = split(Path(target.photo).read_bytes(), named_raw=kinds.split_extension(target.photo)[1] in kinds.RAW)
        own, _ = sources.embedded(parts, [])
        if document is None:
            document = _embedded_document(parts)
            document.copy_description(own, _time_zone(parts))
        document.copy_keywords(own)
    before = document.guesses()
    document.set_guesses(words)
    if (exists or not words) and document.guesses() == before:
        report.unchanged += 1
        return
    real = os.path.realpath(target.sidecar)
    # Replacing a file needs no right to it, but one that is read-only is so for a reason.
    if not os.access(os.path.dirname(real), os.W_OK) or (exists and not os.stat(real).st_mode & 0o200):
        raise PermissionError(errno.EACCES, "it is read-only, or its folder is")
    if not dry_run:
        with replacing(Path(target.sidecar)) as draft:
            draft.write_bytes(document.to_bytes())
    (report.updated if exists else report.created).append(target.sidecar)


def _read(sidecar: str) -> Document:
    document = Document(text := read_text(sidecar))
    if text.encode() not in Path(sidecar).read_bytes():  # A guess at its encoding must not be written back.
        raise ValueError("it is not in UTF-8")
    return document


def _embedded_document(parts: Parts) -> Document:
    """Some programs take a sidecar in place of the XMP inside the photo, so a new one starts as a copy of that."""
    for packet in parts.xmp:
        with suppress(ValueError):
            return Document(values.field_text(packet))
    return Document(EMPTY)


def _time_zone(parts: Parts) -> str:
    zones = (x.raw(Tag.OffsetTimeOriginal)[:6].decode("latin-1") for x in parts.exif if Tag.OffsetTimeOriginal in x)
    return next((zone for zone in zones if re.fullmatch(r"[-+]\d\d:\d\d", zone)), "")
