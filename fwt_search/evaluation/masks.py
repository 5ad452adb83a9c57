"""Reading which pixels of a photo show which word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reason
from fwt_search.training.labels import as_word


@dataclass(frozen=True)
class Masks:
    """A folder with a PNG for each photo, named like it. Value k marks line k of `classes.txt`; 0 marks nothing."""

    folder: Path
    classes: tuple[str, ...]

    @classmethod
    def read(cls, folder: AnyPath) -> "Masks":
        """`classes.txt` lies in the folder or beside it."""
        path = Path(absolute(folder))
        if not path.is_dir():
            raise InputError(f"{path} is not a folder of masks")
        listing = next((x for x in (path / "classes.txt", path.parent / "classes.txt") if x.is_file()), None)
        if listing is None:
            raise InputError(f"there is no classes.txt in or beside {path}: line k names the masks' value k")
        try:
            lines = read_text(str(listing)).rstrip().splitlines()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {listing}: {reason(error)}") from error
        return cls(path, tuple(map(as_word, lines)))

    def paths(self, photos: Sequence[str]) -> list[Path]:
        paths = [self.folder / f"{Path(photo).stem}.png" for photo in photos]
        for path, count in Counter(paths).items():
            if count > 1:
                raise InputError(f"{count} photos share the mask {path}: give them different names")
            if not path.is_file():
                raise InputError(f"cannot find the mask {path}")
        return paths

    def load(self, path: Path) -> NDArray[np.integer]:
        """(height, width)"""
        try:
            with Image.open(path, formats=["PNG"]) as image:
                values = np.asarray(image).astype(np.int32)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"cannot read the mask {path}: {error}") from error
        if values.ndim != 2:
            raise InputError(f"{path} is in colour: a mask holds one class number for each pixel")
        if values.max() > len(self.classes):
            raise InputError(f"{path} holds the value {values.max()}, but classes.txt has {len(self.classes)} lines")
        return values
