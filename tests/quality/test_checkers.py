import numpy as np
import pytest

from linewatch.quality.checkers import check
from tests.quality.drawn import spine

LADDER = 0.1 + 0.04 * np.arange(20)


def graded(positions, confidence=1.0, angle=0.7):
    found = spine(positions, angle).marks
    return check(found, np.full(len(found), confidence), spine(LADDER, angle).marks, angle, 1)


def test_a_perfect_detection_gets_the_best_grades():
    grades = graded(LADDER)
    assert list(vars(grades).values()) == pytest.approx([1, 1, 1, 0, 0.8909], abs=1e-3)


def test_neighbours_swapped_barely_move_the_fitting_checker():
    swapped = LADDER[[*range(7), 8, 7, *range(9, 20)]]
    assert graded(swapped).fitting == pytest.approx(1 - 12 / (20 * 399), abs=1e-5)
    assert graded(swapped).iou == pytest.approx(18 / 20, abs=1e-3)


def test_a_wrong_count_vetoes():
    assert graded([*LADDER[:-1], np.nan]).vote == 0


def test_doubt_in_the_marks_has_two_sevenths_of_the_loss():
    assert graded(LADDER, confidence=0.5).loss == pytest.approx(2 / 7 * np.log(2), abs=1e-3)
