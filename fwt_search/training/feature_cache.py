"""Codes on disk, so that a photo is encoded once however often it is trained or evaluated on."""

from pathlib import Path

import numpy as np
import xxhash

from fwt_search.base.atomic import replacing
from fwt_search.base.cache import cache_errors, private_folder
from fwt_search.features.interface import Features
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.photos.read import Photo


class FeatureCache:
    """One file for each picture, named by its content. Any number of threads and processes may share it."""

    def __init__(self, features: Features) -> None:
        self._features = features
        # SigLIP's qualities and graphs share an identity, but do not give the same codes.
        quality = (features.encoder.folder.name, features.quality) if isinstance(features, SiglipFeatures) else None
        key = xxhash.xxh3_64_hexdigest(ascii((features.identity, features.code_dtype.descr, quality)).encode())
        self._folder = private_folder("features") / f"{features.name}-{key}"

    def holds(self, photo: Photo) -> bool:
        path = self.path(photo)
        return path.exists() and path.stat().st_size == self._features.code_dtype.itemsize

    def path(self, photo: Photo) -> Path:
        name = photo.fingerprint.hex()
        return self._folder / name[:2] / name[2:]

    def fill(self, photo: Photo) -> Path:
        """The file that holds the photo's code."""
        path = self.path(photo)
        if not self.holds(photo):
            code = self._features.encode(photo.decode(self._features.decode_size))
            with cache_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    with replacing(path) as draft:
                        draft.write_bytes(code.tobytes())
                except PermissionError:
                    # Windows replaces no open file: another thread was first with a copy of the picture.
                    if not self.holds(photo):
                        raise
        return path


def read_code(path: Path, features: Features) -> np.void:
    code: np.void = np.frombuffer(path.read_bytes(), features.code_dtype)[0]
    return code
