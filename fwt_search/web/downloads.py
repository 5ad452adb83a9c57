"""Taking originals away: one as it is, or several in a zip that is sent while it is made."""

import io
import os
import secrets
import threading
import zipfile
from collections.abc import Iterator, Sequence

from cachetools import TTLCache

from fwt_search.base.errors import UnknownPhotoError, UnreadablePhotoError
from fwt_search.base.text import printable
from fwt_search.exports.originals import distinct_names
from fwt_search.library.library import Library
from fwt_search.photos.indexed import indexed_photo
from fwt_search.photos.problems import reason
from fwt_search.web.cards import Card, Json, cards_of, handle_of, id_of

_CHUNK = 1 << 20
_LEFT_OUT = "Not included.txt"


def original_path(card: Card) -> str:
    """Raises UnreadablePhotoError unless the file still holds the picture that was indexed."""
    if card.record.path is None:
        raise UnreadablePhotoError(f"{card.name} was added without a file")
    try:
        indexed_photo(card.record.path, card.fingerprint)
    except UnreadablePhotoError as error:
        raise UnreadablePhotoError(f"{card.record.path}: {error}") from error
    return card.record.path


class Downloads:
    """A selection is too long for a URL, so the page posts it and gets a short link back."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._offered: TTLCache[str, list[Card]] = TTLCache(8, ttl=600)
        self._lock = threading.Lock()

    def offer(self, handles: Sequence[str]) -> Json:
        ids = list(dict.fromkeys(map(id_of, handles)))
        found = cards_of(self._library, ids)
        cards = [found[photo_id] for photo_id in ids if photo_id in found]
        there = sum(os.path.isfile(card.record.path or "") for card in cards)
        with self._lock:
            self._offered[ticket := secrets.token_hex(8)] = cards
        return {
            "paths": [card.record.path for card in cards if card.record.path],
            "gone": [handle_of(photo_id) for photo_id in ids if photo_id not in found],
            "available": there,
            "zip": f"api/zip?ticket={ticket}",
        }

    def zip(self, ticket: str) -> Iterator[bytes]:
        with self._lock:
            if (cards := self._offered.get(ticket)) is None:
                raise UnknownPhotoError("this download has expired: start it again from the gallery")
        return _zip_pieces(cards)


class _Pipe(io.RawIOBase):
    """A stream that cannot seek, so that `zipfile` writes each size after its file."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zip_pieces(cards: Sequence[Card]) -> Iterator[bytes]:
    """Its status has been sent by the time that a file fails, so the zip itself says what it lacks."""
    pipe, faults = _Pipe(), list[str]()
    files = {card.record.path: card for card in cards if card.record.path}
    faults += (f"{card.name} was added without a file" for card in cards if not card.record.path)
    names, failed = distinct_names(files)
    faults += (f"{path}: {why}" for path, why in failed.items())
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, path in names.items():
            try:
                if path in files:
                    original_path(files[path])
                entry = zipfile.ZipInfo.from_file(path, printable(name).replace("\\", "_"), strict_timestamps=False)
                with open(path, "rb") as source, archive.open(entry, "w") as member:
                    while chunk := source.read(_CHUNK):
                        member.write(chunk)
                        yield pipe.taken()
            except UnreadablePhotoError as error:
                faults.append(str(error))
            except OSError as error:
                faults.append(f"{path}: {reason(error)}")
        if faults:
            archive.writestr(_LEFT_OUT, "".join(f"{printable(fault)}\n" for fault in faults))
    yield pipe.taken()
