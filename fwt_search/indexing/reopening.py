"""Getting at the pixels of stored pictures again, without a survey of the folders."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from fwt_index.records import StoredPhoto
from fwt_index.storage import Snapshot, Store
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.base.parallel import chunked
from fwt_search.indexing.jobs import Opened
from fwt_search.photos.indexed import indexed_photo

_PICTURES_A_READ = 32
"""Few, because each takes a while and other processes may change the rest meanwhile."""


@dataclass(frozen=True)
class StoredPicture:
    number: int
    fingerprint: bytes
    copies: list[StoredPhoto]

    def reopened(self) -> Opened | None:
        """The job for the first copy whose file still holds the picture."""
        for copy in self.copies:
            with suppress(UnreadablePhotoError):
                if path := copy.record.path:
                    return Opened(copy.record, indexed_photo(path, self.fingerprint), copy.doc)
        return None


def stored_pictures(snapshot: Snapshot, numbers: list[int]) -> list[StoredPicture]:
    """In this order, without those that no photo has any more."""
    copies: dict[int, list[StoredPhoto]] = {number: [] for number in numbers}
    for photo in snapshot.photos.with_pictures(numbers):
        copies[photo.picture].append(photo)
    fingerprints = snapshot.pictures.fingerprints(numbers)
    return [StoredPicture(number, fingerprints[number], photos) for number, photos in copies.items() if photos]


def each_picture(store: Store, numbers: Iterable[int]) -> Iterator[StoredPicture]:
    """As `stored_pictures`, but it holds no read open while the caller works."""
    for chunk in chunked(numbers, _PICTURES_A_READ):
        with store.reading() as snapshot:
            pictures = stored_pictures(snapshot, chunk)
        yield from pictures
