import json
import re
from pathlib import Path

import pytest

from linewatch.capture.camera_file import CameraFile, load_cameras
from linewatch.errors import LinewatchError

HEAD = "cameras:\n  - name: a\n    station: hulls\n    "


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("source: rtsp://u:hunter2@cam/\n    triger: signal", "Did you mean 'trigger'?"),
        ("source: rtsp://u:hunter2@cam/\n    source: rtsp://u:hunter2@b/", "repeats a key"),
        ("source: 'rtsp://u:hunter2@cam/", "not valid YAML"),
        ("source: rtsp://u:hunter2/x@cam/", "%2F"),
        ("source: http://cam/?password=a@hunter2", "%40"),
        ("source: rtsp://u:hunter2", "HOST:PORT"),
        ("source: rtps://u:hunter2@cam/", "a URL starts with"),
        ("source: u:hunter2@cam/live", "a URL starts with"),
        ("source: rtsp://cam/\n    password_env: P", "needs a user"),
        ("source: usb:0\n    trigger: hardware", "needs a GenICam camera"),
        ("source: usb:0\n    trigger: {kind: signal, fps: 2}", "takes no fps"),
        ("source: watch:in\n    trigger: settle", "takes no trigger"),
        ("source: usb:0\n  - {name: a, station: rods, source: 'usb:1'}", "2 cameras are named 'a'"),
        ("source: usb:0\nformat_version: 2", "format_version"),
    ],
)
def test_a_fault_is_named_without_the_password(tmp_path, text, words):
    (tmp_path / "cameras.yaml").write_text(HEAD + text)
    with pytest.raises(LinewatchError, match=re.escape(words)) as caught:
        load_cameras(tmp_path / "cameras.yaml")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_are_relative_to_the_file_however_it_was_saved(tmp_path, encoding):
    text = HEAD + "source: watch:é\n    tags: {line: 2}\n"
    (tmp_path / "cameras.yaml").write_text(text, encoding, newline="\r\n")
    (camera,) = load_cameras(tmp_path / "cameras.yaml")
    assert (camera.device, camera.tags) == (str(tmp_path / "é"), {"line": "2"})


def test_the_manuals_example_is_valid(tmp_path):
    manual = Path("docs/cameras.md").read_text()
    (tmp_path / "cameras.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", manual)[1])
    assert len(load_cameras(tmp_path / "cameras.yaml")) > 1
    published = json.loads(Path("docs/schemas/cameras.json").read_text())
    assert published["$defs"] == CameraFile.model_json_schema()["$defs"], "Run `make schemas`."
