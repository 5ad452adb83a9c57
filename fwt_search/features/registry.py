"""Features by name. Each kind is imported only when it is asked for."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from fwt_search.errors import InputError
from fwt_search.progress import Progress

if TYPE_CHECKING:
    from fwt_search.features.interface import Features

FEATURES = {
    "siglip": "fwt_search.features.siglip.features:SiglipFeatures",
    "dct": "fwt_search.features.dct:DctFeatures",
    "segments": "fwt_search.features.segments:SegmentFeatures",
}


def load_features(
    name: str, *, best: bool = False, offline: bool = False, progress: Progress | None = None
) -> Features:
    """`best` asks for SigLIP's slowest and finest codes. They may share a library with the usual ones."""
    if name not in FEATURES:
        raise InputError(f"there are no features {name!r}: choose from {', '.join(FEATURES)}")
    kind = resolve_name(FEATURES[name])
    if name == "siglip":
        from fwt_search.features.siglip.encoder import Encoder

        encoder = Encoder(offline=offline, progress=progress)
        features: Features = kind(encoder, "best") if best else kind(encoder)
    else:
        features = kind()
    return features
