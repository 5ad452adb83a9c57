"""Each word's probability in each frame of a photo, so that a search finds the moment without a model."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import WHOLE, AnnotatedPhoto, Floats

_COUNTS = struct.Struct("<II")


class Moments(NamedTuple):
    times: NDArray[np.float64]
    """(frames,): NaN for a page or a tile."""
    words: NDArray[np.uint32]
    """Their ids in the catalog."""
    levels: NDArray[np.uint8]
    """(words, frames): probabilities in 255ths."""

    @classmethod
    def unpacked(cls, data: bytes) -> "Moments":
        frames, words = _COUNTS.unpack_from(data)
        times = np.frombuffer(data, "<f8", frames, _COUNTS.size)
        ids = np.frombuffer(data, "<u4", words, _COUNTS.size + times.nbytes)
        levels = np.frombuffer(data, np.uint8, words * frames, _COUNTS.size + times.nbytes + ids.nbytes)
        return cls(times, ids, levels.reshape(words, frames))

    def time(self, frame: int) -> float | None:
        return None if math.isnan(time := float(self.times[frame])) else time

    def of(self, words: Sequence[int]) -> Floats:
        """(frames,): the probability of the likeliest of them."""
        rows = self.words == words[0] if len(words) == 1 else np.isin(self.words, words)
        return np.asarray(self.levels[rows].max(axis=0, initial=0) / np.float32(255))

    def reach(self, least: Mapping[int, float]) -> list[bool]:
        """For each frame, whether one of these words has its probability there."""
        rows = np.isin(self.words, list(least))
        cuts = np.array([least[word] for word in self.words[rows].tolist()])
        return list((255 * cuts <= self.levels[rows].T).any(axis=1))


def packed_moments(photo: AnnotatedPhoto, word_ids: NDArray[np.int32]) -> bytes | None:
    """None for a plain photo. `word_ids` has the catalog's id for each word of the model."""
    frames, annotation = photo.frames, photo.annotation
    if len(frames) == 1 and frames[0].position == WHOLE:
        return None
    times = np.array([math.nan if frame.time is None else frame.time for frame in frames], "<f8")
    by_frame = annotation.by_frame if len(frames) > 1 else None
    words = word_ids[annotation.words[: 0 if by_frame is None else None]].astype("<u4")
    levels = b"" if by_frame is None else (by_frame.T.clip(0, 1) * 255).round().astype(np.uint8).tobytes()
    return _COUNTS.pack(len(frames), len(words)) + times.tobytes() + words.tobytes() + levels
