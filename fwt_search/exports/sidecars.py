"""Which sidecar each photo's words go to, and writing it."""

import errno
import os
import stat
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from numbers import Real

from fwt_index.query import Hit
from fwt_index.storage import Store
from fwt_search.base.atomic import remove_drafts, write_keeping
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.parallel import chunked
from fwt_search.base.paths import AnyPath
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import XmpReport
from fwt_search.exports.xmp_copies import embedded_xmp, fields_to_copy
from fwt_search.exports.xmp_document import Document
from fwt_search.exports.xmp_words import Wording, read_vocabulary
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.photos import kinds, sources
from fwt_search.photos.containers import split
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.indexed import indexed_photo
from fwt_search.photos.metadata import Metadata, merge
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reason
from fwt_search.photos.sidecars import is_named_by_stem
from fwt_search.photos.tags.ledger import DIGIKAM
from fwt_search.photos.tags.rdf import Properties, parse_xml
from fwt_search.photos.walk import PhotoFile, Walk, walk

_PHOTOS_AT_ONCE = 5_000


@dataclass(frozen=True)
class Request:
    threshold: float
    vocabulary: AnyPath | None
    own_words: bool
    dry_run: bool


@dataclass(frozen=True)
class _Target:
    photo: str
    """The path that the library knows, which for a pair is the JPEG's."""
    files: tuple[str, ...]
    """Those that the sidecar is for."""
    sidecar: str
    exists: bool
    hidden: str | None = None
    """`a.xmp`, where the sidecar is `a.jpg.xmp`."""


def write_xmp(
    store: Store, search: Callable[[], Iterable[Hit]], request: Request, progress: Progress | None
) -> XmpReport:
    if not (isinstance(threshold := request.threshold, Real) and POSTING_FLOOR <= threshold <= 1):
        raise InputError(f"the threshold must be between {POSTING_FLOOR} and 1, not {threshold!r}")
    vocabulary = None if request.vocabulary is None else read_vocabulary(request.vocabulary)
    ids = {hit.path: hit.id for hit in search() if hit.path}
    targets: list[_Target] = []
    for root in (roots := store.read(lambda snapshot: snapshot.files.roots())):
        files = walk(root.path, Walk(), exclude=root.exclude, skip=[str(store.layout.folder), *(x.path for x in roots)])
        targets += [target for target in _targets(files) if target.photo in ids]
    missing = sorted(ids.keys() - {target.photo for target in targets})
    report = XmpReport(failed={f"{path}.xmp": "its photo is missing or offline" for path in missing})
    if not request.dry_run:
        for folder in {os.path.dirname(target.sidecar) for target in targets}:
            remove_drafts(folder, ".xmp")
    wording, done = store.read(lambda snapshot: Wording(snapshot, vocabulary, request.own_words)), 0
    stage = "Reading sidecars" if request.dry_run else "Writing sidecars"
    for batch in chunked(targets, _PHOTOS_AT_ONCE):
        with store.reading() as snapshot:
            stored = snapshot.photos.with_ids([ids[target.photo] for target in batch])
            fingerprints = snapshot.pictures.fingerprints(photo.picture for photo in stored.values())
            words = snapshot.words.of_docs((photo.doc for photo in stored.values()), float(threshold))
        for target in batch:
            photo = stored.get(ids[target.photo])
            try:
                document, guesses = _edited(target, words.get(photo.doc, []) if photo else [], wording)
                _save(target, document, guesses, fingerprints[photo.picture] if photo else b"", request, report)
            except (OSError, ValueError, struct.error, UnreadablePhotoError) as error:
                report.failed[target.sidecar] = reason(error)
            if progress:
                progress(Step(stage, done := done + 1, len(targets)))
    return report


def _targets(files: Iterator[PhotoFile]) -> Iterator[_Target]:
    """A file's words go to the sidecar that it has, since a second one would hide the first from some programs."""
    for _, neighbours in groupby(files, lambda file: os.path.dirname(file.path)):
        targets = [target for file in neighbours for target in _choices(file)]
        # `a.xmp` can hold the words of a RAW file and its JPEG, but not those of both `a.jpg` and `a.png`.
        shots = Counter(hidden for _, hidden in {(x.photo, x.hidden) for x in targets if not x.exists})
        shared: dict[str, _Target] = {}
        for target in targets:
            if target.exists or not target.hidden or shots[target.hidden] > 1:
                yield target
            else:
                others = shared[target.hidden].files if target.hidden in shared else ()
                shared[target.hidden] = _Target(target.photo, (*others, *target.files), target.hidden, exists=True)
        yield from shared.values()


