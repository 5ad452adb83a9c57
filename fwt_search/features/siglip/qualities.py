"""How much of a photo the vision tower looks at. Fewer tokens are faster, and blur small things."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fwt_index.records import REFINED
from fwt_search.features.siglip.checkpoint import WEIGHTS, Checkpoint
from fwt_search.features.siglip.geometry import BASE, REGIONS_ACROSS, Geometry


@dataclass(frozen=True)
class Plan:
    grid: int
    """Patches along each side of the resized photo."""
    merges: Mapping[int, int]
    """A layer → how many tokens are merged after its attention."""
    distilled_share: float = 0.0
    """How much of the change in `data/distilled.npz` is added to the weights."""

    def fitted_to(self, geometry: Geometry) -> "Plan":
        """The same shares of another checkpoint's patches, at the same shares of its depth."""
        grid = max(round(self.grid * geometry.grid / BASE.grid), REGIONS_ACROSS)
        merges: dict[int, int] = {}
        for base_layer, count in self.merges.items():
            layer = base_layer * geometry.vision.layers // BASE.vision.layers
            wanted = merges.pop(layer, 0) + round(count * grid**2 / self.grid**2)
            merges[layer] = min(wanted, (grid**2 - sum(merges.values())) // 2)
        return Plan(grid, merges)


# A merge does less harm the later it comes, and below about 150 tokens a smaller photo does less than early merges.
PLANS = {
    "fast": Plan(10, {4: 24, 6: 22, 8: 16}),
    "balanced": Plan(14, {1: 20, 3: 28, 5: 32, 7: 28, 9: 24}),
    "best": Plan(14, {}),
    REFINED: Plan(14, {}),
}
"""One graph each, for published weights, in the default checkpoint's sizes."""
DISTILLED_PLANS = {
    "fast": replace(PLANS["fast"], distilled_share=0.7),
    "balanced": Plan(14, {1: 40, 3: 32, 5: 28, 7: 24, 9: 16}, 0.7),
    REFINED: Plan(14, {5: 24, 7: 36, 9: 40}, 0.5),
}
"""The default checkpoint's own. A part of the change finds more than all of it, and fewer merges need less of it."""
DEFAULT_QUALITY = "balanced"
BEST_QUALITY = "best"
QUALITIES = tuple(PLANS)
CROP_SIDE = 17 / 28
"""`refined` takes a pass over the photo, and over each corner of this size."""


def plan_of(quality: str, checkpoint: Checkpoint) -> Plan:
    if quality in DISTILLED_PLANS and (checkpoint.weights, checkpoint.geometry) == (WEIGHTS, BASE):
        return DISTILLED_PLANS[quality]
    return PLANS[quality].fitted_to(checkpoint.geometry)
