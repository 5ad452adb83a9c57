"""Small JPEGs of the pictures that have no file, named by fingerprint."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Thumbnails:
    folder: Path

    def write(self, jpegs: Mapping[bytes, bytes]) -> None:
        """The caller holds the write lock. They are not synced: no search depends on them."""
        for fingerprint, jpeg in jpegs.items():
            path = self._path(fingerprint)
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := self.folder / "draft").write_bytes(jpeg)
            with suppress(PermissionError):  # Windows: someone is reading this same picture's thumbnail.
                draft.replace(path)

    def read(self, fingerprint: bytes) -> bytes | None:
        try:
            return self._path(fingerprint).read_bytes() or None
        except FileNotFoundError:
            return None

    def delete(self, fingerprints: Iterable[bytes]) -> None:
        for fingerprint in fingerprints:
            with suppress(PermissionError):  # Windows deletes no open file, and the commit has been made.
                self._path(fingerprint).unlink(missing_ok=True)

    def _path(self, fingerprint: bytes) -> Path:
        return self.folder / fingerprint[:1].hex() / f"{fingerprint.hex()}.jpg"
