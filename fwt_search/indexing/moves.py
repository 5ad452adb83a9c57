"""Recognising a new file as a photo that used to be somewhere else."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store


@dataclass(frozen=True)
class Origin:
    id: int
    path: str
    supplied_text: str | None


def find_origins(store: Store, photos: Sequence[AnnotatedPhoto]) -> dict[str, Origin]:
    """By new path: a photo with the same picture whose own file has gone. While that file is there, this is a copy."""
    new = [photo for photo in photos if photo.record.id is None]
    if not new:
        return {}
    with store.reading() as snapshot:
        known = snapshot.pictures.find(photo.fingerprint for photo in new)
        fingerprints = {picture: fingerprint for fingerprint, (picture, _) in known.items()}
        vanished, present = (snapshot.files.with_pictures(fingerprints, vanished=x) for x in (True, False))
    candidates = defaultdict(list)
    for picture, number, old_path, text in (*vanished, *(row for row in present if not os.path.lexists(row[2]))):
        candidates[fingerprints[picture]].append(Origin(number, old_path, text))
    origins = {}
    for photo in new:
        if (path := photo.record.path) and (choices := candidates[photo.fingerprint]):
            origins[path] = max(choices, key=lambda origin: _shared_ending(origin.path, path))
            choices.remove(origins[path])
    return origins


def _shared_ending(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, reversed(one), reversed(other))))
