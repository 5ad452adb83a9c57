"""The frames that a library already has, by fingerprint, so that no picture is decoded twice."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_index.errors import LibraryError
from fwt_index.records import AnnotatedPhoto, Frame
from fwt_index.storage import Store


@dataclass(frozen=True)
class Fingerprints:
    """Sixteen bytes a picture, and nothing that ties it to this machine."""

    ordered: NDArray[np.bytes_]

    def __contains__(self, fingerprint: object) -> bool:
        key = np.array(fingerprint, self.ordered.dtype)
        return bool(self.ordered.searchsorted(key, "right") > self.ordered.searchsorted(key))

    def extended(self, fingerprints: Collection[bytes]) -> "Fingerprints":
        new = np.array(sorted(fingerprints), self.ordered.dtype)
        return Fingerprints(np.insert(self.ordered, self.ordered.searchsorted(new), new))


class KnownCodes:
    """Threads look up while one of them adds."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.reading() as snapshot:
            fingerprints, self._rows, self._codes = snapshot.frames.known()
            self._quality = snapshot.state.model.quality if snapshot.state.model else ""
        self.stored = self._earlier = Fingerprints(fingerprints)
        self._uncommitted: dict[bytes, tuple[Frame, ...]] = {}

    def __contains__(self, fingerprint: object) -> bool:
        return fingerprint in self._uncommitted or fingerprint in self.stored

    def frames_of(self, fingerprint: bytes) -> tuple[Frame, ...]:
        if frames := self._uncommitted.get(fingerprint):
            return frames
        if fingerprint in self._earlier and (row := self._rows[self._earlier.ordered.searchsorted(fingerprint)]) >= 0:
            return (Frame(self._codes[row].tobytes(), self._quality),)
        with self._store.reading() as snapshot:
            if frames := snapshot.frames.of_pictures([fingerprint]).get(fingerprint):
                return frames
        raise LibraryError("the library's codes were damaged meanwhile: try again")

    def add(self, photo: AnnotatedPhoto) -> None:
        self._uncommitted[photo.fingerprint] = photo.frames

    def committed(self, fingerprints: Collection[bytes]) -> None:
        self.stored = self.stored.extended(fingerprints)
        self._uncommitted = {key: frames for key, frames in self._uncommitted.items() if key not in fingerprints}
