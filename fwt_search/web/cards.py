"""Photos as the page knows them. It names one by a handle, which stands for an id and never for a path."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from fwt_index.ids import PhotoId, file_number, host_id_of, key_of
from fwt_index.records import WHOLE, PhotoRecord, Position
from fwt_index.text import Lexicon
from fwt_search.base.errors import InputError, UnknownPhotoError
from fwt_search.base.lookup import ById
from fwt_search.base.text import printable
from fwt_search.library.library import Library, snapshot_of
from fwt_search.library.viewing import shown_position

Json = dict[str, Any]

_GONE = "this photo is not in the library"


@dataclass(frozen=True)
class Card:
    """Enough of a photo to lay it out and to find its picture."""

    record: PhotoRecord
    fingerprint: bytes
    position: Position = WHOLE
    """Of the frame to show."""

    @property
    def reference(self) -> ById:
        return ById(self.record.photo_id)

    @property
    def name(self) -> str:
        return printable(os.path.basename(self.record.path) if self.record.path else self.record.photo_id)

    def as_json(self) -> Json:
        record = self.record
        return {
            "id": handle_of(record.photo_id),
            "version": self.fingerprint.hex(),
            "name": self.name,
            "path": record.path,
            "width": record.width,
            "height": record.height,
            "duration": record.duration,
            "taken": record.taken and record.taken.isoformat(),
            "precision": record.taken_precision,
        }


def handle_of(photo_id: PhotoId) -> str:
    """ASCII text, since JavaScript rounds long integers and cannot put every string in a URL."""
    return str(photo_id) if file_number(photo_id) else quote(key_of(photo_id), safe="", errors="surrogatepass")


def id_of(handle: str) -> PhotoId:
    if file_number(handle):
        return handle
    if not re.fullmatch("i-?[0-9]{1,4000}|s.*", handle):
        raise UnknownPhotoError(_GONE)
    try:
        return host_id_of(unquote(handle, errors="surrogatepass"))
    except UnicodeDecodeError:
        raise UnknownPhotoError(_GONE) from None


def handles_in(asked: Json, name: str) -> list[str]:
    handles = asked.get(name, [])
    if not isinstance(handles, list) or not all(isinstance(one, str) for one in handles):
        raise InputError(f"{name} is a list of the ids of photos")
    return handles


def cards_of(library: Library, ids: Sequence[PhotoId]) -> dict[PhotoId, Card]:
    """Without the photos that have gone."""
    with snapshot_of(library) as snapshot:
        found = snapshot.photos.with_ids(ids)
        fingerprints = snapshot.pictures.fingerprints(stored.picture for stored in found.values())
    return {photo_id: Card(stored.record, fingerprints[stored.picture]) for photo_id, stored in found.items()}


def named_cards(library: Library, handles: Sequence[str]) -> list[Card]:
    ids = list(map(id_of, handles))
    found = cards_of(library, ids)
    if not found.keys() >= set(ids):
        raise UnknownPhotoError(_GONE)
    return [found[photo_id] for photo_id in ids]


def at_frame(library: Library, card: Card, frame: int) -> Card:
    with snapshot_of(library) as snapshot:
        found = snapshot.photos.with_ids([card.record.photo_id]).values()
        return next((replace(card, position=shown_position(snapshot, stored, frame)) for stored in found), card)


def lexicon_of(library: Library) -> Lexicon:
    with snapshot_of(library) as snapshot:
        return snapshot.lexicon


def library_version(library: Library) -> str:
    """Changes with every commit."""
    with snapshot_of(library) as snapshot:
        return snapshot.state.version
