import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linewatch.boxes import canonical, clipped, corners

sides, angles = st.floats(1, 500), st.floats(-10, 10)


@given(sides, sides, angles)
def test_canonical_keeps_the_rectangle(length, width, angle):
    box = np.array([[5, 7, length, width, angle]])
    result = canonical(box)
    assert result[0, 2] >= result[0, 3]
    assert 0 <= result[0, 4] < np.pi
    gaps = np.linalg.norm(corners(box)[0][:, None] - corners(result)[0], axis=2)
    assert gaps.min(axis=1).max() < 1e-6


@pytest.mark.parametrize(
    ("box", "kept"),
    [
        ([0, 50, 40, 8, 0], [10, 50, 20]),
        ([50, 95, 30, 8, np.pi / 2], [50, 90, 20]),
        ([50, 50, 500, 8, np.pi], [50, 50, 100]),
        ([50, 50, 30, 8, 1], [50, 50, 30]),
    ],
)
def test_clipping_keeps_what_is_in_the_frame(box, kept):
    assert clipped(np.array([box], float), 100, 100)[0, :3] == pytest.approx(kept)


def test_a_box_outside_has_no_length():
    assert clipped(np.array([[-50.0, 50, 30, 8, 0.3]]), 100, 100)[0, 2] == 0