def _choices(file: PhotoFile) -> Iterator[_Target]:
    """The sidecar with the full name, for the file and for its RAW twin."""
    folder, name = os.path.split(file.path)
    companions = file.companions
    everyones = (*companions.sidecars, *companions.twin_sidecars)
    by_stem = next((x for x in everyones if is_named_by_stem(x, name)), None)
    for member, names in ((name, companions.sidecars), (companions.twin, companions.twin_sidecars)):
        if member:
            path = os.path.join(folder, member)
            own = next((x for x in names if kinds.split_extension(x)[1] == ".xmp" and x != by_stem), None)
            sidecar = os.path.join(folder, own or f"{member}.xmp")
            yield _Target(file.path, (path,), sidecar, bool(own), by_stem and os.path.join(folder, by_stem))


def _edited(target: _Target, words: list[str], wording: Wording) -> tuple[Document | None, list[str]]:
    """The sidecar as it should be, or None if we have nothing to do with it, and the guesses in it."""
    if not target.exists and os.path.lexists(target.sidecar):
        raise ValueError("a file of that name is in the way")
    document = Document(_read(target.sidecar) if target.exists else None, _originals(target))
    was_written = bool(document.ledger.ever_guessed)
    if not (words or was_written):
        return None, []
    beneath = [_beneath(path, target.hidden) for path in target.files]
    if document.ledger.created:
        document.copy_fields(beneath[0][0])
    document.copy_keywords(merge(*(x for _, x in beneath)), for_digikam=any(x.has(DIGIKAM) for x, _ in beneath))
    guesses = wording.of(words, document.keywords)
    document.set_guesses(guesses)
    return document if guesses or was_written else None, guesses


def _save(
    target: _Target, document: Document | None, guesses: list[str], indexed: bytes, request: Request, report: XmpReport
) -> None:
    if document and document.ledger.created and target.exists and not request.dry_run:
        _keep_as_private(target.sidecar, target.files[0])
    if not (document and document.has_changed):
        report.unchanged += 1
        return
    _check(target, indexed)
    if not request.dry_run:
        write_keeping(target.sidecar, document.to_bytes(), like=target.files[0])
    (report.updated if target.exists else report.created).append(target.sidecar)
    report.words[target.sidecar] = guesses


def _originals(target: _Target) -> Iterator[Properties]:
    if not is_named_by_stem(*map(os.path.basename, (target.sidecar, target.photo))):
        with _parts(target.files[0]) as parts:
            xmp = embedded_xmp(parts)
        yield xmp
    if target.hidden:
        yield Properties(parse_xml(read_text(target.hidden), "", []))


def _beneath(path: str, hidden: str | None) -> tuple[Properties, Metadata]:
    """What a program would see of the file without this sidecar."""
    with _parts(path) as parts:
        own = sources.embedded(parts, [])
        fields = fields_to_copy(parts, own.metadata, hidden and read_text(hidden))
    folder, name = os.path.split(hidden or "")
    return fields, sources.with_sidecars(own, folder, [name] if name else [], []).metadata


@contextmanager
def _parts(path: str) -> Iterator[Parts]:
    with open(path, "rb") as stream:
        yield split(FileBytes(stream), named_raw=kinds.split_extension(path)[1] in kinds.RAW)


def _read(sidecar: str) -> str:
    text = read_text(sidecar)
    with open(sidecar, "rb") as stream:
        if text.encode() not in stream.read():  # A guess at its encoding must not be written back.
            raise ValueError("it is not in UTF-8")
    return text


def _check(target: _Target, fingerprint: bytes) -> None:
    real = os.path.realpath(target.sidecar)
    # Replacing a file needs no right to it, but one that is read-only is so for a reason.
    if not os.access(os.path.dirname(real), os.W_OK) or (target.exists and not os.stat(real).st_mode & stat.S_IWUSR):
        raise PermissionError(errno.EACCES, "it is read-only, or its folder is")
    indexed_photo(target.photo, fingerprint)


def _keep_as_private(sidecar: str, photo: str) -> None:
    """A sidecar that repeats a photo's texts must not be open to more accounts than the photo has become."""
    mode = stat.S_IMODE(os.stat(sidecar).st_mode)
    if (private := mode & (os.stat(photo).st_mode | stat.S_IRWXU)) != mode:
        os.chmod(sidecar, private)
