"""A detector from a handful of photos."""

from fwt_search.features.interface import Floats, Records
from fwt_search.personal.detector import Detector, Eyes

BACKGROUND = 500


def detectors_from(
    eyes: Eyes, shown: Records, absent: Records, background: tuple[Records, Floats], has_base: bool
) -> dict[str, Detector | None]:
    return {}
