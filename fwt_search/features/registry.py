"""Features by name. Each kind is imported only when it is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fwt_search.base.errors import InputError
from fwt_search.base.progress import Progress

if TYPE_CHECKING:
    from fwt_search.features.interface import Features


def load_features(
    name: str, *, best: bool = False, offline: bool = False, progress: Progress | None = None
) -> Features:
    """`best` asks for SigLIP's slowest and finest codes. They may share a library with the usual ones."""
    match name:
        case "siglip":
            from fwt_search.features.siglip.encoder import Encoder
            from fwt_search.features.siglip.features import SiglipFeatures
            from fwt_search.features.siglip.qualities import BEST_QUALITY, DEFAULT_QUALITY

            return SiglipFeatures(
                Encoder(offline=offline, progress=progress), BEST_QUALITY if best else DEFAULT_QUALITY
            )
        case "dct":
            from fwt_search.features.dct import DctFeatures

            return DctFeatures()
        case "segments":
            from fwt_search.features.segments import SegmentFeatures

            return SegmentFeatures()
    raise InputError(f"there are no features {name!r}: choose from siglip, dct, segments")
