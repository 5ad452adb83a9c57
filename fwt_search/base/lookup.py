"""Finding the photo that a caller means, without taking an id for a path or one id for another."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from fwt_index.ids import PhotoId, file_number
from fwt_index.query import Hit
from fwt_index.records import StoredPhoto
from fwt_index.storage import IdSet, Snapshot
from fwt_search.base.arguments import as_list, checked_id, require
from fwt_search.base.errors import InputError, UnknownPhotoError
from fwt_search.base.paths import AnyPath, PathNormaliser, absolute, is_possible, real


@dataclass(frozen=True)
class ById:
    """An id that is never tried as a path."""

    id: PhotoId


PhotoRef = Hit | ById | PhotoId | os.PathLike[str]
"""A hit, an id or a path. A string is an id if the library has that id, and otherwise a path."""


def find(snapshot: Snapshot, photo: PhotoRef) -> StoredPhoto:
    require(photo, Hit | ById | str | Integral | os.PathLike, "a photo is a hit, an id or a path")
    if isinstance(photo, os.PathLike):
        return _at_path(snapshot, photo)
    wanted = _id_of(photo)
    found = snapshot.photos.with_ids([wanted]).get(wanted)
    if isinstance(photo, str):
        if found is None:
            return _at_path(snapshot, photo)
        if os.path.isabs(photo) and snapshot.photos.at_path(photo):
            raise InputError(f"{photo} is both an id and an indexed file: pass a hit, or a pathlib.Path for the file")
    if found is None:
        raise _unknown_id(snapshot, wanted)
    return found


def find_added(snapshot: Snapshot, photos: tuple[Hit | PhotoId, ...]) -> list[StoredPhoto]:
    """Photos that `add` stored. Here a string is never a path."""
    ids = list(map(_id_of, photos))
    found = snapshot.photos.with_ids(ids)
    for wanted in ids:
        if wanted not in found:
            raise _unknown_id(snapshot, wanted)
        if file_number(wanted):
            raise InputError(f"{wanted} is the file {found[wanted].record.path}: change the file, and index again")
    return list(found.values())


def id_set(photos: Hit | PhotoId | Iterable[Hit | PhotoId]) -> IdSet:
    given = as_list(photos.tolist() if isinstance(photos, np.ndarray) else photos)
    is_plain = set(map(type, given)) <= {int, str}  # Checking each would take longer than the search.
    return IdSet(given if is_plain else map(_id_of, given))


def _id_of(photo: Hit | ById | PhotoId) -> PhotoId:
    return photo.id if isinstance(photo, Hit | ById) else checked_id(photo)


def _at_path(snapshot: Snapshot, path: AnyPath) -> StoredPhoto:
    if not is_possible(path):
        raise _unknown_id(snapshot, os.fsdecode(path))
    spelled = PathNormaliser(root.path for root in snapshot.files.roots()).normalise(path)
    if found := snapshot.photos.at_path(spelled) or snapshot.photos.at_path(real(path)):
        return found
    if skipped := [file for file in snapshot.files.skipped() if file.path == spelled]:
        raise UnknownPhotoError(f"{absolute(path)} was skipped: {skipped[0].reason}")
    if os.path.isdir(path):
        raise UnknownPhotoError(f"{absolute(path)} is a folder: name photos, such as {os.path.join(path, '*.jpg')}")
    if isinstance(path, str) and not os.path.lexists(path) and os.sep not in path:
        raise _unknown_id(snapshot, path)
    raise UnknownPhotoError(f"{absolute(path)} is not in the library")


def _unknown_id(snapshot: Snapshot, wanted: PhotoId) -> UnknownPhotoError:
    alike = snapshot.photos.with_id_text(str(wanted))
    return UnknownPhotoError(
        f"{wanted!r} is not in the library" + (f", though the id {alike[0].record.photo_id!r} is" if alike else "")
    )
