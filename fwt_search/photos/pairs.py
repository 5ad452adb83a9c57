"""Two files of one shot: a RAW file and its JPEG, or a Live Photo and its clip."""

import os
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from PIL.ExifTags import Base as Tag

from fwt_search.photos import kinds
from fwt_search.photos.containers import split
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.containers.video import UUID, Clip, read_clip
from fwt_search.photos.dates import is_same_moment
from fwt_search.photos.sidecars import fold
from fwt_search.photos.tags.exif import capture_time

T = TypeVar("T")

_LONGEST_LIVE_SECONDS = 6
_APPLES_NAME = re.compile(r"img_e?\d{4}")


class Pairs:
    """The RAW files and clips among the photo names of one folder."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._folder = folder
        self._raw_by_stem: defaultdict[str, list[str]] = defaultdict(list)
        self._clips_by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            stem, extension = kinds.split_extension(name)
            if extension in kinds.RAW:
                self._raw_by_stem[fold(stem)].append(name)
            elif extension in kinds.LIVE_CLIPS:
                self._clips_by_stem[fold(stem).removesuffix("_hevc")].append(name)  # As icloudpd names them.

    def __bool__(self) -> bool:
        """Whether there can be any pair."""
        return bool(self._raw_by_stem or self._clips_by_stem)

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

    def clip(self, name: str) -> str | None:
        """The video of the same name, if it is the moving part of this photo. Reads headers."""
        if not self._clips_by_stem:
            return None
        stem, extension = kinds.split_extension(name)
        namesakes = self._clips_by_stem.get(fold(stem), []) if extension in kinds.DEVELOPED else []
        return next((x for x in namesakes if (clip := self._read(x, read_clip)) and self._is_live(name, clip)), None)

    def _is_live(self, photo: str, clip: Clip) -> bool:
        """Apple gives both one identifier. Where an export has dropped it, a short clip of the same minute counts."""
        taken, note = self._read(photo, _time_and_maker_note) or (None, b"")
        if any(identifier in note for identifier in clip.identifiers):
            return True
        if not 0 < clip.duration <= _LONGEST_LIVE_SECONDS or (clip.identifiers and UUID.search(note)):
            return False
        if taken and clip.created:
            return is_same_moment(taken, clip.created)
        return clip.is_marked or bool(_APPLES_NAME.match(fold(photo)))

    def _taken(self, name: str) -> datetime | None:
        return self._read(name, lambda data: capture_time(split(data, named_raw=True).exif))

    def _read(self, name: str, parse: Callable[[FileBytes], T]) -> T | None:
        try:
            with open(os.path.join(self._folder, name), "rb") as stream:
                return parse(FileBytes(stream))
        except (OSError, ValueError, struct.error):
            return None  # Unpaired, the file is read on its own, which reports the fault.


def _time_and_maker_note(data: FileBytes) -> tuple[datetime | None, bytes]:
    exif = split(data).exif
    return capture_time(exif), b"".join(directory.raw(Tag.MakerNote) for directory in exif)
