"""A calibration in a station file, and the millimetres that come of it."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest

from linewatch import Inspector, LinewatchError, stations
from linewatch.calibrating import by_board, by_length
from linewatch.calibrating.target import Target
from linewatch.measure import judge
from linewatch.published import result_json
from linewatch.records import Frame, Objects
from linewatch.station import load_station
from linewatch.station.settings import Settings
from tests.calibrating.camera import Camera
from tests.drawing import draw, hulls

CAMERA = Camera()
HULLS = load_station("hulls")


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "board.jpg"
    cv2.imwrite(str(path), CAMERA.photo())
    return path


@pytest.fixture(scope="module")
def calibration(photo):
    return by_board(HULLS, [photo], [], 14)[0]


def comments(text):
    return re.findall("#.*", text)


def test_the_command_copies_a_shipped_station(cli, photo, tmp_path):
    arguments = "calibrate", photo, "--station", "hulls", "--square-mm", 14
    assert "Add --out" in cli(*arguments).stderr
    assert cli(*arguments, "--out", tmp_path).returncode == 0
    original = (stations.FOLDER / "hulls" / "station.yaml").read_text()
    assert comments((tmp_path / "station.yaml").read_text()) == comments(original)
    inspector = Inspector(tmp_path)
    assert inspector.station.model == HULLS.model

    result = json.loads(result_json(inspector.inspect(draw(hulls((960, 1280), 110), (960, 1280)))))
    assert len(result["objects"]) > 80
    for found in result["objects"]:
        half = np.array([np.cos(found["angle"]), np.sin(found["angle"])]) * found["length_px"] / 2
        ends = CAMERA.plane_mm(np.array([half, -half]) + np.array([found["cx"], found["cy"]]))
        assert found["length_mm"] == pytest.approx(np.linalg.norm(ends[0] - ends[1]), rel=0.005)

    (alarm,) = inspector.inspect(draw(hulls())).alarms
    assert (alarm.kind, alarm.cause) == ("unreadable", "wrong size")
    assert Inspector(tmp_path, mm_per_px=2).inspect(draw(hulls())).mm_per_px == 2


def test_a_limit_in_mm_follows_the_perspective(hulls_with, calibration):
    region = {"x_px": 100, "y_px": 50, "width_px": 1000, "height_px": 900}
    oversize = {"classes": ["normal"], "max_length_mm": 26}
    file = hulls_with(preprocess={"region": region}, measure={"oversize": oversize})
    station = load_station(Target(str(file), None).write(calibration, overwrite=False))
    boxes = np.array([[540, 30, 100, 8, 0], [540, 850, 100, 8, 0]], float)
    objects = Objects(
        HULLS.settings.detect.classes, boxes, np.zeros(2, int), np.ones(2), np.zeros(2, bool)
    )
    (alarm,) = judge(Frame("a"), objects, station).alarms
    true_mm = np.linalg.norm(np.diff(CAMERA.plane_mm([[590, 900], [690, 900]]), axis=0))
    assert (alarm.object, alarm.limit, alarm.unit) == (1, 26, "mm")
    assert alarm.value == pytest.approx(true_mm, rel=0.005)
    # The services get a station as JSON.
    assert Settings.model_validate_json(station.settings.model_dump_json()) == station.settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_keeps_its_comments_through_one_calibration_after_another(
    tmp_path, photo, calibration, encoding
):
    file = shutil.copytree(stations.FOLDER / "rods", tmp_path / "línea") / "station.yaml"
    text = file.read_text().split("measure:")[0]
    text += "measure:  # für Linie 2\n  mm_per_px: 3  # a guess\n  # the end\n"
    file.write_text(text, encoding, newline="\r\n")
    plain = by_length(HULLS, [photo], 100, np.array([[10, 10], [310, 410]]))[0]
    assert plain.central_mm_per_px == pytest.approx(0.2)
    for each in plain, calibration, plain:
        Target(str(file), None).write(each, overwrite=False)
        assert load_station(file).settings.measure.calibration == each
        assert comments(file.read_text("utf-8-sig")) == comments(text)
    assert file.read_bytes().count(b"\r\n") == file.read_bytes().count(b"\n")


def test_a_part_of_known_length_is_found_by_the_station(tmp_path):
    cv2.imwrite(str(tmp_path / "gauge.png"), draw([[320, 240, 400, 8, 0.3]]))
    found = by_length(load_station("rods"), [tmp_path / "gauge.png"], 100, None)[0]
    assert found.central_mm_per_px == pytest.approx(0.25, rel=0.005)


@pytest.mark.parametrize(
    ("ends", "message"),
    [([[0, 0], [40, 0]], "too short"), ([[0, 0], [0, 961]], "lie in the photo")],
)
def test_a_poor_known_length_is_refused(photo, ends, message):
    with pytest.raises(LinewatchError, match=message):
        by_length(HULLS, [photo], 100, np.array(ends))


def test_photos_of_two_sizes_are_refused(photo):
    with pytest.raises(LinewatchError, match="1224 x 1024, and the first photo 1280 x 960"):
        by_board(HULLS, [photo], stations.demo_frames("hulls")[:1], 14)
