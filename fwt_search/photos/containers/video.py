"""What can be told of a video file without a decoder."""

import re
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

import xxhash

from fwt_search.photos.containers.boxes import XMP_UUID, after, boxes, find
from fwt_search.photos.containers.parts import Parts, Piece, contents
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.limits import MAX_TEXT_BYTES

UUID = re.compile(rb"[\dA-F]{8}(?:-[\dA-F]{4}){3}-[\dA-F]{12}", re.IGNORECASE)

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_MOST_BOXES = 1_000
_SAMPLES, _SAMPLE_BYTES = 64, 2**15
_IDENTIFIER = b"com.apple.quicktime.content.identifier"


class Clip(NamedTuple):
    """What tells whether an MP4 or QuickTime file is part of a Live Photo."""

    duration: float
    created: datetime | None  # In UTC.
    is_marked: bool  # As Apple marks them.
    identifiers: list[bytes]


def split_video(data: Sliceable) -> Parts:
    """Its picture is the length and even samples of the coded data, which in MP4 is apart from the metadata."""
    parts, top = Parts("VIDEO"), _top_boxes(data)
    start, stop = _coded_span(data, top)
    starts = (start + max(stop - start - _SAMPLE_BYTES, 0) * n // (_SAMPLES - 1) for n in range(_SAMPLES))
    samples: list[Piece] = [slice(at, at + _SAMPLE_BYTES) for at in starts]
    parts.picture = [
        b"%d" % (stop - start),
        *(samples if stop - start > _SAMPLES * _SAMPLE_BYTES else [slice(start, stop)]),
    ]
    packets = [
        after(body, 16) for kind, body in top if kind == b"uuid" and data[body.start : body.start + 16] == XMP_UUID
    ]
    if (movie := dict(top).get(b"moov")) and (own := find(data, movie, b"udta")) and (xmp := find(data, own, b"XMP_")):
        packets.append(xmp)
    parts.xmp = [data[body] for body in packets if body.stop - body.start <= MAX_TEXT_BYTES]
    return parts


def read_clip(data: Sliceable) -> Clip | None:
    if not (movie := dict(_top_boxes(data)).get(b"moov")):
        return None
    inner = dict(islice(boxes(data, movie), _MOST_BOXES))
    if not (box := inner.get(b"mvhd")):
        return None
    head = data[box.start : box.start + 32]
    spans = ((4, 12), (20, 24), (24, 32)) if head[:1] == b"\1" else ((4, 8), (12, 16), (16, 20))
    seconds, scale, length = (int.from_bytes(head[a:b]) for a, b in spans)
    created = datetime(1904, 1, 1) + timedelta(seconds=seconds) if 0 < seconds < 2**33 else None
    tags = b"".join(data[x.start : min(x.stop, x.start + 2**16)] for x in map(inner.get, (b"meta", b"udta")) if x)
    is_marked = _IDENTIFIER in tags
    return Clip(length / (scale or 1), created, is_marked, UUID.findall(tags) if is_marked else [])


def coded_digest(data: Sliceable) -> int:
    """Of all the coded data, where the fingerprint has only samples."""
    digest = xxhash.xxh3_64()
    for piece in contents([slice(*_coded_span(data, _top_boxes(data)))], data):
        digest.update(piece)
    return digest.intdigest()


def _coded_span(data: Sliceable, top: list[tuple[bytes, slice]]) -> tuple[int, int]:
    coded = [body for kind, body in top if kind == b"mdat"]
    return (coded[0].start, coded[-1].stop) if coded and len(top) < _MOST_BOXES else (0, len(data))


def _top_boxes(data: Sliceable) -> list[tuple[bytes, slice]]:
    return list(islice(boxes(data, slice(0, len(data))), _MOST_BOXES)) if data[4:8] in _FIRST_BOXES else []
