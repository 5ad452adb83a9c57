"""`like:PHOTO`: how far each photo looks like one."""

import os
import re
from dataclasses import replace

import numpy as np

from fwt_index.query import Like, Scanner
from fwt_index.storage import IdSet, Store
from fwt_search.base.arrays import sigmoid
from fwt_search.base.errors import ModelError, UnknownPhotoError, UnreadablePhotoError, UnusableLikeError
from fwt_search.base.lookup import PhotoRef, find
from fwt_search.base.paths import absolute, is_possible
from fwt_search.features.interface import Floats, Records
from fwt_search.models.interface import Annotator
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.models.stored import as_records, encode_frames, on_rows, outdated_error
from fwt_search.photos.new_photo import ImageSource, read_source

_ALIKE = 0.5
"""The centred cosine from which photos mostly share their subject."""
_SLOPE = 12.0
_NEAREST = 5
"""So many others always match a photo of the library, or a tenth of a small library."""


def likeness_scanner(store: Store, model: Annotator, like: Like, read_files: bool, within: IdSet | None) -> Scanner:
    if (siglip := SiglipParts.of(model)) is None:
        raise ModelError("like: needs a model with SigLIP features, such as the default")
    if like.image is None:
        code, fewest = _code(store, model, like.photo, read_files, within)
    else:
        code, fewest = _encoded(model, like.image), 0
    wanted = siglip.looks(code).T

    def scan(codes: Records, _: Records) -> Floats:
        return np.asarray(sigmoid(((siglip.looks(codes) @ wanted).max(axis=1) - _ALIKE) * _SLOPE))

    return replace(on_rows(scan, model), fewest=fewest)


def _code(
    store: Store, model: Annotator, photo: PhotoRef, read_files: bool, within: IdSet | None
) -> tuple[Records, int]:
    """And the fewest photos that match it. A file from outside may well be like none."""
    try:
        with store.reading() as snapshot:
            if isinstance(photo, str) and re.fullmatch("[0-9]{1,30}", photo):  # A query has no way to mark a number.
                photo = next(iter(snapshot.photos.with_ids([photo]) or snapshot.photos.with_ids([int(photo)])), photo)
            stored = find(snapshot, photo)
            if not (read_files or within is None or stored.record.photo_id in within):
                raise UnknownPhotoError
            if stored.generation != snapshot.state.generation:
                raise outdated_error(stored.record)
            code = as_records(snapshot.vectors.codes_of(stored.doc), model.code_dtype)
            return code, 1 + min(max(int(snapshot.present.sum()) // 10, 1), _NEAREST)
    except UnknownPhotoError as error:
        if not read_files:  # The same words for every path, so that they do not tell which files exist.
            raise UnusableLikeError("like: takes only photos of the library here") from None
        if not (
            isinstance(photo, str | os.PathLike) and is_possible(photo) and os.path.isfile(path := absolute(photo))
        ):
            raise UnusableLikeError(error) from None
    return _encoded(model, path), 0


def _encoded(model: Annotator, image: ImageSource) -> Records:
    try:
        return encode_frames(read_source(image), model)
    except UnreadablePhotoError as error:
        raise UnusableLikeError(f"like: {error}") from error
