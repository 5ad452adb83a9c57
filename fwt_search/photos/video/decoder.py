"""The decoding process: it reads requests from standard input, and answers on standard output."""

import math
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO, NoReturn

import av

from fwt_search.base.errors import NoPictureError, UnreadablePhotoError
from fwt_search.photos.problems import reason
from fwt_search.photos.video.messages import DONE, HEARTBEAT, Header, Request, Still
from fwt_search.photos.video.sampling import STEP, Packet, Sampler, Timed, decoded

MAX_PIXELS = 8192 * 8192
_OPTIONS = {
    # Playlists and scripts name other files and URLs, so only these formats are read, and through no protocol.
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_PIXELS),
    "skip_frame": "all",  # Or opening a file would decode several frames.
    "probesize": "2000000",
    "threads": "1",
}
_NO_FILM = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
_LEAST_SAMPLES = 4
_MOST_FAULTS = 100
_REWINDS = (0, 2, 15, math.inf)
"""Seconds. Seeking in a file without an index may land after the key frame."""
_DISORDER = 0.4
"""Seconds. In AVI, frames come with the times of their packets, which may be in another order."""
# The signs of a display matrix's upper left four, and the EXIF orientation that does the same.
_ORIENTATIONS = {(-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4, (0, 1, 1, 0): 5}
_ORIENTATIONS |= {(0, 1, -1, 0): 6, (0, -1, -1, 0): 7, (0, -1, 1, 0): 8}
_DAMAGED = "cannot be decoded: it is damaged, cut short or no video"


class _Video:
    def __init__(self, container: av.container.InputContainer, beat: Callable[[], None]) -> None:
        self._container, self._beat = container, beat
        if not (streams := [x for x in container.streams.video if not x.disposition & _NO_FILM]):
            raise NoPictureError("it has no video stream") if container.streams else UnreadablePhotoError(_DAMAGED)
        self._stream = max(streams, key=lambda x: bool(x.disposition & av.stream.Disposition.default))
        if (codec := self._stream.codec_context) is None:
            raise UnreadablePhotoError("cannot be decoded: its codec is unknown")
        if codec.width * codec.height > MAX_PIXELS:
            raise UnreadablePhotoError(f"{codec.width}×{codec.height} pixels is over the limit of 8192×8192")
        self._codec, codec.thread_count = codec, 1
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        self._start = (container.start_time or 0) / av.time_base
        for other in container.streams:
            if other is not self._stream:
                other.discard = av.stream.Discard.all

    def header(self) -> Header:
        _, frame = self._first(self._frames())
        tags = {name.lower(): value for name, value in self._container.metadata.items()}
        size, format = self._size(frame), self._container.format.name
        return Header(size, _orientation(frame), self._duration(), format, tags)

    def samples(self, size: int) -> Iterator[Still]:
        self._codec.skip_frame = "NONREF"
        step = min(STEP, (self._container.duration or math.inf) / av.time_base / _LEAST_SAMPLES)
        samples = Sampler(self._codec, self._seconds, step).samples(self._packets())
        return (self._still(*sample, size) for sample in chain([self._first(samples)], samples))

    def at(self, wanted: float, size: int) -> Still:
        """The picture that is shown then, or else the nearest."""
        found: list[Timed] = []
        for rewind in _REWINDS:
            with suppress(av.FFmpegError):
                self._container.seek(round((self._start + max(wanted - rewind + 0.001, -1)) * av.time_base))
            for frame in self._frames():
                found = [min([*found, frame], key=lambda x: (x[0] > wanted, abs(x[0] - wanted)))]
                if frame[0] == wanted or frame[0] > wanted + _DISORDER:
                    break
            if found and (found[0][0] == wanted or (rewind and found[0][0] < wanted)):
                break
        return self._still(*self._first(iter(found)), size)

    def _first(self, frames: Iterator[Timed]) -> Timed:
        if (first := next(frames, None)) is None:
            raise UnreadablePhotoError("cannot be decoded: none of its frames is whole")
        return first

    def _frames(self) -> Iterator[Timed]:
        for packet in chain(self._packets(), [None]):
            yield from decoded(self._codec, packet, self._seconds)

    def _packets(self) -> Iterator[Packet]:
        """It reads on past damage."""
        for _ in range(_MOST_FAULTS):
            with suppress(av.FFmpegError):
                for packet in self._container.demux(self._stream):
                    self._beat()
                    if packet.size:
                        packet.pts = packet.dts if packet.pts is None else packet.pts  # AVI has only the one.
                        yield packet
                return

    def _duration(self) -> float:
        if (stated := self._container.duration or 0) > 0:
            return round(stated / av.time_base, 3)
        # A browser's recording, or one that was broken off, does not state it.
        return max((self._seconds((x.pts or 0) + (x.duration or 0)) for x in self._packets()), default=0)

    def _seconds(self, ticks: int) -> float:
        return round(ticks * float(self._stream.time_base) - self._start, 3) + 0.0

    def _size(self, frame: av.VideoFrame) -> tuple[int, int]:
        stretch = float(self._stream.sample_aspect_ratio or 1)
        return max(round(frame.width * (stretch if 0.25 <= stretch <= 4 else 1)), 1), frame.height

    def _still(self, time: float, frame: av.VideoFrame, size: int) -> Still:
        full = self._size(frame)
        width, height = (round(side * min(size / min(full), 1)) for side in full)
        rgb = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA", threads=1)
        return Still(time, (width, height), rgb.tobytes(), bytes([frame.color_primaries, frame.color_trc]))


def _orientation(frame: av.VideoFrame) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    numbers = memoryview(bytes(matrix)).cast("i")
    a, b, c, d = (round(numbers[index] / (max(map(abs, numbers[:5])) or 1)) for index in (0, 1, 3, 4))
    return _ORIENTATIONS.get((a, b, c, d), 1)


class _Nameless:
    """FFmpeg would guess a format from a name, and find other files by it."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


def _refuse(*_: object) -> NoReturn:
    raise UnreadablePhotoError("it refers to another file")


def _answer(request: Request, send: Callable[[object], None]) -> None:
    due = time.monotonic() + 1

    def beat() -> None:
        nonlocal due
        if (now := time.monotonic()) > due:
            due = now + 1
            send(HEARTBEAT)

    with open(request.path, "rb") as file:
        source: Any = _Nameless(file)
        with av.open(source, "r", options=_OPTIONS, buffer_size=2**18, io_open=_refuse) as container:
            video = _Video(container, beat)
            if request.size is None:
                send(video.header())
            elif request.time is not None:
                send(video.at(request.time, request.size))
            else:
                for still in video.samples(request.size):
                    send(still)


def _as_unreadable(error: Exception) -> UnreadablePhotoError:
    if isinstance(error, UnreadablePhotoError):
        return error
    if isinstance(error, av.FFmpegError):
        return UnreadablePhotoError(_DAMAGED)
    if isinstance(error, OSError | MemoryError):
        return UnreadablePhotoError(reason(error), retry=True)
    return UnreadablePhotoError(f"cannot be decoded: {reason(error)}")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A decoder may print.

    def send(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            _answer(pickle.load(sys.stdin.buffer), send)
        except Exception as error:
            send(_as_unreadable(error))
        else:
            send(DONE)


if __name__ == "__main__":
    main()
