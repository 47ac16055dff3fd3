import json
import re

import numpy as np
import pytest

from linewatch.errors import LinewatchError
from linewatch.measure import judge
from linewatch.out_folder import claim
from linewatch.pixels import jpeg
from linewatch.records import Frame, Objects
from linewatch.report import run_folder
from linewatch.report.page import ALARMS_SHOWN
from linewatch.station import load_station

HULLS = load_station("hulls")
IMAGE = np.full((96, 128), 90, np.uint8)


def run(folder, frames, station=HULLS):
    """Each frame has so many objects of a class."""
    names = station.settings.detect.classes
    with run_folder.RunFolder(folder) as out:
        for number, (count, label) in enumerate(frames):
            boxes, ones = np.tile([60.0, 40, 28, 8, 0.5], (count, 1)), np.ones(count, int)
            objects = Objects(names, boxes, ones * names.index(label), ones * 0.9, ones < 0)
            inspection = judge(Frame(f"a\r\n{number}.jpg", sequence=number), objects, station)
            out.add(out.prepare(station, inspection, IMAGE))


def test_a_long_run_has_pages_with_each_frame_once_and_failed_ones_first(tmp_path, monkeypatch):
    monkeypatch.setattr(run_folder, "FRAMES_A_PAGE", 2)
    run(tmp_path, [(1, "waste" if number % 2 else "normal") for number in range(5)])
    first = (tmp_path / "report.html").read_text()
    others = list(dict.fromkeys(re.findall(r'href="([^"]*\.html)"', first)))
    pages = [first, *((tmp_path / name).read_text() for name in others)]
    assert ["".join(re.findall(r"\n(\d)\.jpg", page)) for page in pages] == ["13", "02", "4"]
    assert ['<base href="../">' in page for page in pages] == [False, True, True]


def test_a_crowd_of_alarms_is_cut_short_on_the_page_only(tmp_path):
    run(tmp_path, [(ALARMS_SHOWN + 7, "waste")])
    page = (tmp_path / "report.html").read_text()
    assert (page.count("Close-up"), "7 more" in page) == (ALARMS_SHOWN, True)
    alarms = map(json.loads, (tmp_path / "alarms.jsonl").read_text().splitlines())
    keys = {alarm["data"]["evidence"] for alarm in alarms}
    assert sum((tmp_path / key).is_file() for key in keys) == ALARMS_SHOWN + 7


def test_a_result_keeps_the_box_when_its_length_is_a_diagonal(tmp_path, hulls_with):
    run(tmp_path, [(1, "normal")], load_station(hulls_with(measure={"length": "diagonal"})))
    (found,) = json.loads((tmp_path / "results.jsonl").read_text())["objects"]
    assert found["length_px"] > found["box_length_px"] == 28


def test_overwriting_removes_a_link_and_not_what_it_points_to(tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/photo").touch()
    (tmp_path / "images").symlink_to("kept")
    claim(tmp_path, ("images",), overwrite=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["kept", "photo"]


def test_a_picture_too_wide_for_jpeg_is_an_error_and_not_an_empty_file():
    with pytest.raises(LinewatchError, match="70000 x 16"):
        jpeg(np.zeros((16, 70_000), np.uint8), 80)
