"""What a model needs from its features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

Floats = NDArray[np.float32]
Records = NDArray[np.void]


@dataclass(frozen=True)
class Bag:
    """A photo as a bag of vectors."""

    vectors: Floats
    """(regions, dimensions)"""
    masks: NDArray[np.bool_]
    """(regions, rows, columns): where each vector comes from, on a coarse grid over the photo."""


class Features(Protocol):
    """Photo → code → bag. Every later step starts from the code, so no photo is decoded twice."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Changes whenever codes would."""

    @property
    def dimensions(self) -> int: ...

    @property
    def decode_size(self) -> int:
        """`encode` gains nothing from an image whose shorter side is longer than this."""

    @property
    def code_dtype(self) -> np.dtype[np.void]: ...

    def prepare(self) -> None:
        """Fetch and load what `encode` needs."""

    def encode(self, image: Image) -> Records:
        """(1,): the code of an upright RGB image."""

    def bag(self, code: np.void) -> Bag: ...
