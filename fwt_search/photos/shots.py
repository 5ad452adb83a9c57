"""Choosing the frames of a video or an animation by their content."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from fwt_index.records import Floats, Position
from fwt_search.photos.limits import MAX_FRAMES

LOOK_SIZE = 224
"""The shorter side at which pictures are judged."""

_SIDE = 64
_HEAD_START = MAX_FRAMES // 4
"""The rest of the frames become free evenly over the film's length."""
_DARK, _FLAT = 28, 10
"""In levels: the brightest spots of a black picture, and the range of a blank one."""
_BLURRED = 0.8
"""The share of their steepness that the edges of a blurred picture keep when it is blurred again."""
_CHANGED_LEVELS = 20
_MOVED_ON, _CUT, _NOTICEABLE = 0.5, 0.3, 0.025
"""Shares of the picture that have changed."""
_SUDDEN = 4
"""A change that is so many times the one before it is a cut, however little of the picture it touches."""
_UNRELATED = 0.6
"""A correlation."""
_REACH_SECONDS = 3.5
"""In a shot that changes at all, a frame stands for so long before and after it."""


@dataclass(frozen=True)
class Sample:
    time: float
    share: float
    """How far through the film it is, from 0 to 1."""
    image: Image.Image
    shown: Callable[[], Image.Image]
    """The picture for the model, which is made only if it is chosen."""


class _Difference(NamedTuple):
    change: float
    """As a share of what both pictures show."""
    correlation: float
    new: float
    """The share that a pan has brought in."""
    seconds: float

    @property
    def is_still(self) -> bool:
        return self.change + self.new <= _NOTICEABLE

    @property
    def is_near(self) -> bool:
        """Whether one of the pictures can stand for the other."""
        return self.is_still or (self.change + self.new <= _MOVED_ON and self.seconds <= _REACH_SECONDS)


class _Look:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        scale = min(LOOK_SIZE / min(sample.image.size), 2 * LOOK_SIZE / max(sample.image.size), 1)
        size = [max(round(side * scale), 2) for side in sample.image.size]
        rgb = cv2.resize(np.asarray(sample.image), size, interpolation=cv2.INTER_AREA)
        self.small = cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
        # The first blur takes out noise and the edges of a codec's blocks.
        fine, soft = (np.asarray(cv2.GaussianBlur(grey, (0, 0), sigma), np.float32) for sigma in (0.8, 2.0))
        # Along each axis, since a swing of the camera blurs only one.
        edges = [(_steepness(fine, axis), _steepness(soft, axis)) for axis in (0, 1)]
        is_blurred = any(again > _BLURRED * first for first, again in edges if first > 0.5)
        self.is_blank = self.small.max() < _DARK or np.ptp(self.small, axis=(0, 1)).max() < _FLAT
        self.is_usable = not (self.is_blank or is_blurred)
        self.clarity = sum(first - again for first, again in edges)


def choose_frames(samples: Iterable[Sample]) -> Iterator[tuple[Position, Image.Image]]:
    """Clear samples that stand for each shot. Where all are black or blurred, the best of them."""
    count = 0
    for look in _best_of_shots(map(_Look, samples)):
        if count < _HEAD_START + (MAX_FRAMES - _HEAD_START) * min(look.sample.share, 1):
            count += 1
            yield Position(time=look.sample.time), look.sample.shown()


def _best_of_shots(looks: Iterable[_Look]) -> Iterator[_Look]:
    """Of a shot that moves, pictures from the middle of each stretch, which stand for what comes before and after."""
    first = best = previous = reserve = None
    last_change = 1.0
    for look in looks:
        if not look.is_usable:
            reserve = max(reserve or look, look, key=lambda x: x.clarity)
            continue
        if first and best and previous:
            since = cache(partial(_difference, later=look))
            step = since(previous)
            is_cut = step.change > min(_CUT, _NOTICEABLE + _SUDDEN * last_change) or step.correlation < _UNRELATED
            last_change = 1.0 if is_cut else step.change
            if is_cut or not (since(best).is_near or since(first).is_near):
                yield best
                first = best = None
            # Of a still scene the earliest among equals, so that playing from there shows all of it.
            elif since(first).is_near and look.clarity > best.clarity * (1.1 if since(first).is_still else 0.9):
                best = look
        first, best, previous = first or look, best or look, look
    if chosen := best or reserve:
        yield chosen


def _steepness(grey: Floats, axis: int) -> float:
    """A mean that the steepest edges dominate, so that one sharp subject is enough."""
    squares = np.square(np.diff(grey, axis=axis))
    return float(np.mean(squares * squares) ** 0.25)


def _difference(earlier: _Look, later: _Look) -> _Difference:
    """Neither a fade nor a pan counts as a change."""
    one, other, seconds = earlier.small, later.small, later.sample.time - earlier.sample.time
    before, after = (cv2.cvtColor(x, cv2.COLOR_RGB2GRAY) for x in (one, other))
    shift, _ = cv2.phaseCorrelate(before, after, cv2.createHanningWindow((_SIDE, _SIDE), cv2.CV_32F))
    found = [_Difference(*_compared(one, other), 0, seconds)]
    if max(map(abs, shift)) < _SIDE / 2:
        moved = cv2.warpAffine(one, np.array([[1, 0, shift[0]], [0, 1, shift[1]]]), (_SIDE, _SIDE))
        x, y = (slice(max(math.ceil(cells), 0), _SIDE + min(math.floor(cells), 0)) for cells in shift)
        new = 1 - math.prod(1 - abs(cells) / _SIDE for cells in shift)
        found.append(_Difference(*_compared(np.asarray(moved, np.float32)[y, x], other[y, x]), new, seconds))
    return min(found, key=lambda x: (x.change, x.new))


def _compared(one: Floats, other: Floats) -> tuple[float, float]:
    # NumPy reduces over the colours many times as fast if they are the first axis.
    one, other = (np.moveaxis(np.asarray(cv2.blur(x, (3, 3)), np.float32), 2, 0).copy() for x in (one, other))
    dim, bright = sorted((one, other), key=lambda x: x.mean())
    gains = (1, bright.mean() / max(dim.mean(), 1))
    change = min((np.abs(dim * gain - bright).max(axis=0) > _CHANGED_LEVELS).mean() for gain in gains)
    a, b = (x - x.mean(axis=(1, 2), keepdims=True) for x in (one, other))
    return float(change), float(((a * b).sum() + a.size) / (np.sqrt((a * a).sum() * (b * b).sum()) + a.size))
