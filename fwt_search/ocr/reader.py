"""The lines of writing in one picture, whichever way up it is, in the order in which they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import compress, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_search.ocr.engine import Corners, Engine, Pixels

MOST_LENGTH = 8000
"""Of all the lines of a page, in heights of a line: up to 30,000 characters. The smallest print is left out."""
MOST_STRETCHES = 16
"""Each stretch of a long screenshot or a panorama counts as a page."""
_LEAST_STRETCH = 2400

_FROM_AFAR = 384
"""A large picture is also searched with its shorter side reduced to this, for lines `_LARGE` of that side high."""
_LARGE = 0.12

_SHORT, _LONG = 1.2, 4
"""In heights of the line."""
_TRIED = 3
_PLAUSIBLE = 0.6

LEAST_CONFIDENCE = 0.7
"""Below it are mostly railings, leaves and scripts that the reader does not know."""

_SURE = 0.9
"""A line that reads less well is tried the other way up too."""

_LEAST_LENGTH = 7
"""The reader pads a shorter line to this."""

_COLUMN = 1.5
"""A box this much taller than wide holds writing that runs up or down."""


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float
    corners: Corners
    """From the top left of its first letter."""


def may_have_writing(engine: Engine, picture: Image.Image) -> bool:
    """Whether a glance finds a long line, or a short one that says something. It costs a quarter of a close look."""
    pixels = _pixels(picture)
    for found in _find_lines(engine, pixels, glance=True):
        for corners in nlargest(_TRIED, (x for x in found if _length(x) >= _SHORT), key=_length):
            if _length(corners) >= _LONG:
                return True
            text, confidence = engine.read_line(_strip(pixels, corners), glance=True)
            if confidence >= _PLAUSIBLE and sum(map(str.isalnum, text)) > 1:
                return True
    return False


def read_picture(engine: Engine, picture: Image.Image, check: Callable[[], None] = lambda: None) -> list[Line]:
    pixels, lines = _pixels(picture), []
    heading = np.array([1.0, 0.01])  # Upright, or else downwards, until the longest lines have shown otherwise.
    for found in _find_lines(engine, pixels, glance=False):
        for corners in sorted(_affordable(found), key=_length, reverse=True):
            check()
            line = _read_either_way(engine, pixels, corners if _along(corners) @ heading >= 0 else _turned(corners))
            if line.confidence >= LEAST_CONFIDENCE and any(map(str.isalnum, line.text)):
                lines.append(line)
                heading += _along(line.corners) * (len(line.text) - 1)
        check()
    return _in_reading_order(lines, heading / np.linalg.norm(heading))


def _pixels(picture: Image.Image) -> Pixels:
    return np.asarray(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))


def _find_lines(engine: Engine, pixels: Pixels, *, glance: bool) -> Iterator[list[Corners]]:
    """For each stretch of a long picture, or once for any other. A line belongs to the stretch that has its middle."""
    axis = int(pixels.shape[0] > pixels.shape[1])  # Of a corner.
    short, long = sorted(pixels.shape[:2])
    count = min(max(1, round(long / max(2 * short, _LEAST_STRETCH))), MOST_STRETCHES)
    for start, stop in pairwise(np.linspace(0, long, count + 1).astype(int).tolist()):
        span = slice(max(0, start - (margin := (stop - start) // 8)), stop + margin)
        stretch = pixels[span] if axis else pixels[:, span]
        found = list(map(_lying, engine.find_lines(stretch, glance=glance)))
        if short > 2 * _FROM_AFAR and not glance:
            found = _with_large_lines(engine, stretch, found)
        moved = (corners + np.eye(2, dtype=np.float32)[axis] * span.start for corners in found)
        yield [corners for corners in moved if start <= corners[:, axis].mean() < stop]


def _with_large_lines(engine: Engine, pixels: Pixels, found: list[Corners]) -> list[Corners]:
    """From close up, huge letters are found one by one or not at all. From afar, a paragraph can pass for a line."""
    short = min(pixels.shape[:2])
    small = cv2.resize(pixels, None, fx=(scale := _FROM_AFAR / short), fy=scale, interpolation=cv2.INTER_AREA)
    for corners in engine.find_lines(np.asarray(small), enlarge=False):
        if _height(large := _lying((corners / scale).astype(np.float32))) >= _LARGE * short:
            inside = [cv2.pointPolygonTest(large, x.mean(axis=0).tolist(), False) > 0 for x in found]
            pieces = list(compress(found, inside))
            if not pieces or max(map(_height, pieces)) > _height(large) / 2:
                found = [large, *(x for x, is_inside in zip(found, inside, strict=True) if not is_inside)]
    return found


def _affordable(found: list[Corners]) -> list[Corners]:
    by_size = sorted(found, key=_height, reverse=True)
    spent = np.cumsum([max(_length(corners), _LEAST_LENGTH) for corners in by_size])
    return by_size[: np.searchsorted(spent, MOST_LENGTH, side="right")]


def _read(engine: Engine, pixels: Pixels, corners: Corners) -> Line:
    return Line(*engine.read_line(_strip(pixels, corners)), corners)


def _read_either_way(engine: Engine, pixels: Pixels, corners: Corners) -> Line:
    line = _read(engine, pixels, corners)
    if line.confidence >= _SURE:
        return line
    other = _read(engine, pixels, _turned(corners))
    return other if other.confidence > line.confidence + (1 - _SURE) else line


def _strip(pixels: Pixels, corners: Corners) -> Pixels:
    height = max(1, round(_height(corners)))
    width = max(1, round(height * _length(corners)))
    level = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    warp = cv2.getPerspectiveTransform(corners, level)
    return np.asarray(
        cv2.warpPerspective(pixels, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def _in_reading_order(lines: list[Line], heading: NDArray[np.float64]) -> list[Line]:
    """Row by row, as on a page that is turned so that `heading` points right."""
    down = np.array([-heading[1], heading[0]])
    rows: list[list[Line]] = []
    row_ends = -np.inf
    for line in sorted(lines, key=lambda line: line.corners.mean(axis=0) @ down):
        if (middle := line.corners.mean(axis=0) @ down) > row_ends:
            rows.append([])
            row_ends = middle + _height(line.corners) / 2
        rows[-1].append(line)
    return [line for row in rows for line in sorted(row, key=lambda line: line.corners[0] @ heading)]


def _lying(corners: Corners) -> Corners:
    return np.roll(corners, -1, axis=0) if _length(corners) <= 1 / _COLUMN else corners


def _turned(corners: Corners) -> Corners:
    return np.roll(corners, 2, axis=0)


def _along(corners: Corners) -> NDArray[np.float32]:
    top: NDArray[np.float32] = corners[1] - corners[0]
    return top / max(float(np.linalg.norm(top)), 1e-6)


def _height(corners: Corners) -> float:
    return max(float(np.linalg.norm(corners[3] - corners[0])), 1.0)


def _length(corners: Corners) -> float:
    """In heights of the line."""
    return float(np.linalg.norm(corners[1] - corners[0])) / _height(corners)
