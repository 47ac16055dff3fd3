"""The shipped sorting line, from pixels to verdict."""

import pytest

from linewatch import Inspector, demo_frames
from linewatch_lab.render import workpieces
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.workpieces import Piece


@pytest.fixture(scope="module")
def inspector():
    return Inspector("workpieces")


def test_the_demo_frames_get_the_verdicts_that_their_names_say(inspector):
    inspections = [inspector.inspect(path) for path in demo_frames("workpieces")]
    assert [(i.objects.labels, [a.cause or a.kind for a in i.alarms]) for i in inspections] == [
        (["drilled"], []),
        (["slotted"], []),
        (["cracked"], ["forbidden"]),
        (["drilled"], ["cut"]),
        ([], ["count"]),
    ]


@pytest.mark.parametrize("shown_px", [30, 70, 100, 130, 160])
def test_a_good_part_that_is_entering_or_leaving_does_not_pass(inspector, shown_px):
    for x_px, y_px in (shown_px - 84, 180), (564 - shown_px, 180), (240, shown_px - 84):
        frame = workpieces.render(Chance(shown_px), [Piece(workpieces.DRILLED, x_px, y_px)])
        assert inspector.inspect(frame.image).verdict == "fail"
