"""Pictures: the pixels that copies share, known by their fingerprints."""

from collections.abc import Iterable

from fwt_index.records import DAMAGED, turn_key
from fwt_index.storage.reads import hashed
from fwt_index.storage.reads.read import Subject
from fwt_index.storage.sql import STRINGS, among


class Pictures(Subject):
    def find(self, fingerprints: Iterable[bytes]) -> dict[bytes, tuple[int, int]]:
        """For each fingerprint that is known: its picture, and that picture's latest encoding."""
        wanted = [fingerprint.hex() for fingerprint in fingerprints]
        if not (chosen := hashed.FINGERPRINT.among(self._read, self._state.next_picture, wanted)):
            return {}
        rows = self._sql.rows(f"SELECT fingerprint, picture, encoding FROM pictures WHERE {chosen}", wanted)
        return {fingerprint: (picture, encoding) for fingerprint, picture, encoding in rows}

    def vanished_turns(self, turns: Iterable[int]) -> dict[int, bytes]:
        """The fingerprints of vanished photos that have one of these as their `turn_key`, by that key."""
        wanted = [turn.to_bytes(8, signed=True).hex().upper() for turn in turns]
        query = f"""SELECT fingerprint FROM vanished JOIN pictures USING (picture)
                    WHERE hex(fingerprint)[:16] IN {STRINGS}"""
        return {turn_key(found): found for (found,) in self._sql.rows(query, wanted)} if wanted else {}

    def fingerprints(self, pictures: Iterable[int]) -> dict[int, bytes]:
        return dict(self._sql.rows(f"SELECT picture, fingerprint FROM pictures WHERE {among('picture', pictures)}"))

    def fingerprint(self, picture: int) -> bytes:
        return self.fingerprints([picture])[picture]

    def damaged(self) -> list[int]:
        return self._of_photos(f"generation = {DAMAGED}")

    def without_files(self) -> list[int]:
        return self._of_photos("key IS NOT NULL")

    def _of_photos(self, condition: str) -> list[int]:
        return list(self._sql.arrays(f"SELECT DISTINCT picture FROM photos WHERE {condition} ORDER BY 1")[0].tolist())
