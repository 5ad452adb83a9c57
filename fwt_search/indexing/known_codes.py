"""The codes that a library already has, by fingerprint, so that no picture is decoded twice."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Snapshot

_ROW = np.dtype([("fingerprint", "S16"), ("picture", np.int32)])


@dataclass(frozen=True)
class Pictures:
    """Twenty bytes a picture, and nothing that ties it to this machine."""

    fingerprints: NDArray[np.bytes_]
    """Sorted."""
    numbers: NDArray[np.int32]

    def find(self, fingerprint: object) -> int | None:
        key = np.array(fingerprint, self.fingerprints.dtype)
        index = self.fingerprints.searchsorted(key)
        return int(self.numbers[index]) if index < len(self.numbers) and self.fingerprints[index] == key else None

    def __contains__(self, fingerprint: object) -> bool:
        return self.find(fingerprint) is not None

    def extended(self, pictures: Mapping[bytes, int]) -> "Pictures":
        new = np.array(sorted(pictures.items()), _ROW)
        indices = self.fingerprints.searchsorted(new["fingerprint"])
        return Pictures(
            np.insert(self.fingerprints, indices, new["fingerprint"]), np.insert(self.numbers, indices, new["picture"])
        )


class KnownCodes:
    """Threads look up while one of them adds."""

    def __init__(self, snapshot: Snapshot) -> None:
        model = snapshot.state.model
        assert model is not None
        self._file = snapshot.layout.codes(model)
        rows = np.fromiter(snapshot.pictures.with_code(model.code_identity), _ROW)
        self.stored = Pictures(rows["fingerprint"].copy(), rows["picture"].copy())
        self._uncommitted: dict[bytes, bytes] = {}

    def __contains__(self, fingerprint: object) -> bool:
        return fingerprint in self._uncommitted or fingerprint in self.stored

    def code_of(self, fingerprint: bytes) -> bytes:
        if (code := self._uncommitted.get(fingerprint)) is not None:
            return code
        picture = self.stored.find(fingerprint)
        assert picture is not None
        return self._file.read(picture)

    def add(self, photo: AnnotatedPhoto) -> None:
        self._uncommitted[photo.fingerprint] = photo.code

    def committed(self, pictures: Mapping[bytes, int]) -> None:
        self.stored = self.stored.extended(pictures)
        self._uncommitted = {key: code for key, code in self._uncommitted.items() if key not in pictures}
