import shutil

import pytest

from linewatch import Inspector, LinewatchError, stations
from linewatch.station import load_station


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(stations.FOLDER / "hulls", tmp_path / "línea 1") / "station.yaml"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mesure": {}}, "unknown key 'mesure'. Did you mean 'measure'?"),
        (
            {"detect": {"confidense": 0.4}},
            "detect: unknown key 'confidense'. Did you mean 'confidence'?",
        ),
        ({"detect": {"confidence": 40}}, "detect.confidence: .*less than or equal to 1, not 40"),
        ({"detect": {"model": "absent.onnx"}}, "detect.model: cannot read"),
        ({"preprocess": {"steps": [{"step": "equalize"}]}}, "Did you mean 'equalise'?"),
        ({"preprocess": {"steps": ["clahe"]}}, "write a step as"),
        (
            {"measure": {"forbidden_classes": ["heads"]}},
            "forbidden_classes: .*Did you mean 'head'?",
        ),
        (
            {"measure": {"oversize": {"classes": ["normal"], "max_length_mm": 60}}},
            "needs mm_per_px",
        ),
        ({"measure": {"mm_per_px": "1,25"}}, "measure.mm_per_px: .*not '1,25'"),
        ({"version": 2}, "version: "),
    ],
)
def test_an_error_names_the_key(hulls_with, changes, message):
    with pytest.raises(LinewatchError, match=message):
        load_station(hulls_with(**changes))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_station(copy, encoding):
    copy.write_bytes(copy.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_station(copy).version == load_station("hulls").version


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold keys"),
        ("name: a\nname: b", "duplicate key"),
        ("name: [", "not valid YAML"),
        ("name: " + "[" * 500 + "]" * 500, "depth"),
        ("#" * 300_000, "limit of 256 KiB"),
    ],
    ids=["empty", "repeated", "broken", "deep", "large"],
)
def test_a_broken_file_says_why(copy, text, message):
    copy.write_text(text)
    with pytest.raises(LinewatchError, match=message):
        load_station(copy)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(LinewatchError, match="Did you mean 'hulls'"):
        load_station("hull")


def test_a_broken_model_is_an_error_at_the_start(copy):
    copy.with_name("detector.onnx").write_text("not a model")
    with pytest.raises(LinewatchError, match="not a valid ONNX file"):
        Inspector(copy)
