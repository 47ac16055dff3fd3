import json

import numpy as np
import pytest

from linewatch.published import alarm_json, result_json
from linewatch.station.title import Title
from linewatch_lab.books.gathering import DEFECTS, gather, random_design
from linewatch_lab.render.chance import Chance
from tests.quality.drawn import judged, named, spine

TITLE = Title(signatures=12, start=0.1, step=0.045, run=8, first_fold="top", mark_length=0.03)
GOOD = TITLE.ladder.tolist()


def changed(**folds):
    """The good book with some signatures, such as s3, replaced by these folds."""
    return [p for n, own in enumerate(GOOD, 1) for p in folds.get(f"s{n}", [own])]


@pytest.mark.parametrize("angle", [0, 1, np.pi / 2, np.pi, 4])
@pytest.mark.parametrize(
    ("positions", "faults"),
    [
        (GOOD, []),
        (changed(s1=[]), [("missing", 1)]),
        (changed(s12=[]), [("missing", 12)]),
        (changed(s8=[], s9=[]), [("missing", 8), ("missing", 9)]),
        (changed(s1=[GOOD[0]] * 2), [("duplicate", 1)]),
        (changed(s12=[GOOD[11]] * 2), [("duplicate", 12)]),
        (changed(s8=[GOOD[8]], s9=[GOOD[7]]), [("swapped", 8)]),
        (changed(s2=[GOOD[5]], s6=[GOOD[1]]), [("swapped", 2)]),
        (changed(s1=[0.9]), [("upside_down", 1)]),
        (changed(s12=[0.6]), [("foreign", 12)]),
        (changed(s5=[GOOD[3]]), [("foreign", 5)]),
        (changed(s5=[np.nan]), [("foreign", 5)]),
        ([*GOOD, np.nan], [("foreign", 12)]),
        ([np.nan, *GOOD], [("foreign", 1)]),
        (
            changed(s2=[], s6=[1 - GOOD[5]], s10=[GOOD[9]] * 2),
            [("missing", 2), ("upside_down", 6), ("duplicate", 10)],
        ),
    ],
)
def test_faults_are_named_at_any_rotation(positions, faults, angle):
    assert named(judged(TITLE, spine(positions, angle, taper=0.04))) == faults


@pytest.mark.parametrize("seed", range(8))
def test_visible_faults_never_pass_and_one_is_named_rightly(seed):
    for trial in range(100):
        chance = Chance(seed, trial)
        design = random_design(chance)
        title = Title(
            signatures=len(design.positions),
            positions=design.positions.tolist(),
            first_fold="top" if design.first_on_top else "bottom",
        )
        book = gather(chance, design, *(DEFECTS[i] for i in chance.integers(6, size=trial % 3)))
        same = len(book.positions) == title.signatures and np.allclose(book.positions, title.ladder)
        seen = book.positions + chance.uniform(-0.1, 0.1, len(book.positions)) * design.step
        lying = spine(seen, chance.between(0, 7), on_top=design.first_on_top)
        inspection = judged(title, lying)
        assert (inspection.verdict == "pass") == same, (seed, trial, book.faults)
        if len(book.faults) == 1:
            assert tuple(named(inspection)) == book.faults, (seed, trial)


@pytest.mark.parametrize(
    "other",
    [
        spine(0.2 + 0.03 * np.arange(20)),
        spine(GOOD, mark_length=0.05),
        spine(GOOD, on_top=False),
    ],
    ids=["another ladder", "longer marks", "gathered in reverse"],
)
def test_another_title_fails_with_one_alarm(other):
    (alarm,) = judged(TITLE, other).alarms
    assert (alarm.kind, alarm.cause) == ("foreign", "another title")


@pytest.mark.parametrize(
    ("spines", "cause"),
    [
        ([], "no book"),
        ([spine([np.nan] * 12)], "no book"),
        ([spine(GOOD, centre=(400, 640))], "cut off"),
        ([spine(GOOD, centre=(640, 1190))], "cut off"),
        ([spine(GOOD, centre=(640, 300)), spine(GOOD, centre=(640, 900))], "several books"),
    ],
)
def test_anything_but_one_whole_book_is_unreadable(spines, cause):
    inspection = judged(TITLE, *spines)
    assert (inspection.verdict, inspection.alarms[0].cause) == ("unreadable", cause)


@pytest.mark.parametrize("steps", [0.6, 1, -1])
def test_a_ladder_that_lies_beside_the_titles_fails(steps):
    assert judged(TITLE, spine(np.array(GOOD) + steps * TITLE.step)).verdict == "fail"


def test_the_next_book_may_show_at_the_edge():
    assert judged(TITLE, spine(GOOD), spine(GOOD, centre=(640, 10))).verdict == "pass"


@pytest.mark.parametrize("on_top", [True, False])
@pytest.mark.parametrize("angle", [0, np.pi])
def test_a_count_and_a_step_are_a_title(on_top, angle):
    title, ladder = Title(signatures=10, step=0.05), 0.13 + 0.05 * np.arange(10)
    books = [ladder, np.delete(ladder, 2), np.where(np.arange(10) == 1, 1 - ladder, ladder)]
    found = [named(judged(title, spine(book, angle, on_top=on_top))) for book in books]
    assert found == [[], [("missing", 3)], [("upside_down", 2)]]


def test_the_vote_accepts_a_swap_that_the_verdict_fails():
    title = Title(signatures=40, start=0.1, step=0.012, first_fold="top")
    inspection = judged(title, spine(title.ladder[[1, 0, *range(2, 40)]]))
    assert inspection.verdict == "fail"
    assert inspection.ladder.checkers.vote > 0.8


def test_records_carry_the_signature_and_the_checkers():
    inspection = judged(TITLE, spine(changed(s3=[], s7=[np.nan]), np.pi))
    result = json.loads(result_json(inspection))
    missing, bare = result["alarms"]
    assert (missing["signature"], missing["object"]) == (3, None)
    assert result["objects"][bare["object"]]["label"] == "fold"
    assert result["book"]["signatures"] == [1, 2, *range(4, 13)]
    assert (result["book"]["quantity"], result["book"]["vote"]) == (0, 0)
    assert missing["id"] != bare["id"]
    assert json.loads(alarm_json(inspection, inspection.alarms[1], None))["data"]["signature"] == 7


@pytest.mark.parametrize(("folds", "faults"), [(0.6, []), (0.9, [("foreign", 5)])])
def test_a_mark_just_over_the_crease_is_its_own_folds_but_one_far_over_is_not(folds, faults):
    book = spine(GOOD)
    book.mark_confidence[4] = 0.9
    book.marks[4, 1] += folds * (book.marks[5, 1] - book.marks[4, 1])
    assert named(judged(TITLE, book)) == faults
