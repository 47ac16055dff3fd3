import numpy as np
import pytest

from linewatch.detect.candidates import Candidates
from linewatch.detect.suppression import suppress


def kept(boxes, confidence=None):
    boxes, count = np.array(boxes, float), len(boxes)
    confidence = np.linspace(0.9, 0.8, count) if confidence is None else np.array(confidence)
    blank = np.ones((count, 1)), np.zeros(count), boxes[:, 3] > 30
    return suppress(Candidates(boxes, confidence, *blank)).boxes


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ([1, 0.5, 27, 8, 0.05], 1),
        ([0, 0, 28, 8, np.pi - 0.02], 1),
        ([0, 8, 28, 8, 0], 2),
        ([0, 0, 28, 8, 0.7], 2),
    ],
    ids=["duplicate", "duplicate across pi", "side by side", "crossed"],
)
def test_only_duplicates_go(other, count):
    result = kept([[0, 0, 28, 8, 0], other])
    assert len(result) == count
    assert abs(np.sin(result[0, 4])) < 0.05


def test_large_duplicates_go_though_their_centres_are_far_apart():
    assert len(kept([[0, 0, 300, 280, 0], [30, 20, 310, 290, 1.5]])) == 1


def test_a_suppressed_box_suppresses_nothing():
    assert kept([[0, y, 28, 8, 0] for y in (0, 2.6, 5.2)])[:, 1].tolist() == [0, 5.2]


def test_there_is_no_cap():
    assert len(kept([[x * 40, y * 40, 28, 8, 0] for x in range(200) for y in range(150)])) == 30_000
