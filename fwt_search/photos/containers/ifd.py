"""TIFF's image file directories, the structure of TIFF, EXIF and most RAW files.

Pillow's reader reports damage through `warnings`, which threads cannot capture, and refuses the RAW dialects.
"""

import struct
from collections.abc import Container

from PIL import TiffTags

from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.limits import MAX_TEXT_BYTES

# Field type → struct code. The two rational types are pairs.
_CODES = dict(enumerate(["B", "B", "H", "I", "II", "b", "B", "h", "i", "ii", "f", "d", "I"], 1)) | {16: "Q", 18: "Q"}
_BIG_TIFF = 43
_MAX_ENTRIES = 4096


class Directory:
    """The directory at `offset`, by default the file's first. Raises ValueError if it is not there."""

    def __init__(self, data: Sliceable, offset: int | None = None) -> None:
        header = data[:16]
        if len(header) < 8 or header[:2] not in (b"II", b"MM"):
            raise ValueError("no TIFF header")
        self._data = data
        self._order = order = "<" if header[:2] == b"II" else ">"
        self.is_big_endian = order == ">"
        big = len(header) == 16 and struct.unpack_from(f"{order}H", header, 2)[0] == _BIG_TIFF
        self._pointer = struct.Struct(order + ("Q" if big else "I"))
        self._count = struct.Struct(order + ("Q" if big else "H"))
        self._entry = struct.Struct(order + ("HHQ8s" if big else "HHI4s"))
        self.offset: int = self._pointer.unpack_from(header, self._pointer.size)[0] if offset is None else offset

        start = self.offset + self._count.size
        if self.offset < 8 or start > len(data):
            raise ValueError("a directory lies outside the data")
        count = min(self._count.unpack(data[self.offset : start])[0], (len(data) - start) // self._entry.size)
        self._end = start + min(count, _MAX_ENTRIES) * self._entry.size
        self._entries = {entry[0]: entry for entry in self._entry.iter_unpack(data[start : self._end])}

    def __contains__(self, tag: int) -> bool:
        return tag in self._entries

    def raw(self, tag: int) -> bytes:
        """The tag's value; empty if it is absent or damaged."""
        _, kind, count, inline = self._entries.get(tag, (tag, 0, 0, b""))
        length = count * struct.calcsize(self._order + _CODES.get(kind, ""))
        if length <= len(inline):
            return bytes(inline[:length])
        (start,) = self._pointer.unpack(inline)
        fits = length <= MAX_TEXT_BYTES and start + length <= len(self._data)
        return self._data[start : start + length] if fits else b""

    def numbers(self, tag: int) -> list[float]:
        """The tag's values. A rational over zero, which is how cameras write "unknown", is NaN."""
        if not (raw := self.raw(tag)):
            return []
        values = struct.iter_unpack(self._order + _CODES[self._entries[tag][1]], raw)
        return [v[0] if len(v) == 1 else v[0] / v[1] if v[1] else float("nan") for v in values]

    def integers(self, tag: int) -> list[int]:
        return [number for number in self.numbers(tag) if isinstance(number, int)]

    def children(self, tag: int) -> list["Directory"]:
        """The directories that the tag points to."""
        return [Directory(self._data, offset) for offset in self.integers(tag)[:16] if offset]

    def following(self) -> "Directory | None":
        pointer = self._data[self._end : self._end + self._pointer.size]
        offset = self._pointer.unpack(pointer)[0] if len(pointer) == self._pointer.size else 0
        return Directory(self._data, offset) if 8 <= offset < len(self._data) - self._count.size else None

    def as_first(self) -> dict[int, bytes]:
        """What to lay over the header for it to point here."""
        return {self._pointer.size: self._pointer.pack(self.offset)}

    def rewritten(self, tags: Container[int]) -> bytes:
        """This directory with only `tags` and no successor, to be laid over it. Pillow finds nothing to warn of."""
        entries = []
        for tag, kind, count, inline in self._entries.values():
            if tag in tags and (value := self.raw(tag)):
                is_repeated = count > 1 and _CODES[kind] != "B" and TiffTags.lookup(tag).length == 1
                entries.append(self._entry.pack(tag, kind, *((1, value) if is_repeated else (count, inline))))
        return b"".join([self._count.pack(len(entries)), *entries, self._pointer.pack(0)])
