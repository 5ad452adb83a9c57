"""RAW + JPEG pairs: two files of one shot."""

import os
import struct
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from fwt_search.photos import kinds
from fwt_search.photos.containers import split
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.sidecars import fold
from fwt_search.photos.tags.exif import capture_time


class Pairs:
    """The RAW files among the photo names of one folder."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._folder = folder
        self._raw_by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            stem, extension = kinds.split_extension(name)
            if extension in kinds.RAW:
                self._raw_by_stem[fold(stem)].append(name)

    def namesakes(self, name: str) -> list[str]:
        """The RAW files that share the stem of a JPEG or HEIF."""
        if not self._raw_by_stem:
            return []
        stem, extension = kinds.split_extension(name)
        return self._raw_by_stem.get(fold(stem), []) if extension in kinds.DEVELOPED else []

    def twin(self, name: str) -> str | None:
        """The namesake with the same capture time; camera counters wrap, so a name is not enough. Reads headers."""
        namesakes = self.namesakes(name)
        taken = self._taken(name) if namesakes else None
        return next((raw for raw in namesakes if self._taken(raw) == taken), None) if taken else None

    def _taken(self, name: str) -> datetime | None:
        try:
            with open(os.path.join(self._folder, name), "rb") as stream:
                return capture_time(split(FileBytes(stream), named_raw=True).exif)
        except (OSError, ValueError, struct.error):
            return None  # Unpaired, the file is read on its own, which reports the fault.
