import itertools

import cv2
import numpy as np
import pytest

from linewatch import demo_frames
from linewatch.capture.camera_file import Camera
from linewatch.capture.faults import Faults
from linewatch.capture.grab import Grab, holding
from linewatch.capture.sight import Sight
from linewatch.capture.state import State
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.table import table
from tests.cameras.fakes import camera, exposures, scene

SIZE = 640, 480
SHARP = scene(SIZE)
SOFT = cv2.GaussianBlur(SHARP, (0, 0), 4)


class Eye:
    """Shows a camera two pictures a second, on a clock of our own."""

    def __init__(self, state=None):
        self.story, self._clock = [], itertools.count(0, 0.5)
        faults = Faults("cam", state or State(None), self._tell)
        self._sight = Sight(Camera(**camera("usb:0")), faults)

    def _tell(self, cause, _text, _onset, ended):
        self.story.append(f"{'-' if ended else '+'}{cause}")

    def see(self, pictures, *, inspected=True, key_every=1):
        for number, picture in enumerate(pictures):
            grab = Grab(holding(picture), 0, predicted=bool(number % key_every))
            self._sight.look(grab, next(self._clock), inspected=inspected)
        return self.story


def cover(level, clock=False):
    y, x = np.mgrid[-1 : 1 : SIZE[1] * 1j, -1 : 1 : SIZE[0] * 1j]
    shade = (level * (1 - 0.2 * (x * x + y * y))).astype(np.uint8)
    return cv2.putText(shade, "12:00", (10, 30), 0, 0.6, 255) if clock else shade


@pytest.mark.parametrize(
    ("cause", "pictures"),
    [
        ("covered", [np.zeros_like(SHARP)] * 9),
        ("covered", [np.full_like(SHARP, 255)] * 9),
        ("covered", exposures(cover(20), 9, noise=6)),
        ("covered", exposures(cover(130, clock=True), 9)),
        ("defocused", exposures(SOFT, 9)),
        ("frozen", [SHARP] * 9),
    ],
    ids=["black", "white", "cloth", "paper", "defocused", "frozen"],
)
def test_a_fault_alarms_once_and_recovers_but_a_moment_of_it_does_not(cause, pictures):
    eye, well = Eye(), exposures(SHARP, 16)
    assert eye.see([*well[:4], *pictures[:3], *well[4:8]]) == []
    assert eye.see(pictures) == [f"+{cause}"]
    assert eye.see(well[8:]) == [f"+{cause}", f"-{cause}"]


def test_an_empty_table_and_an_unlit_book_are_not_covered():
    tables = [table(Chance(seed), SIZE[::-1], 0.4, wear=0) * 200 for seed in range(6)]
    books = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)[::2, ::2] for file in demo_frames("books")]
    for view in (*tables, *books):
        assert "+covered" not in Eye().see(exposures(view, 7), inspected=False)


def test_what_rushes_past_between_triggers_is_not_defocus():
    moving = [picture[:, 30 * n :][:, :400] for n, picture in enumerate(exposures(SOFT, 9))]
    assert Eye().see(moving, inspected=False) == []
    assert Eye().see(moving, inspected=True) == ["+defocused"]


def test_an_encoder_that_sends_no_change_between_key_frames_is_not_frozen():
    repeated = [picture for picture in exposures(SHARP, 3) for _ in range(12)]
    assert Eye().see(repeated, key_every=12) == []


def test_an_alarm_from_before_a_restart_is_not_repeated_and_gets_its_recovery():
    state = State(None)
    assert Eye(state).see(exposures(SOFT, 9)) == ["+defocused"]
    assert Eye(state).see(exposures(SOFT, 9) + exposures(SHARP, 9)) == ["-defocused"]


def coded(picture, *qualities):
    """A stream with a key frame of each quality, and one predicted frame after each."""
    files = [cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, q])[1] for q in qualities]
    return [cv2.imdecode(file, cv2.IMREAD_GRAYSCALE) for file in files for _ in range(2)]


def test_a_frozen_picture_that_is_coded_at_changing_quality_alarms_soon_and_only_once():
    eye, stuck = Eye(), exposures(SHARP, 1)[0]
    assert eye.see(coded(stuck, 80, 85, 90, 85), key_every=2) == ["+frozen"]
    assert eye.see(coded(stuck, 91, 90, 92, 93, 90), key_every=2) == ["+frozen"]
    assert eye.see(exposures(SHARP, 8)[2:], key_every=2) == ["+frozen", "-frozen"]
