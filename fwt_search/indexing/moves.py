"""Which photo a file is. An id and supplied text follow the picture, and stay with a path only through an edit."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from fwt_index.records import AnnotatedPhoto, StoredPhoto, turn_key
from fwt_index.storage import Snapshot
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.models.interface import Annotator
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.photos.perceptual_hash import layout_cosine
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import PhotoFile

_SAME_PIXELS = 0.99
_SAME_LAYOUT = 0.8
"""The cosine between perceptual hashes that retouching, a filter, a turn or a new size leaves."""
_SAME_LOOK = 0.8
"""The centred cosine between SigLIP vectors that a moderate crop leaves."""
_LEAST_SIDE = 8
"""A picture that is any narrower has no look to tell it from another."""


class Holder(NamedTuple):
    """A photo that has a picture, or had it when it vanished."""

    id: int
    path: str
    supplied_text: str | None
    vanished: bool


def holders_of(snapshot: Snapshot, fingerprints: Iterable[bytes]) -> defaultdict[bytes, list[Holder]]:
    by_picture = {picture: fingerprint for fingerprint, (picture, _) in snapshot.pictures.find(fingerprints).items()}
    holders = defaultdict(list)
    for vanished in (True, False) if by_picture else ():
        for picture, number, path, text in snapshot.files.with_pictures(by_picture, vanished=vanished):
            holders[by_picture[picture]].append(Holder(number, path, text, vanished))
    return holders


def known_by(fingerprint: bytes, first_page: str | None) -> list[bytes]:
    """The fingerprints under which a library may have a file's picture."""
    return [fingerprint, bytes.fromhex(first_page)] if first_page else [fingerprint]


def fingerprints_at(path: str) -> list[bytes]:
    try:
        photo = read_photo(PhotoFile(path, 0, 0))
    except UnreadablePhotoError:
        return []
    return known_by(photo.fingerprint, photo.first_page)


def shared_ending(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, reversed(one), reversed(other))))


def has_left(holder: Holder, fingerprint: bytes, *, is_unchanged: bool) -> bool:
    """Whether its file has gone or holds another picture. While it is there, a second file is a copy."""
    if holder.vanished or not os.path.lexists(holder.path):
        return True
    return not is_unchanged and fingerprint not in (fingerprints_at(holder.path) or [fingerprint])


def is_edit(snapshot: Snapshot, model: Annotator, old: StoredPhoto, new: AnnotatedPhoto) -> bool:
    """Whether other pixels at the same path are the same photo, rather than a stranger with its name."""
    before, after = old.record, new.record
    fingerprint = snapshot.pictures.fingerprint(old.picture)
    if turn_key(fingerprint) in after.turns or fingerprint.hex() == after.first_page:
        return True
    is_dated = before.taken and after.taken_from == "EXIF DateTimeOriginal"
    if is_dated and before.taken == after.taken:
        return True
    if max(min(x.width, x.height) for x in (before, after)) < _LEAST_SIDE:
        return True
    rows = (file := snapshot.layout.perceptual_hashes).map(file.count())
    pictures = (old.picture, *(picture for picture, _ in snapshot.pictures.find([new.fingerprint]).values()))
    hashes = [*(rows[x].tobytes() for x in pictures if x < len(rows)), *filter(None, [new.perceptual_hash])]
    layout = layout_cosine(hashes[0], hashes[-1]) if old.picture < len(rows) and len(hashes) > 1 else 0
    if is_dated and before.taken_from == after.taken_from:  # Another shot, unless it was only turned and dated anew.
        return layout >= _SAME_PIXELS
    if layout >= _SAME_LAYOUT:
        return True
    if not (siglip := SiglipParts.of(model)) or not (frames := snapshot.frames.of([old.encoding]).get(old.encoding)):
        return False
    codes = np.frombuffer(frames[0].code + new.frames[0].code, model.code_dtype)
    one, other = siglip.looks(codes)
    return bool(one @ other >= _SAME_LOOK)
