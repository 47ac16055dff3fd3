"""The gate's logic, on a clock that the tests move."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linewatch.bridge.bridge_file import GateSettings
from linewatch.bridge.gate import MAX_PARTS, Gate
from linewatch.bridge.modbus import Registers
from linewatch.bridge.parts import Reason, Sighting
from linewatch.bridge.pulse import Pulse
from linewatch.records import frame_id

PASS, FAIL, LATE, MISMATCH = Reason.PASS, Reason.FAIL, Reason.LATE, Reason.MISMATCH


class Belt:
    def __init__(self, hardware=False, **settings):
        self.now_s, self.verdicts = 0.0, []
        self.gate = Gate(GateSettings(camera="cam", **settings), lambda: self.now_s)
        self.gate.camera_triggers_itself = hardware
        self.gate.on_verdict.append(lambda part: self.verdicts.append((part.number, part.reason)))

    def wait(self, ms):
        self.now_s += ms / 1000
        self.gate.expire()

    def trigger(self, number):
        self.gate.trigger(number)
        return self.gate.parts[-1]

    def judge(self, part, reason=PASS, taken_after_ms=0):
        taken_s = part.triggered_s + taken_after_ms / 1000
        self.gate.see(Sighting(frame_id("cam", part.key), reason, taken_s, 0))

    def frame(self, sequence, at_ms, reason=PASS):
        self.gate.see(Sighting(f"frame-{sequence}", reason, at_ms / 1000, sequence))

    def feed(self, *numbers):
        """A part every 180 ms."""
        parts = []
        for number in numbers:
            parts.append(self.trigger(number))
            self.wait(180)
        return parts


def test_parts_in_flight_each_get_their_own_verdict_once():
    belt = Belt(deadline_ms=600)
    first, second, third = belt.feed(7, 8, 9)
    for part, reason in ((third, PASS), (first, FAIL), (first, PASS), (second, Reason.UNREADABLE)):
        belt.judge(part, reason)
    belt.wait(10_000)
    assert belt.verdicts == [(9, PASS), (7, FAIL), (8, Reason.UNREADABLE)]
    assert not belt.gate.parts


def test_a_pass_after_the_deadline_is_a_reject_even_if_no_timer_has_run():
    belt = Belt()
    part = belt.trigger(1)
    belt.now_s += 0.5
    belt.judge(part)
    assert belt.verdicts == [(1, LATE)]


def test_an_old_result_never_falls_on_a_later_part_of_the_same_number():
    belt = Belt()
    old = belt.trigger(1)
    belt.wait(500)
    belt.wait(2001)
    new = belt.trigger(1)
    belt.judge(old)
    assert new.reason is None
    restarted = Belt()
    restarted.trigger(1)
    restarted.judge(new)
    assert not restarted.verdicts


def test_a_number_that_is_still_taken_rejects_both_parts():
    belt = Belt()
    first, _ = belt.feed(5, 5)
    belt.judge(first)
    assert belt.verdicts == [(5, Reason.BAD_TRIGGER)] * 2


def test_a_frame_taken_too_late_may_show_another_part():
    belt = Belt()
    belt.judge(belt.feed(1, 2)[0], taken_after_ms=181)
    narrow = Belt(window_ms=40)
    narrow.judge(narrow.feed(1)[0], taken_after_ms=41)
    assert belt.verdicts == narrow.verdicts == [(1, MISMATCH)]


def test_rejects_in_a_row_are_counted_on_the_belt_and_the_stop_stays():
    belt = Belt(deadline_ms=5000)
    parts = belt.feed(*range(1, 8))
    for index, reason in ((0, FAIL), (1, FAIL), (3, FAIL), (2, PASS), (5, FAIL)):
        belt.judge(parts[index], reason)
        assert not belt.gate.stop
    belt.judge(parts[6])
    belt.judge(parts[4], Reason.UNREADABLE)
    assert (belt.gate.stop, belt.gate.rejects_in_a_row) == (True, 0)
    belt.gate.reset()
    assert not belt.gate.stop


def test_a_flood_of_triggers_is_refused_in_bounded_memory():
    belt = Belt()
    for number in range(1000):
        belt.trigger(number)
    assert belt.gate.stop
    assert len(belt.gate.parts) == MAX_PARTS
    belt.wait(500)
    assert sorted(number for number, _ in belt.verdicts) == list(range(1000))


def test_a_hardware_cameras_frames_find_their_parts_in_any_order():
    belt = Belt(hardware=True)
    belt.frame(40, -30)
    belt.feed(1, 2)
    belt.trigger(3)
    for sequence, at_ms, reason in ((42, 350, PASS), (40, -30, PASS), (41, 200, FAIL)):
        belt.frame(sequence, at_ms, reason)
    assert belt.verdicts == [(1, PASS), (3, PASS), (2, FAIL)]


@pytest.mark.parametrize(
    ("frames", "reasons"),
    [
        pytest.param([0, 360, 540], [PASS, LATE, MISMATCH, PASS], id="the camera misses a part"),
        pytest.param([0, 90, 180, 360, 540], [PASS, MISMATCH, PASS, PASS], id="a stray frame"),
        pytest.param([0, 350, 360, 540], [PASS, LATE, MISMATCH, MISMATCH], id="a frame held up"),
    ],
)
def test_after_a_slip_no_part_passes_on_its_neighbours_frame(frames, reasons):
    belt = Belt(hardware=True, deadline_ms=1000)
    parts = belt.feed(1, 2, 3, 4)
    for sequence, at_ms in enumerate(frames):
        belt.frame(sequence, at_ms)
    belt.wait(1000)
    assert [part.reason for part in parts] == reasons


def test_a_frame_between_two_close_parts_passes_neither():
    belt = Belt(hardware=True, window_ms=100)
    belt.feed(1, 2)
    belt.frame(0, 90)
    assert belt.verdicts == [(1, MISMATCH), (2, MISMATCH)]


_STEPS = st.one_of(
    st.tuples(st.just("trigger"), st.sampled_from([1, 2, 3, 17, 18, 65535])),
    st.tuples(st.just("wait"), st.sampled_from([1, 180, 499, 2500])),
    st.tuples(st.sampled_from([PASS, FAIL]), st.integers(1, 4)),
)


@given(st.lists(_STEPS, min_size=20, max_size=80))
def test_in_any_history_a_part_passes_only_on_its_own_timely_result(steps):
    belt, parts, earned = Belt(), [], set()
    registers = Registers(belt.gate, Pulse())
    for step, value in steps:
        if step == "trigger":
            parts.append(belt.trigger(value))
        elif step == "wait":
            belt.wait(value)
        elif value <= len(parts):
            if step is PASS and belt.now_s < parts[-value].triggered_s + 0.5:
                earned.add(parts[-value])
            belt.judge(parts[-value], step)
        slots = registers.read()[16:]
        for number, part in {part.number: part for part in parts}.items():
            assert part in earned or slots[number % 16] != (number & 0xFFF0) + PASS
    belt.wait(501)
    assert Counter(number for number, _ in belt.verdicts) == Counter(p.number for p in parts)
    assert {part for part in parts if part.reason is PASS} <= earned


def test_a_verdict_leaves_the_registers_before_a_plc_can_restart():
    belt = Belt()
    registers = Registers(belt.gate, Pulse())
    belt.judge(belt.trigger(1))
    assert registers.read()[7:9] == [1, PASS]
    belt.now_s += 2
    assert not any(registers.read()[7:])
