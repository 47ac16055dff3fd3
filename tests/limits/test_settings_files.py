"""Station, cameras and bridge files, spoiled in every key. Addresses are parsed, never dialled."""

import functools
import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linewatch import stations
from linewatch.bounded import MAX_SECRET_BYTES, read_secret
from linewatch.bridge.bridge_file import MAX_GATES, BridgeFile, load_bridge
from linewatch.capture.addresses import with_password
from linewatch.capture.camera_file import MAX_CAMERA_TAGS, MAX_CAMERAS, cameras_of, load_cameras
from linewatch.capture.decoding import pixels_of
from linewatch.detect.finders import finder_for
from linewatch.detect.in_process import OpenVino
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.judges import judge_for
from linewatch.pixels import resized
from linewatch.preprocess import prepare
from linewatch.published import result_json
from linewatch.records import Frame
from linewatch.station import load_station, yaml_file
from linewatch.station.checks import MAX_COUNTS
from linewatch.station.detection import MAX_CLASS_CHARACTERS, MAX_CLASSES
from linewatch.station.editing import read_editable, yaml_text
from linewatch.station.loading import MAX_MODEL_BYTES, settings_of, station_of
from linewatch.station.picture import MAX_STEPS, Capture
from linewatch.station.section import validated
from linewatch.station.settings import MAX_NAME_CHARACTERS
from linewatch.station.title import MAX_SIGNATURES, MIN_SIGNATURES
from linewatch.station.yaml_file import read_mapping
from tests.drawing import draw
from tests.limits.capped import capped, examples
from tests.limits.hostile import ABSENT, ODD, damaged, every_change, no_constant, right_or_refused

HULLS, BOOKS = (stations.FOLDER / name / "station.yaml" for name in ("hulls", "books"))
YAML_WORDS = (
    *("&a ", "*a", "<<: ", "? ", "- ", "[", "{", '"', "'", "|", "\t", "\n", "\n---\n", ": ", "#"),
    *("!!int ", "!!bool ", "!!float ", "!!set ", "!!omap ", "!!binary ", "!!timestamp ", "!x "),
    *('"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', ".nan", "9" * 5000, "0x", "2024-13-45", "\ufeff"),
)
CAMERAS = {
    "cameras": [
        {
            "name": "a",
            "source": "rtsp://admin:hunter2@camera.invalid:554/live",
            "station": "hulls",
            "trigger": {"kind": "rate", "fps": 5},
            "tags": {"line": "2"},
            **dict.fromkeys(("password_env", "password_file", "ca_file", "size_px", "max_idle_s")),
            **dict.fromkeys(("latency_s", "timeout_s", "frozen_after_s", "blind_after_s"), 1),
        },
        {
            "name": "b",
            "source": "genicam:1",
            "station": "rods",
            "trigger": {"kind": "settle", "still_frames": 2, "min_share": 0.1, "region": None},
            "genicam": {"producer": "a.cti", "exposure_us": 1, "gain_db": 1, "features": {"A": 1}},
        },
    ]
}
BRIDGE = {"modbus": {}, "mqtt": {"username": "a"}, "gates": [{"camera": "a"}]}
# What a YAML file can hand on: `read_mapping` refuses the rest.
FROM_YAML = [ABSENT, *(value for value in ODD if value not in (10**400, "a\0b", "\ud800"))]


def whole_hulls():
    steps = [{"step": "clahe"}, {"step": "bilateral"}]
    region = {"x_px": 0, "y_px": 0, "width_px": 96, "height_px": 64}
    keys = read_mapping(HULLS) | {"preprocess": {"steps": steps, "region": region}}
    to_mm = [[1.2, 0, 0], [0, 1.2, 0], [0, 1e-4, 1]]
    calibration = {"frame_px": [96, 64], "distortion": [0.1, 0, 0, 0, 0], "to_mm": to_mm}
    keys["measure"] |= {"calibration": calibration, "doubt": {}, "counts": [{"max": 1}]}
    return settings_of(keys, HULLS).model_dump(mode="json")


@pytest.mark.parametrize("name", ["hulls", "books"])
@capped
def test_a_station_with_any_odd_value_is_refused_or_judges_a_frame(name):
    if name == "hulls":
        file, keys = HULLS, whole_hulls()
        frame = draw([[48, 20, 70, 8, 0.1], [30, 48, 28, 8, 0], [70, 48, 28, 8, 0]], (64, 96))
    else:
        file, keys = BOOKS, load_station("books").settings.model_dump(mode="json")
        frame = resized(pixels_of(stations.demo_frames("books")[0], Capture()), 0.6)
    compiled = functools.cache(OpenVino)

    @functools.cache  # most changes leave the objects as they are, and finding them is slow
    def found(capture, preprocess, detect, models):
        finder = finder_for(detect, *(model and compiled(model) for model in models))
        return finder.find(prepare(pixels_of(frame, capture), preprocess))

    @functools.cache
    def judged(settings):
        station = station_of(settings.model_dump(), file)
        models = station.detector, station.tracer
        objects = found(settings.capture, settings.preprocess, settings.detect, models)
        inspection = judge_for(station)(Frame(""), objects, station)
        return json.loads(result_json(inspection), parse_constant=no_constant)

    assert judged(settings_of(keys, file))["objects"]
    for what, changed in every_change(keys, FROM_YAML):
        if (name == "books") == what.startswith("('quality'"):
            with right_or_refused(what, (LinewatchError, UnreadableError)):
                judged(settings_of(changed, file))
    assert judged.cache_info().currsize > 5


