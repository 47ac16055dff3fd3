import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linewatch.measure import judge
from linewatch.records import Frame, Objects
from linewatch.station import load_station

HULLS = load_station("hulls")
NAMES = HULLS.settings.detect.classes
FRAME = Frame("test")


def objects(lengths, labels=None, cut=(), angle=0.0, zoom=1):
    count = len(lengths)
    boxes = np.array([[50, 50, length * zoom, 8 * zoom, angle] for length in lengths]).reshape(
        -1, 5
    )
    classes = np.array([NAMES.index(label) for label in labels or ["normal"] * count], int)
    return Objects(NAMES, boxes, classes, np.ones(count), np.isin(np.arange(count), cut))


def usual(count, seed=0):
    return np.random.default_rng(seed).normal(28, 2.2, count).tolist()


def alarmed(found, station=HULLS):
    return sorted(alarm.object for alarm in judge(FRAME, found, station).alarms)


@given(st.integers(0, 2000), st.integers(0, 1000), st.sampled_from([0.75, 1, 2]))
def test_usual_hulls_pass_and_one_long_one_fails_at_any_size(count, seed, zoom):
    assert alarmed(objects(usual(count, seed), zoom=zoom)) == []
    assert alarmed(objects([52, *usual(count, seed)], zoom=zoom)) == [0]


@pytest.mark.parametrize("long", [100, 200, 300])
def test_many_long_hulls_do_not_hide_each_other(long):
    assert alarmed(objects([70] * long + usual(300 - long))) == list(range(long))


def test_the_papers_fence_is_a_setting(hulls_with):
    oversize = {"classes": ["normal"], "fence": "paper"}
    station = load_station(hulls_with(measure={"oversize": oversize}))
    assert judge(FRAME, objects([24, 26, 28, 30, 32]), station).limit_px == 30 + 1.5 * 4
    assert alarmed(objects(usual(2000)), station)


def test_a_cut_length_sets_no_limit_but_is_held_to_it():
    whole = judge(FRAME, objects(usual(5)), HULLS)
    inspection = judge(FRAME, objects([90, *[10] * 20, *usual(5)], cut=range(21)), HULLS)
    assert inspection.limit_px == whole.limit_px
    assert [(a.object, "at least 90.0 px" in a.message) for a in inspection.alarms] == [(0, True)]


def test_heads_and_large_waste_alarm_with_or_without_hulls():
    labels = ["head", "waste", "waste", "spring", "normal"]
    assert alarmed(objects([350, 160, 30, 60, 28], labels)) == [0, 1]
    assert alarmed(objects([350], ["head"])) == [0]


def test_a_limit_in_mm(hulls_with):
    oversize = {"classes": ["normal"], "max_length_mm": 40}
    station = load_station(hulls_with(measure={"oversize": oversize}), mm_per_px=1.25)
    (alarm,) = judge(FRAME, objects([31, 33, 28]), station).alarms
    assert (alarm.object, alarm.value, alarm.limit, alarm.unit) == (1, 41.25, 40, "mm")


def test_the_papers_diagonal(hulls_with):
    station = load_station(hulls_with(measure={"length": "diagonal"}))
    assert judge(FRAME, objects([28], angle=np.pi / 4), station).lengths_px == pytest.approx([36])


def test_counts_and_forbidden_classes(hulls_with):
    counts = [
        {"min": 4},
        {"classes": ["normal"], "max": 1},
        {"classes": ["spring"], "min": 1, "max": 1},
    ]
    station = load_station(hulls_with(measure={"counts": counts, "forbidden_classes": ["spring"]}))
    alarms = judge(FRAME, objects([28] * 3, ["normal", "normal", "spring"]), station).alarms
    assert [(a.kind, a.value, a.limit, a.object) for a in alarms] == [
        ("count", 3, 4, None),
        ("count", 2, 1, None),
        ("class", None, None, 2),
    ]


def test_an_alarms_id_follows_the_frame_the_station_and_the_finding():
    def ids(frame, station):
        return [alarm.id for alarm in judge(frame, objects([90, 90]), station).alarms]

    assert ids(FRAME, HULLS) == ids(FRAME, load_station("hulls"))
    others = ids(Frame("test"), HULLS) + ids(FRAME, load_station("hulls", mm_per_px=2))
    assert len({*ids(FRAME, HULLS), *others}) == 6
