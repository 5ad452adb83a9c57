"""Decoding a picture every second or two, from as few packets as will do. This runs in the decoding process."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import av

Packet = av.Packet[Any]
Timed = tuple[float, av.VideoFrame]

STEP = 1.0
"""Seconds between samples, where key frames do not dictate them. No gap is longer than two steps."""
_SLACK = 0.01  # Sixty frames of NTSC take 2.002 s.
_MOST_WAITING_BYTES = 64 * 2**20
_CLOCK_RESET = 10.0
_RICHER = 1.5


class Sampler:
    """Packets wait undecoded for two steps. If the next key frame comes by then, only the last one is decoded."""

    def __init__(self, codec: av.VideoCodecContext, seconds: Callable[[int], float], step: float) -> None:
        self._codec, self._seconds, self._step, self._gap = codec, seconds, step, 2 * step + _SLACK
        self._waiting: deque[Packet] = deque()
        self._waiting_bytes = 0
        self._has_begun = False
        self._key_time = 0.0
        self._key_bytes = 0
        self._sampled = -math.inf
        self._passed: Timed | None = None

    def samples(self, packets: Iterable[Packet]) -> Iterator[Timed]:
        end = 0.0
        for packet in packets:
            now = self._seconds(packet.pts or 0)
            if packet.is_keyframe:
                yield from self._finish_group(now, packet.size)
                self._key_time = end = now
                if now < self._sampled - _CLOCK_RESET:  # Recordings that were joined byte by byte.
                    self._sampled = -math.inf
            self._waiting.append(packet)
            self._waiting_bytes += packet.size
            end = max(end, self._seconds((packet.pts or 0) + (packet.duration or 0)))
            yield from self._catch_up(now, self._key_time)
        yield from self._finish_group(end, math.inf)

    def _finish_group(self, end: float, next_key_bytes: float) -> Iterator[Timed]:
        """The packets since the last key frame. That is passed over if its neighbours will do."""
        is_short = self._waiting and not self._has_begun and 0 <= self._key_time >= end - self._gap
        # A black or blurred key frame is small, and then its neighbour is the one to look at.
        is_richer = is_short and self._waiting[0].size > _RICHER * min(self._key_bytes, next_key_bytes)
        is_needed = end - self._sampled > self._gap or (is_richer and self._is_due(self._key_time))
        if is_short and is_needed and (frames := self._decoded(self._waiting[0]) + self._decoded(None)):
            self._sampled, self._key_bytes = frames[0][0], self._waiting[0].size
            yield frames[0]
        yield from self._catch_up(end, -math.inf)
        if self._has_begun:
            yield from self._due(self._decoded(None))
            yield from self._overdue(end)
        self._waiting.clear()
        self._waiting_bytes, self._has_begun, self._passed = 0, False, None

    def _catch_up(self, now: float, assured: float) -> Iterator[Timed]:
        """`assured` is the time of a sample that is still to come."""
        while self._waiting and (
            now - max(self._sampled, assured) > self._gap or self._waiting_bytes > _MOST_WAITING_BYTES
        ):
            self._has_begun, packet = True, self._waiting.popleft()
            self._waiting_bytes -= packet.size
            yield from self._due(self._decoded(packet))

    def _due(self, frames: list[Timed]) -> Iterator[Timed]:
        for time, frame in frames:
            yield from self._overdue(time)
            self._passed = time, frame
            if self._is_due(time) or time == self._key_time:
                self._sampled, self._passed = time, None
                yield time, frame

    def _overdue(self, now: float) -> Iterator[Timed]:
        """A screen recording has no frames while nothing moves, so one that was passed over may stay for long."""
        if (passed := self._passed) and now - self._sampled > self._gap:
            self._sampled, self._passed = passed[0], None
            yield passed

    def _is_due(self, time: float) -> bool:
        return time - self._sampled >= 0.9 * self._step

    def _decoded(self, packet: Packet | None) -> list[Timed]:
        return decoded(self._codec, packet, self._seconds)


def decoded(codec: av.VideoCodecContext, packet: Packet | None, seconds: Callable[[int], float]) -> list[Timed]:
    """Without the frames that are damaged or lie before the start. None gets what the decoder holds, and resets it."""
    try:
        frames = codec.decode(packet)
    except av.FFmpegError:
        frames = []
    if packet is None:
        codec.flush_buffers()
    timed = ((seconds(frame.pts or 0), frame) for frame in frames if not frame.is_corrupt)
    return [(time, frame) for time, frame in timed if time >= 0]
