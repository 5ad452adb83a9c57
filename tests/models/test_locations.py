import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_search.models.locations import location_of

CELLS = np.eye(14 * 14, dtype=bool).reshape(-1, 14, 14)


def test_the_box_hugs_the_thing_and_leaves_out_a_better_stray_cell():
    evidence = np.full((14, 14), -10, np.float32)
    evidence[8:12, 2:7], evidence[1, 12] = 0, 1
    location = location_of(evidence.ravel(), CELLS)
    assert location.box == pytest.approx(np.array([2, 8, 7, 12]) / 14, abs=1.01 / 14)
    assert evidence[int(location.point[1] * 14), int(location.point[0] * 14)] == 0


def test_the_whole_photos_evidence_is_no_place():
    masks = np.concatenate([np.ones((1, 14, 14), bool), CELLS])
    evidence = np.full(len(masks), -9, np.float32)
    evidence[:2] = 5, 0
    assert max(location_of(evidence, masks).box) < 0.3
    assert location_of(evidence[:1], masks[:1]).box == (0, 0, 1, 1)


def test_evidence_that_is_everywhere_points_to_the_middle():
    evidence = np.random.default_rng(0).normal(0, 0.2, len(CELLS)).astype(np.float32)
    assert location_of(evidence, CELLS).point == pytest.approx((0.5, 0.5), abs=0.15)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 99))
def test_the_point_is_in_the_mask_and_the_box(rows, columns, seed):
    random = np.random.default_rng(seed)
    masks = random.integers(0, 6, (rows, columns)) == np.arange(6)[:, None, None]
    location = location_of(random.normal(0, 30, 6).astype(np.float32), masks)
    (x, y), (left, top, right, bottom) = location.point, location.box
    assert 0 <= left < x < right <= 1
    assert 0 <= top < y < bottom <= 1
    assert location.mask[int(y * rows), int(x * columns)]
