import numpy as np
import pytest

from linewatch.detect.candidates import Candidates
from linewatch.detect.likeness import doubt_odd_ones
from tests.drawing import draw, hulls

PARTS = hulls()[hulls()[:, 1] < 300]
LIGHT, DARK = [320, 360, 200, 8, 0], [320, 420, 200, 8, 0]


def candidates(boxes, confidence):
    count = len(boxes)
    columns = np.full(count, confidence), np.ones((count, 1)), np.ones(count), np.zeros(count, bool)
    return Candidates(np.array(boxes, float), *columns)


def doubted(confidence, parts=PARTS):
    image = draw(np.vstack([PARTS, LIGHT]), ground=90)
    image[416:424, 220:420] = 20
    found = doubt_odd_ones(image, candidates([LIGHT, DARK], confidence) + candidates(parts, 0.99))
    assert found.confidence[2:] == pytest.approx(0.99)
    return found.confidence[:2]


def test_a_dark_groove_among_light_parts_is_doubted_and_a_light_part_is_kept():
    light, dark = doubted(0.75)
    assert light == pytest.approx(0.75)
    assert dark < 0.3


def test_an_odd_part_that_the_networks_are_sure_of_is_kept():
    assert doubted(0.97).min() > 0.75


def test_a_few_parts_say_too_little():
    assert doubted(0.7, PARTS[:5]).tolist() == [0.7, 0.7]