@capped
def test_cameras_with_any_odd_value_are_refused_or_usable_and_no_password_shows():
    for what, changed in every_change(CAMERAS, FROM_YAML):
        try:
            with right_or_refused(what, refusal=()):
                cameras = cameras_of(changed, "cameras.yaml")
                shown = repr([(camera, camera.address) for camera in cameras])
                for camera in cameras:
                    camera.password()
                    assert 1 / (camera.trigger.fps or 1) < 1e9  # a thread can wait so long
        except LinewatchError as error:
            shown = str(error)
        assert "hunter2" not in shown, what


@capped
@examples(100)
@given(st.lists(st.sampled_from([*"@:/?#%[]&= \né", "rtsp://", "cam", "99999", "{password}"])))
def test_any_url_is_refused_or_shown_without_its_password(pieces):
    source = f"rtsp://admin:hunter2{''.join(pieces[:3])}@{''.join(pieces[3:])}"
    keys = {"cameras": [{"name": "a", "station": "hulls", "source": source}]}
    try:
        (camera,) = cameras_of(keys, "cameras.yaml")
        shown = camera.address
        assert "hunter2" in with_password(camera.source, None)
    except LinewatchError as error:
        shown = str(error)
    assert "hunter2" not in shown


@capped
def test_a_bridge_with_any_odd_value_is_refused_or_read():
    keys = BridgeFile.model_validate(BRIDGE).model_dump(mode="json")
    for what, changed in every_change(keys, FROM_YAML):
        with right_or_refused(what):
            assert validated(BridgeFile, changed, "bridge.yaml").gates


@capped
def test_damaged_yaml_is_refused_or_read(tmp_path):
    def station(file):
        settings_of(read_mapping(file), file).model_dump_json()
        yaml_text(read_editable(file))

    texts = BOOKS.read_text(), yaml_text(CAMERAS), yaml_text(BRIDGE)
    for load, text in zip((station, load_cameras, load_bridge), texts, strict=True):
        for spoiled in damaged(text.encode(), 70, YAML_WORDS):
            (tmp_path / "file.yaml").write_bytes(spoiled)
            with right_or_refused(spoiled):
                load(tmp_path / "file.yaml")


@capped
def test_every_tag_and_escape_is_refused_or_read(tmp_path):
    file = tmp_path / "file.yaml"
    for word in (*YAML_WORDS, "%YAML 1.1\n---\n", "%YAML 1.9\n---\n", "!!map ", "!!seq ", "="):
        for form in ("{}", "{}a: 1", "a: {}", "a: {}x", "a: {}[1]", "a: {}[b: 1, b: 2]", "{}: 1"):
            file.write_text(form.format(word))
            with right_or_refused(form.format(word)):
                repr(read_mapping(file)).encode()


def _chain(count, shape):
    return "a0: &a0 {x: 1}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {shape.replace('@', f'*a{n}')}\n" for n in range(count)
    )


@capped
def test_yaml_past_a_limit_is_refused(tmp_path):
    depth, file = yaml_file.MAX_DEPTH - 2, tmp_path / "file.yaml"
    copies = yaml_file.MAX_CHARACTERS // 10_000
    long = f"a: &a {'x' * 10_000}\nb: "
    for text, words in {
        "a: 1 #".ljust(yaml_file.MAX_BYTES): None,
        "a: 1 #".ljust(yaml_file.MAX_BYTES + 1): "limit of 256 KiB",
        f"a: {'[' * depth}1{']' * depth}": None,
        f"a: {'[' * depth}[1]{']' * depth}": "depth",
        long + f"[{'*a, ' * (copies - 2)}]": None,
        long + f"[{'*a, ' * copies}]": "aliases",
        _chain(12, "[@, @, @, @, @, @, @, @, @]"): "aliases",
        _chain(12, "{<<: [@, @, @, @, @, @, @, @]}"): "aliases",
        _chain(30, "[@]"): "aliases",
        "a: &a [*a]": "aliases",
        'a: "\\0"': "line 1: .* NUL",
        'a: 1\nb: "\\ud800"': "line 2: .* half a character",
        f"a: {10**21}": "too large",
    }.items():
        file.write_text(text)
        if words is None:
            assert read_mapping(file)
        else:
            with pytest.raises(LinewatchError, match=words):
                read_mapping(file)


