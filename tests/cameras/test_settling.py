import numpy as np
import pytest

from linewatch.capture.camera_file import Trigger
from linewatch.capture.settling import Settling
from linewatch_lab.books.conveyor import conveyor
from tests.cameras.fakes import camera, running

SCALE = 1 / 8


def chosen(frames, start=0, **keys):
    settling = Settling(Trigger(kind="settle", **keys))
    steps = (settling.step(frame, n) for n, frame in enumerate(frames) if n >= start)
    return [number for step in steps for number in step] + settling.finish()


def test_each_of_200_books_in_a_video_is_taken_once_and_in_full_view(tmp_path):
    line = conveyor(200, seed=100)
    line.write(tmp_path / "line.mp4", SCALE)
    with running(camera(tmp_path / "line.mp4", trigger="settle")) as (rig, seen):
        assert rig.feeds["cam"].ended.wait(600)
    assert [line.in_full_view(each.frame.video_frame) for each in seen.taken] == [
        [book] for book in range(200)
    ]


@pytest.fixture(scope="module")
def short():
    line = conveyor(5, seed=101)
    return line, list(line.frames(SCALE))


@pytest.mark.parametrize(
    "altered",
    [
        lambda frame, _: 255 - frame,
        lambda frame, _: frame.T[::-1],
        lambda frame, _: frame // 4,
        lambda frame, number: (frame * (1 if number % 30 < 15 else 0.6)).astype(np.uint8),
    ],
    ids=["dark books", "upwards", "dim", "a lamp flickers"],
)
def test_neither_shade_nor_direction_nor_light_matters(short, altered):
    line, frames = short
    numbers = chosen(altered(frame, number) for number, frame in enumerate(frames))
    assert [line.in_full_view(number) for number in numbers] == [[0], [1], [2], [3], [4]]


def test_a_book_that_lies_there_from_the_start_is_not_taken_for_the_belt(short):
    line, frames = short
    numbers = chosen(frames, start=chosen(frames)[1])
    assert [line.in_full_view(number) for number in numbers] == [[1], [2], [3], [4]]


def test_a_book_that_rests_for_long_is_taken_once_and_at_once(short):
    _, frames = short
    empty, book = frames[0], frames[chosen(frames)[0]]
    assert chosen([empty] * 3 + [book] * 300 + [empty] * 3 + [book] * 3) == [5, 308]


def test_only_the_region_counts(short):
    _, frames = short
    region = {"x_px": 0, "y_px": 0, "width_px": 160, "height_px": 128}
    two_lanes = [np.vstack([frames[0], frame]) for frame in frames]
    assert chosen(two_lanes, region=region) == []
    assert chosen(two_lanes, region=region | {"y_px": 128}) == chosen(frames)


@pytest.mark.parametrize(("seed", "wear"), [(401, 2), (411, 2), (503, 7)])
def test_no_stain_or_seam_hides_a_book(seed, wear):
    line = conveyor(10, seed, wear)
    seen = {book for number in chosen(line.frames(SCALE)) for book in line.in_full_view(number)}
    assert seen == set(range(10))


def test_a_blotchy_belt_gives_no_extra_frames():
    line = conveyor(10, seed=311)
    numbers = chosen(line.frames(SCALE))
    assert [line.in_full_view(number) for number in numbers] == [[book] for book in range(10)]
