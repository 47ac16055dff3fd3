import json
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml

from linewatch import Inspector, LinewatchError
from linewatch.boxes import corners
from linewatch.console.false_alarms import zipped
from linewatch.published import result_json
from linewatch.station.settings import Capture
from linewatch_lab.dataset import read_dataset
from linewatch_lab.relabelling.exporting import Wanted, export_into
from tests.drawing import draw, encoded, with_long_one
from tests.lab.sets import write


@pytest.fixture(scope="module")
def template(hulls_inspector):
    return json.loads(result_json(hulls_inspector.inspect(draw(with_long_one()))))


@pytest.fixture
def frame(tmp_path, template):
    """Writes a picture whose brightness is its number, and returns a result for it."""

    def make(number, verdict="fail", confidence=0.99, **changes):
        picture = encoded(np.full((480, 640), number, np.uint8))
        write(tmp_path, {f"frames/{number}.png": picture})
        objects = [template["objects"][0] | {"confidence": confidence}]
        when = f"2030-01-01T00:00:{number:02}.000+00:00"
        own = {"id": f"{number:032}", "source": f"frames/{number}.png", "captured_at": when}
        return template | own | {"verdict": verdict, "objects": objects} | changes

    return make


def exported(folder, results, *others, station=None, limit=200):
    write(folder, {"run/results.jsonl": "".join(json.dumps(r) + "\n" for r in results) + '{"id'})
    wanted = Wanted([str(folder / "run"), *others], None, station, 0.8, limit)
    summary = export_into(folder / "out", wanted, overwrite=True)[1]
    frames = json.loads((folder / "out/model-labelled.json").read_text())["frames"]
    return {int(each["id"]): each["reason"] for each in frames}, summary


def test_a_run_comes_back_as_the_same_boxes_in_every_form(cli, tmp_path):
    deep = draw(with_long_one()).astype(np.uint16) * 16
    write(tmp_path, {"frames/a b.tiff": encoded(deep, ".tiff")})
    cli("inspect", "frames", "--station", "hulls", "--out", "runs/1", cwd=tmp_path)
    assert cli("export", tmp_path / "runs/1", "--out", tmp_path / "out").returncode == 0
    objects = json.loads((tmp_path / "runs/1/results.jsonl").read_text())["objects"]
    keys = ("cx", "cy", "length_px", "width_px", "angle")
    boxes = np.array([[found[key] for key in keys] for found in objects])

    zipfile.ZipFile(tmp_path / "out/cvat.zip").extractall(tmp_path / "cvat")
    for folder in ("out", "cvat"):
        dataset = read_dataset(tmp_path / folder)
        sample = dataset.load(dataset.splits["train"][0], Capture())
        assert dataset.model_labelled == (folder == "out")
        assert sample.boxes[:, :4] == pytest.approx(boxes[:, :4], abs=0.01)
        assert [dataset.classes[c] for c in sample.classes] == [o["label"] for o in objects]
        assert np.abs(sample.image - deep / 16).max() <= 1

    (task,) = json.loads((tmp_path / "out/label-studio.json").read_text())
    assert (tmp_path / "out" / task["data"]["image"].partition("?d=")[2]).suffix == ".png"
    for region, points in zip(task["predictions"][0]["result"], corners(boxes), strict=True):
        value = region["value"]
        first, sides = (
            complex(value[x] * 6.4, value[y] * 4.8) for x, y in ("xy", ("width", "height"))
        )
        opposite = first + sides * np.exp(1j * np.radians(value["rotation"]))
        assert [opposite, first] == pytest.approx(points[::2] @ (1, 1j), abs=0.01)


def test_a_station_that_measures_diagonals_exports_its_boxes(tmp_path, hulls_with):
    write(tmp_path, {"a.png": encoded(draw(with_long_one()))})
    inspection = Inspector(hulls_with(measure={"length": "diagonal"})).inspect(tmp_path / "a.png")
    exported(tmp_path, [json.loads(result_json(inspection)) | {"id": "1"}])
    dataset = read_dataset(tmp_path / "out")
    lengths_px = dataset.load(dataset.splits["train"][0], Capture()).boxes[:, 2]
    assert lengths_px == pytest.approx(inspection.objects.length_px, abs=0.02)
    assert (inspection.lengths_px - lengths_px).max() > 3


