"""An adopted model against ultralytics' `predict` on the same weights."""

import cv2
import numpy as np
import onnx
import pytest
from scipy.optimize import linear_sum_assignment

from linewatch import Inspector, LinewatchError, stations
from linewatch.adopting import adopt
from linewatch.boxes import canonical, turn
from tests.adopting.exports import NAMES, exported, firing, picture

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning"
)
SIZE = (192, 256)


def predicted(yolo, image, *, dynamic=False, **options):
    bgr = np.atleast_3d(image)[..., ::-1].copy()
    (result,) = yolo.predict(bgr, imgsz=SIZE, rect=dynamic, **options | {"max_det": 30_000})
    found = result.boxes or result.obb
    boxes = found.xywhr.numpy() if result.obb else np.pad(found.xywh.numpy(), [(0, 0), (0, 1)])
    return canonical(boxes.astype(float)), found.cls.numpy(), found.conf.numpy()


def assert_same(objects, boxes, classes, confidence):
    assert len(objects) == len(boxes)
    apart = np.abs(objects.boxes[:, None, :4] - boxes[:, :4]).max(axis=2)
    apart += np.abs(objects.confidence[:, None] - confidence) * 100
    ours, theirs = linear_sum_assignment(apart + (objects.classes[:, None] != classes))
    assert apart[ours, theirs].max() < 0.1
    long = boxes[theirs, 2] > boxes[theirs, 3] + 0.1
    assert np.abs(turn(objects.boxes[ours, 4] - boxes[theirs, 4]))[long].max() < 1e-3


CASES = {
    "v8": ("yolov8n", {"slim": True}),
    "v8 with its own NMS": (
        "yolov8n",
        {"nms": True, "iou": 0.5, "conf": 0.3, "max_det": 5, "slim": True},
    ),
    "11 obb, dynamic": ("yolo11n-obb", {"dynamic": True}),
    "v8 obb with agnostic NMS": ("yolov8n-obb", {"nms": True, "agnostic_nms": True, "max_det": 5}),
    "26 NMS-free, dynamic": ("yolo26n", {"nms": False, "dynamic": True, "max_det": 5}),
    "26 obb NMS-free": ("yolo26n-obb", {"nms": False, "max_det": 5, "slim": True}),
}


@pytest.mark.parametrize("case", CASES)
def test_it_finds_what_ultralytics_finds_without_its_cap(tmp_path, case):
    network, options = CASES[case]
    yolo = firing(network)
    file, _ = adopt(exported(yolo, tmp_path, imgsz=SIZE, **options), tmp_path, "s", overwrite=False)
    inspector = Inspector(file)
    options = {key: value for key, value in options.items() if key != "slim"}
    for image in picture(), picture((171, 90)):
        objects = inspector.inspect(image).objects
        assert len(objects) > 20
        assert objects.names == tuple(NAMES.values())
        assert_same(objects, *predicted(yolo, image, **options))


@pytest.fixture(scope="module")
def grey(tmp_path_factory):
    yolo = firing("yolov8n", channels=1)
    return yolo, exported(yolo, tmp_path_factory.mktemp("export"), imgsz=SIZE)


def test_the_commands_on_a_grey_model(cli, grey, tmp_path):
    yolo, export = grey
    image = picture()[..., 0].copy()
    cv2.imwrite(str(tmp_path / "a.png"), image)
    assert "upright boxes of 3 classes" in cli("adopt", export, "--out", tmp_path / "s").stdout
    assert_same(
        Inspector(tmp_path / "s").inspect(tmp_path / "a.png").objects, *predicted(yolo, image)
    )
    with pytest.raises(LinewatchError, match="--overwrite"):
        adopt(export, tmp_path / "s", None, overwrite=False)
    file = tmp_path / "s" / "station.yaml"
    file.write_text(file.read_text().replace("[256, 192]", "[320, 320]"))
    with pytest.raises(LinewatchError, match="takes pictures of shape"):
        Inspector(file).inspect(image)


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ({"task": "segment"}, "is a 'segment' model"),
        ({"head": "RTDETRDecoder"}, "RT-DETR"),
        ({"names": "print(1)"}, "lacks the task, names"),
        ({"names": "{0: 'a'}"}, "names 1 class"),
        ({"names": "{0: 'a', 1: 'a', 2: 'b'}"}, "named twice"),
    ],
)
def test_another_kind_of_export_is_refused(grey, tmp_path, notes, message):
    model = onnx.load(grey[1])
    own = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, own | notes)
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(LinewatchError, match=message):
        adopt(tmp_path / "m.onnx", tmp_path / "s", None, overwrite=False)
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize("name", ["detector.pt", "detector.onnx", "station.yaml"])
def test_a_file_that_is_no_export_gets_the_command_that_makes_one(tmp_path, name):
    with pytest.raises(LinewatchError, match="yolo export"):
        adopt(stations.FOLDER / "rods" / name, tmp_path, None, overwrite=False)