def test_a_name_that_looks_like_a_number_or_a_day_stays_as_typed(tmp_path):
    text = 'cameras: [{name: 007, source: "usb:0", station: "\\ud83d\\ude00", timeout_s: 010,'
    (tmp_path / "a.yaml").write_text(text + " tags: {day: 2030-01-31}}]")
    (camera,) = load_cameras(tmp_path / "a.yaml")
    found = camera.name, camera.station, camera.timeout_s, camera.tags
    assert found == ("007", "😀", 10, {"day": "2030-01-31"})


@pytest.mark.parametrize("text", ["pä ss", "pä ss\n", "\ufeffpä ss\r\n  \r\n", "\npä ss\n"])
def test_a_password_is_the_same_however_its_file_was_saved(tmp_path, text):
    (tmp_path / "secret").write_bytes(text.encode())
    assert read_secret(tmp_path / "secret") == "pä ss"


def _station(**sections):
    keys = {"name": "a", "detect": {"model": "a.onnx", "classes": ["a"]}}
    return settings_of(keys | sections, HULLS)


def _title(count):
    keys = read_mapping(BOOKS) | {"quality": {"title": {"signatures": count, "step": 0.005}}}
    return settings_of(keys, BOOKS)


def _cameras(count, **keys):
    cameras = [{"name": n, "source": "usb:0", "station": "a"} | keys for n in range(count)]
    return cameras_of({"cameras": cameras}, "cameras.yaml")


def _bridge(**keys):
    return validated(BridgeFile, {"mqtt": {}, "gates": [{"camera": "a"}]} | keys, "bridge.yaml")


COUNTED = {
    "name": (MAX_NAME_CHARACTERS, lambda n: _station(name="x" * n)),
    "classes": (MAX_CLASSES, lambda n: _station(detect={"model": "a", "classes": [*range(n)]})),
    "class": (
        MAX_CLASS_CHARACTERS,
        lambda n: _station(detect={"model": "a", "classes": ["x" * n]}),
    ),
    "steps": (MAX_STEPS, lambda n: _station(preprocess={"steps": [{"step": "mean"}] * n})),
    "counts": (MAX_COUNTS, lambda n: _station(measure={"counts": [{}] * n})),
    "signatures": (MAX_SIGNATURES, _title),
    "fewest signatures": (MIN_SIGNATURES, lambda n: _title(2 * MIN_SIGNATURES - n)),
    "cameras": (MAX_CAMERAS, _cameras),
    "tags": (MAX_CAMERA_TAGS, lambda n: _cameras(1, tags=dict.fromkeys(range(n), "a"))),
    "gates": (MAX_GATES, lambda n: _bridge(gates=[{"camera": each} for each in range(n)])),
    "captures": (MAX_GATES, lambda n: _bridge(captures=["capture.invalid:1"] * n)),
}


@pytest.mark.parametrize("name", COUNTED)
def test_a_setting_may_reach_its_limit_and_not_pass_it(name):
    limit, load = COUNTED[name]
    load(limit)
    with pytest.raises(LinewatchError, match=f"{limit:,}"):
        load(limit + 1)


def test_thousands_of_faults_make_a_short_message():
    with pytest.raises(LinewatchError, match=r"and [\d,]+ more") as refusal:
        _station(measure={"counts": [{"x" * 1000: 1}] * 999})
    assert len(str(refusal.value)) < 4000


def test_a_calibration_must_give_a_scale_in_every_corner():
    to_mm = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    lens = {"frame_px": [640, 480], "centre_px": [320, 240], "to_mm": to_mm}
    calibration = _station(measure={"calibration": lens | {"distortion": [0.1, 0, 0, 0, 0]}})
    assert np.isclose(calibration.measure.central_mm_per_px, 1, atol=0.01)
    with pytest.raises(LinewatchError, match="no scale"):  # its horizon is at the frame's edge
        _station(measure={"calibration": lens | {"to_mm": [*to_mm[:2], [1e11, 0, 1]]}})


@capped
def test_a_model_or_a_password_that_is_huge_or_a_pipe_is_refused(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (huge := tmp_path / "huge").touch()
    keys = {"name": "a", "detect": {"classes": ["a"]}}
    for file, words in ((pipe, "a pipe"), (tmp_path, "a folder"), (huge, "larger than the limit")):
        os.truncate(huge, MAX_MODEL_BYTES + 1)
        with pytest.raises(LinewatchError, match=words):
            station_of(keys | {"detect": keys["detect"] | {"model": str(file)}}, HULLS)
        os.truncate(huge, MAX_SECRET_BYTES + 1)
        (camera,) = _cameras(1, source="rtsp://a@camera.invalid/", password_file=str(file))
        with pytest.raises(LinewatchError, match=words):
            camera.password()
    for name in (pipe, "x" * 5000, "a\0b"):
        with pytest.raises(LinewatchError):
            load_station(name)