def test_what_is_chosen_and_what_is_left_out(tmp_path, frame):
    results = [frame(1), frame(2), frame(3, "pass"), frame(4, "pass", 0.5), frame(5, "pass", 0.7)]
    results += [frame(6, "unreadable"), frame(7, source="rtsp://camera"), frame(2)]
    chosen, summary = exported(tmp_path, results)
    assert chosen == {1: "failed", 2: "failed", 4: "doubtful", 5: "doubtful"}
    assert all(f"1 {why}" in summary for why in ("unreadable", "whose picture is gone", "that are"))
    assert exported(tmp_path, results, limit=2)[0] == {2: "failed", 4: "doubtful"}


def test_frames_marked_false_come_first(tmp_path, frame):
    results = [frame(1), frame(2), frame(3)]
    keys = {"format_version": 1, "incident": "1", "marked_at": "", "marked_by": ""}
    notes = [keys | {"result": r, "false_alarms": [r["alarms"][0]["id"]]} for r in results[:2]]
    pictures = [(tmp_path / "frames/1.png").read_bytes(), None]
    write(tmp_path, {"false.zip": b"".join(zipped(zip(notes, pictures, strict=True)))})
    chosen, summary = exported(tmp_path, results, str(tmp_path / "false.zip"), limit=2)
    assert chosen == {1: "marked false", 3: "failed"}
    assert "1 whose picture is gone" in summary


def test_a_frame_of_a_video_is_the_one_that_was_judged(tmp_path, frame):
    video = cv2.VideoWriter(tmp_path / "v.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for level in range(0, 200, 20):
        video.write(np.full((480, 640, 3), level, np.uint8))
    video.release()
    exported(tmp_path, [frame(n, source="v.avi", video_frame=n) for n in (7, 2, 3, 30)])
    levels = [round(cv2.imread(p).mean() / 20) for p in (tmp_path / "out/images/train").iterdir()]
    assert sorted(levels) == [2, 3, 7]


def test_upright_boxes_stay_upright_and_names_stay_text(tmp_path, frame, template):
    box = {
        "label": '<a & "b">',
        "cx": 99,
        "cy": 80,
        "length_px": 60,
        "width_px": 20,
        "angle": 1.5707,
    }
    exported(tmp_path, [frame(1, objects=[template["objects"][0] | box], counts={"no": 0})])
    (line,) = (tmp_path / "out/labels/train").iterdir()
    assert np.loadtxt(line) * (1, 640, 480, 640, 480) == pytest.approx(
        [1, 99, 80, 20, 60], abs=0.01
    )
    labels = ElementTree.parse(tmp_path / "out/label-studio.xml").iterfind(".//Label")
    names = yaml.safe_load((tmp_path / "out/data.yaml").read_text())["names"]
    assert [label.get("value") for label in labels] == [*names.values()] == ["no", box["label"]]


def test_stations_are_not_mixed(tmp_path, frame):
    results = [frame(1), frame(2, station="rods")]
    with pytest.raises(LinewatchError, match="hulls, rods. Choose one"):  # noqa: RUF043
        exported(tmp_path, results)
    assert exported(tmp_path, results, station="rods")[0] == {2: "failed"}


@pytest.mark.parametrize("work", ["a corrected label", "the mark deleted"])
def test_peoples_work_is_never_replaced(tmp_path, frame, work):
    exported(tmp_path, [frame(1)])
    (label,) = (tmp_path / "out/labels/train").iterdir()
    if work == "a corrected label":
        label.write_text("0 0.5 0.5 0.1 0.1\n")
    else:
        (tmp_path / "out/model-labelled.json").unlink()
    with pytest.raises(LinewatchError, match="never replaced"):
        exported(tmp_path, [frame(2)])
    assert label.exists()
