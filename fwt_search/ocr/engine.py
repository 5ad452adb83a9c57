"""RapidOCR's two networks: one finds the lines of writing in a picture, and one reads a line."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import fwt_search.base.runtime  # noqa: F401  It turns telemetry off before RapidOCR imports ONNX Runtime.
from fwt_search.base.errors import InputError, ModelError

Pixels = NDArray[np.uint8]
"""(height, width, 3), blue first."""

Corners = NDArray[np.float32]
"""(4, 2): x and y of a line's corners, clockwise."""

SEARCHED_PIXELS = 3_000_000
SEARCHED_SIDE = 4096
"""A larger picture is reduced to look for lines. They are still read from its own pixels."""

_SHORT_SIDE = 736
_MOST_ENLARGED = 2.0
_LEAST_SIDE = 160
"""The detector misses writing that fills a narrow strip, so a strip is given a margin."""

_GRID = 32
"""The detector resizes a picture to multiples of this, and a glance cannot afford a second blur."""

_LONGEST_LINE = 160
"""In heights of the line. A longer one is squeezed, as reading takes memory by the square of the length."""

_GLANCE = {"Det.thresh": 0.15, "Det.box_thresh": 0.1, "Rec.rec_img_shape": [3, 48, 48]}
"""It takes the faintest trace for a line, and saves the time of padding a short one."""


class Engine:
    """Threads may share one. Each network runs on the thread that calls it."""

    def __init__(self) -> None:
        self._close, self._glance = _rapidocr({}), _rapidocr(_GLANCE)
        for glance in (False, True):  # A broken install fails here, and not as each photo's fault.
            self.find_lines(blank := np.zeros((48, 48, 3), np.uint8), glance=glance)
            self.read_line(blank, glance=glance)

    def find_lines(self, pixels: Pixels, *, glance: bool = False, enlarge: bool = True) -> list[Corners]:
        """At most 1,000. A glance looks at half the size."""
        zoom, detect = (0.5, self._glance._load_det_model()) if glance else (1, self._close._load_det_model())
        height, width = pixels.shape[:2]
        scale = zoom * min(
            max(1.0, min(_MOST_ENLARGED * enlarge, _SHORT_SIDE / min(height, width))),
            (SEARCHED_PIXELS / (height * width)) ** 0.5,
            SEARCHED_SIDE / max(height, width),
        )
        step = _GRID if glance else 1
        size = step * np.maximum(1, np.round([width * scale / step, height * scale / step])).astype(int)
        resized = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        x, y = margin = np.maximum(0, _LEAST_SIDE - size) // 2
        paper = np.median(resized[0], axis=0).tolist()
        boxes = detect(cv2.copyMakeBorder(resized, y, y, x, x, cv2.BORDER_CONSTANT, value=paper)).boxes
        return [] if boxes is None else list(((boxes - margin) * (width, height) / size).astype(np.float32))

    def read_line(self, strip: Pixels, *, glance: bool = False) -> tuple[str, float]:
        """What it says from left to right, and the mean probability of those characters."""
        if strip.shape[1] > _LONGEST_LINE * (height := strip.shape[0]):
            strip = np.asarray(cv2.resize(strip, (_LONGEST_LINE * height, height), interpolation=cv2.INTER_AREA))
        read = (self._glance if glance else self._close).recognize_txt([strip])
        return read.txts[0].strip(), float(read.scores[0])


def _rapidocr(settings: Mapping[str, object]) -> Any:
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            # Without a path, it would download any file that it finds missing or altered.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": SEARCHED_SIDE,
            **settings,
        }
    )


@cache
def load_engine() -> Engine:
    if find_spec("rapidocr") is None:
        raise InputError("to read writing, add the extra `ocr`: pip install rapidocr. Or index with --no-ocr")
    try:
        return Engine()
    except Exception as error:  # It raises every kind for a model file that is missing or damaged.
        cause = " ".join(str(error).split())[:200]
        raise ModelError(f"rapidocr does not work ({cause}): install the extra `ocr` again") from error
