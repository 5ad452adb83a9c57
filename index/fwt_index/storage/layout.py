"""The files of a library, and the version of their format."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fwt_index.errors import LibraryError
from fwt_index.records import PERCEPTUAL_HASH_BYTES
from fwt_index.storage.thumbnails import Thumbnails
from fwt_index.storage.vectors import VectorFile

FORMAT = 2
_OWN_NAMES = ("catalog.duckdb", "library.json", "locks")


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def catalog(self) -> Path:
        return self.folder / "catalog.duckdb"

    @property
    def locks(self) -> Path:
        return self.folder / "locks"

    @property
    def text(self) -> Path:
        return self.folder / "text"

    @property
    def vectors(self) -> Path:
        return self.folder / "vectors"

    @property
    def thumbnails(self) -> Thumbnails:
        return Thumbnails(self.folder / "thumbnails")

    @property
    def perceptual_hashes(self) -> VectorFile:
        return VectorFile(self.vectors / "sketches.bin", PERCEPTUAL_HASH_BYTES)

    @property
    def _marker(self) -> Path:
        return self.folder / "library.json"

    def exists(self) -> bool:
        return self._marker.exists()

    def is_up_to_date(self, migrations: list[str]) -> bool:
        """Whether just these migrations are complete. Raises if the format is newer than this version."""
        try:
            marker = json.loads(self._marker.read_bytes())
            version = int(marker["format"])
        except (ValueError, KeyError, TypeError):
            raise LibraryError(f'{self._marker} is damaged: it should read {{"format": {FORMAT}}}') from None
        if version > FORMAT:
            raise self.newer_version_error()
        return bool(marker.get("migrations") == migrations)

    def newer_version_error(self) -> LibraryError:
        return LibraryError(f"{self.folder} was written by a newer version: upgrade fwt-search")

    def make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        foreign = [name for name in os.listdir(self.folder) if not name.startswith((".", *_OWN_NAMES))]
        if foreign and not self.exists():
            raise LibraryError(f"{self.folder} holds other files and is not a library: choose a new or empty folder")

    def make_private(self) -> None:
        with suppress(OSError):  # Only its owner may, and FAT and some network disks have no modes.
            self.folder.chmod(0o700)

    def write_marker(self, migrations: list[str]) -> None:
        """It repeats the catalog's list of migrations, so that opening a library need not attach the catalog."""
        draft = self._marker.with_suffix(".json.new")
        with draft.open("w") as file:
            json.dump({"format": FORMAT, "migrations": migrations}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._marker)
