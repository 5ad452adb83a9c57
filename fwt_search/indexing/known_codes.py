"""The codes that a library already has, by fingerprint, so that no picture is decoded twice."""

from collections.abc import Mapping

import numpy as np

from fwt_index.records import Entry
from fwt_index.storage.snapshot import Snapshot

_ROW = np.dtype([("fingerprint", "S16"), ("picture", np.int32)])


class KnownCodes:
    """Twenty bytes of memory a picture. Workers look up while one thread adds."""

    def __init__(self, snapshot: Snapshot) -> None:
        model = snapshot.state.model
        assert model is not None
        self._file = snapshot.layout.codes(model)
        query = "SELECT fingerprint, picture FROM pictures WHERE code_identity = ? ORDER BY fingerprint"
        rows = np.fromiter(snapshot.sql.stream(query, model.code_identity), _ROW)
        self._stored = (rows["fingerprint"].copy(), rows["picture"].copy())
        self._uncommitted: dict[bytes, bytes] = {}

    def get(self, fingerprint: bytes) -> bytes | None:
        if (code := self._uncommitted.get(fingerprint)) is not None:
            return code
        fingerprints, pictures = self._stored
        key = np.array(fingerprint, fingerprints.dtype)
        place = fingerprints.searchsorted(key)
        if place < len(fingerprints) and fingerprints[place] == key:
            return self._file.read(int(pictures[place]))
        return None

    def add(self, entry: Entry) -> None:
        self._uncommitted[entry.fingerprint] = entry.code

    def committed(self, pictures: Mapping[bytes, int]) -> None:
        new = np.array(sorted(pictures.items()), _ROW)
        fingerprints, numbers = self._stored
        places = fingerprints.searchsorted(new["fingerprint"])
        self._stored = (np.insert(fingerprints, places, new["fingerprint"]), np.insert(numbers, places, new["picture"]))
        self._uncommitted = {}
