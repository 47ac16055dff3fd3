import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from linewatch import LinewatchError
from linewatch.calibrating.board import SQUARE_MM, write_board
from linewatch.calibrating.corners import find_board
from linewatch.calibrating.from_board import from_board
from linewatch.station.settings import Region
from tests.calibrating.camera import Camera

NEAR = Camera()
FAR = replace(NEAR, distance_mm=600)


def calibrated(camera, flat, held=(), square_mm=SQUARE_MM, region=None):
    flat, held = ([find_board(f"{n}.png", p) for n, p in enumerate(each)] for each in (flat, held))
    return from_board(flat, held, camera.size, square_mm, region)[0]


@pytest.mark.parametrize(
    "camera",
    [
        NEAR,
        replace(NEAR, distance_mm=150, distortion=(0.12, 0, 0, 0, 0), tilt_degrees=(-8, 30, 100)),
        replace(NEAR, focal_px=850, distance_mm=150, distortion=(-0.33, 0.13, 0, 0, -0.02)),
        replace(NEAR, size=(640, 480), focal_px=700, distance_mm=260),
    ],
    ids=["whole board", "part of it", "wide lens", "small frame"],
)
def test_one_photo_gives_every_length_within_half_a_percent(camera):
    assert camera.errors(calibrated(camera, [camera.photo()])).max() < 0.005


def test_a_small_board_is_refused_until_it_has_been_in_each_corner():
    poses = [(0, 0, 0), (-170, -150, 0.3), (170, -130, -1.4), (190, 170, 3), (-190, 170, 0)]
    photos = [FAR.photo(pose=pose) for pose in poses]
    with pytest.raises(LinewatchError, match="covers too little"):
        calibrated(FAR, photos[:1])
    assert calibrated(
        FAR, photos[:1], region=Region(x_px=400, y_px=330, width_px=500, height_px=300)
    )
    assert FAR.errors(calibrated(FAR, photos)).max() < 0.005


def test_a_board_that_leaves_the_frames_corners_in_doubt_is_refused():
    camera = replace(NEAR, distance_mm=380)  # the board spans two thirds of the frame's width
    with pytest.raises(LinewatchError, match="covers too little"):
        calibrated(camera, [camera.photo()])


@pytest.mark.parametrize("change", [{"distance_mm": 325}, {"tilt_degrees": (-10, 15, 30)}])
def test_a_board_off_the_plane_may_show_only_the_lens(change):
    flat, held = NEAR.photo(), replace(NEAR, **change).photo(pose=(20, 10, 0))
    with pytest.raises(LinewatchError, match="do not lie in one plane"):
        calibrated(NEAR, [flat, held])
    assert NEAR.errors(calibrated(NEAR, [flat], [held])).max() < 0.005


def chessboard():
    squares = np.pad(np.indices((8, 11)).sum(axis=0) % 2, 1, constant_values=1)
    return np.kron(squares * 200 + 25, np.ones((100, 100))).astype(np.uint8)


def test_every_second_corner_is_not_taken_for_a_board(monkeypatch):
    corners = np.mgrid[200:1100:200, 200:900:200].T.astype(np.float32)
    answer = True, corners.reshape(-1, 1, 2), np.zeros(corners.shape[:2])
    monkeypatch.setattr("cv2.findChessboardCornersSBWithMeta", lambda *_: answer)
    with pytest.raises(LinewatchError, match="No board"):
        find_board("a", chessboard())


def test_a_plain_chessboard_serves_too():
    photos = [NEAR.photo(chessboard(), 4, pose) for pose in [(0, 0, 0), (8, 12, 3.1)]]
    assert NEAR.errors(calibrated(NEAR, photos, square_mm=25)).max() < 0.005


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"ripple_mm": 0.25}, r"0\.png .* Is it bent"), ({"pose": (900, 0, 0)}, "No board is found")],
)
def test_a_poor_photo_is_refused_with_the_reason(fault, message):
    with pytest.raises(LinewatchError, match=message):
        calibrated(NEAR, [NEAR.photo(**fault)])


def test_the_board_prints_at_true_size(tmp_path):
    write_board(tmp_path / "a.PNG", 20, overwrite=False)
    with Image.open(tmp_path / "a.PNG") as sheet:
        view = find_board("a", np.array(sheet.convert("L").reduce(4)))
        mm = np.ptp(view.corners_px, axis=0) * 4 / sheet.info["dpi"] * 25.4
    assert mm == pytest.approx(np.ptp(view.places, axis=0) * 20, rel=2e-4)
    write_board(tmp_path / "a.pdf", SQUARE_MM, overwrite=False)
    page = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "a.pdf").read_bytes())
    assert [float(side) / 72 * 25.4 for side in page.groups()] == pytest.approx([297, 210])
    with pytest.raises(LinewatchError, match="--overwrite"):
        write_board(tmp_path / "a.pdf", SQUARE_MM, overwrite=False)
