"""A sorting line's rules: only one sure, whole, allowed part passes."""

import numpy as np
import pytest

from linewatch.detect.edges import at_edge
from linewatch.measure import judge
from linewatch.records import Frame, Objects
from linewatch.station import Station
from linewatch.station.settings import Settings

NAMES = ("good", "other", "cracked")
SORTING = {"counts": [{"min": 1, "max": 1}], "forbidden_classes": ["cracked"], "doubt": {}}


def part(shares=(1, 0, 0), confidence=0.9, x=160, size=100):
    return [x, 120, size, size, 0, confidence, *shares]


def judged(parts, measure):
    rows = np.reshape(parts, (-1, 9)).astype(float)
    boxes, shares = rows[:, :5], rows[:, 6:]
    objects = Objects(NAMES, boxes, shares.argmax(axis=1), rows[:, 5], at_edge(boxes, (240, 640)))
    settings = Settings(name="s", detect={"model": "m", "classes": NAMES}, measure=measure)
    return judge(Frame("a"), objects.with_rivals(shares), Station(settings, b"", None))


def alarms(parts, measure=SORTING):
    return [(alarm.kind, alarm.cause, alarm.object) for alarm in judged(parts, measure).alarms]


NONE_OR_TWO = ("count", None, None)
CASES = {
    "one good part": ([part()], []),
    "none": ([], [NONE_OR_TWO]),
    "two": ([part(), part(x=400)], [NONE_OR_TWO]),
    "cracked": ([part((0.4, 0, 0.6), 0.55)], [("class", "forbidden", 0)]),
    "unsure": ([part(confidence=0.55)], [("class", "unsure", 0)]),
    "torn": ([part((0.7, 0, 0.3))], [("class", "torn", 0)]),
    "cut": ([part(x=50)], [("class", "cut", 0)]),
    "only faint": ([part(confidence=0.4)], [NONE_OR_TWO, ("class", "faint", None)]),
    "a faint second": ([part(), part(confidence=0.4, x=400)], [("class", "faint", None)]),
    "a faint echo": ([part(), part(confidence=0.4, x=170)], []),
    "a faint crack on it": ([part(), part((0, 0, 1), 0.4, size=20)], [("class", "faint", None)]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_doubtful_or_absent_part_does_not_pass(case):
    parts, expected = CASES[case]
    assert alarms(parts) == expected


def test_faint_objects_are_not_listed_and_do_not_shift_the_others():
    inspection = judged([part(confidence=0.4, x=400), part((0, 0, 1))], SORTING)
    assert inspection.objects.labels == ["cracked"]
    assert [alarm.object for alarm in inspection.alarms] == [0, None]


def test_a_part_at_the_edge_passes_if_enough_of_it_shows():
    lenient = SORTING | {"doubt": {"whole_area_px": 9000}}
    assert alarms([part(x=50)], lenient) == []
    assert alarms([part(x=40, size=80)], lenient) == [("class", "cut", 0)]


def test_each_required_class_must_be_there_beyond_doubt():
    both = {"required_classes": ["good", "other"]}
    assert alarms([part(), part((0, 1, 0), x=400)], both) == []
    assert alarms([part()], both) == [("class", "absent", None)]
    assert alarms([part(), part((0, 1, 0), 0.55, x=400)], both) == [("class", "unsure", 1)]


def test_without_doubt_only_a_likely_forbidden_rival_alarms():
    plain = {"forbidden_classes": ["cracked"]}
    assert alarms([part((0.55, 0.45, 0), 0.5, x=50)], plain) == []
    assert alarms([part((0.55, 0, 0.45))], plain) == [("class", "torn", 0)]


@pytest.mark.parametrize("angle", [0, 0.8, np.pi / 2])
def test_a_round_part_is_at_the_edge_on_any_side_and_at_any_angle(angle):
    places = [[50, 120], [270, 120], [160, 50], [160, 190], [60, 60]]
    boxes = np.array([[*place, 100, 100, angle] for place in places])
    assert at_edge(boxes, (240, 320)).tolist() == [True] * 4 + [False]
