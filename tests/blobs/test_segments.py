import numpy as np
import pytest
from PIL import Image

from fwt_search.features.cuts import best_cut, normalized_cuts
from fwt_search.features.segments import FEATURE_NAMES, MOST_REGIONS, SegmentFeatures, segment


def bag_of(image):
    features = SegmentFeatures()
    return features.bag(features.encode(image)[0])


def three_groups():
    groups = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [4, 5, 7]))
    return groups, np.where(groups[:, None] == groups, 1, 0.01 / (1 + groups[:, None] + groups))


def test_cuts_find_loosely_joined_groups():
    groups, weights = three_groups()
    regions = normalized_cuts(weights, 3)
    assert np.array_equal(regions[:, None] == regions, groups[:, None] == groups)


def test_a_cut_costs_what_shi_and_malik_define():
    _, weights = three_groups()
    cut = best_cut(weights, np.arange(len(weights)))
    crossing = weights[np.ix_(*cut.sides)].sum()
    assert cut.cost == pytest.approx(sum(crossing / weights[side].sum() for side in cut.sides))


def test_no_region_straddles_the_edge_of_a_disc():
    disc = np.hypot(*(np.indices((128, 192)) - np.array([60, 110])[:, None, None])) < 40
    regions, _ = segment(np.where(disc[..., None], (220, 40, 40), (30, 90, 200)).astype(np.uint8))
    inside = [disc[regions == region].mean() for region in np.unique(regions)]
    assert all(share < 0.1 or share > 0.85 for share in inside)


def test_features_are_the_statistics_of_each_regions_pixels(sample_photos):
    pixels = np.asarray(Image.open(sample_photos / "coffee.png").resize((192, 128)))
    regions, vectors = segment(pixels)
    assert vectors.shape == (MOST_REGIONS, 30)
    for region, vector in enumerate(vectors):
        named, (ys, xs) = dict(zip(FEATURE_NAMES, vector, strict=True)), np.nonzero(regions == region)
        expected = {
            "mean red": pixels[ys, xs, 0].mean(),
            "deviation blue": pixels[ys, xs, 2].std(),
            "area": len(xs) / regions.size,
            "x": (xs.mean() + 0.5) / 192,
            "y": (ys.mean() + 0.5) / 128,
            "inertia": (xs.var() + ys.var()) / len(xs),
        }
        assert {name: named[name] for name in expected} == pytest.approx(expected)
        assert 0 < named["convexity"] <= 1.01
        assert 0 < named["boundary"] < 1 / (4 * np.pi)
    assert np.all(np.diff(vectors[:, FEATURE_NAMES.index("area")]) <= 0)


@pytest.mark.parametrize(("axis", "angle"), [(1, "0°"), (0, "90°")])
def test_texture_follows_the_stripes(axis, angle):
    stripes = (128 + 100 * np.sin(np.indices((128, 192))[axis] * 0.7)).astype(np.uint8)
    texture = bag_of(Image.fromarray(stripes).convert("RGB")).vectors.mean(axis=0)
    for kind in ("lines", "edges"):
        energies = {name: x for name, x in zip(FEATURE_NAMES, texture, strict=True) if name.startswith(kind)}
        assert max(energies, key=energies.get) == f"{kind} {angle}"


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (4000, 1), (1, 4000), (300, 200)])
@pytest.mark.parametrize("noise", [1, 256])
def test_flat_tiny_and_thin_photos_are_covered_by_finite_regions(size, noise):
    bag = bag_of(Image.fromarray(np.random.default_rng(0).integers(0, noise, (*size[::-1], 3), np.uint8)))
    assert np.isfinite(bag.vectors).all()
    assert len(bag.vectors) == len(bag.masks)
    assert (bag.masks.sum(axis=0) == 1).all()
