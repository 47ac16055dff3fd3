import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
from cloudevents.http import from_json

from tests.drawing import draw, encoded, hulls, with_long_one

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"
GOOD, BAD = encoded(draw(hulls()), ".jpg"), encoded(draw(with_long_one()), ".jpg")
FILES = {
    "a/same.jpg": (GOOD, "pass"),
    "b/same.jpg": (BAD, "fail"),
    "c cut.JPG": (GOOD[:9000], "unreadable"),
    "d <script>é.jpg": (BAD, "fail"),
    "e empty table.png": (encoded(draw([])), "pass"),
}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def run(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for name, (data, _) in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / "Thumbs.db").write_bytes(b"x")
    done = cli(
        "inspect", folder, "--station", "hulls", "--out", folder / "out", "--mm-per-px", 1.25
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert "2 passed, 2 failed, 1 unreadable" in done.stdout
    return folder / "out"


def test_results_are_in_input_order(run):
    results = lines(run / "results.jsonl")
    assert [(r["source"], r["verdict"]) for r in results] == [
        (str(run.parent / name), verdict) for name, (_, verdict) in FILES.items()
    ]
    (alarm,) = results[1]["alarms"]
    assert results[1]["objects"][alarm["object"]]["length_mm"] == pytest.approx(150 * 1.25, abs=8)


def test_every_alarm_is_a_cloud_event_of_its_result(run):
    raised = [(r["id"], a["id"]) for r in lines(run / "results.jsonl") for a in r["alarms"]]
    events = [from_json(line) for line in (run / "alarms.jsonl").read_text().splitlines()]
    assert [(e.get_data()["frame_id"], e["id"]) for e in events] == raised
    assert (run / events[0].get_data()["evidence"]).read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize("record", ["result", "alarm"])
def test_records_fit_their_published_schema(run, record):
    for line in lines(run / f"{record}s.jsonl"):
        jsonschema.validate(line, json.loads((SCHEMAS / f"{record}.json").read_text()))


@pytest.mark.parametrize("record", ["station", "result", "alarm"])
def test_published_schemas_are_current(cli, record):
    assert cli("schema", record).stdout == (SCHEMAS / f"{record}.json").read_text(), "make schemas"


def test_the_report_is_offline_with_failures_first(run):
    page = (run / "report.html").read_text()
    assert re.findall(r'class="frame (\w+)"', page) == [
        "fail",
        "fail",
        "unreadable",
        "pass",
        "pass",
    ]
    assert "<script" not in page
    assert "&lt;script&gt;é" in page
    links = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page)
    assert all((run / link).is_file() for link in links)
    assert (page.count("Close-up"), page.count(">fence ")) == (2, 3)


def test_an_earlier_run_is_replaced_only_when_told(cli, tmp_path):
    (tmp_path / "a.jpg").write_bytes(GOOD)
    command = "inspect", tmp_path, "--station", "hulls", "--out", tmp_path
    assert cli(*command).returncode == 0
    first = (tmp_path / "results.jsonl").read_text()
    refused = cli(*command)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert (tmp_path / "results.jsonl").read_text() == first
    assert cli(*command, "--overwrite").returncode == 0
    (second,) = lines(tmp_path / "results.jsonl")
    assert second["id"] not in first
    assert second["objects"][0]["length_mm"] is None


def test_a_name_that_is_not_utf8(cli, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(BAD)
    assert cli("inspect", tmp_path, "--station", "hulls", "--out", tmp_path / "out").returncode == 1
    assert lines(tmp_path / "out/results.jsonl")[0]["source"].endswith("caf\\xe9.jpg")


@pytest.mark.parametrize(
    "arguments",
    [
        ("absent", "--station", "hulls"),
        (".", "--station", "nope"),
        (".", "--station", "hulls", "--mm-per-px", "nan"),
    ],
)
def test_a_run_that_cannot_start_exits_2_and_writes_nothing(cli, tmp_path, arguments):
    (tmp_path / "a.jpg").write_bytes(GOOD)
    done = cli("inspect", *arguments, "--out", "out", cwd=tmp_path)
    assert (done.returncode, done.stderr[:7]) == (2, "Error: ")
    assert not (tmp_path / "out").exists()


def test_a_region_keeps_the_whole_frames_pixels(cli, tmp_path, hulls_with):
    (tmp_path / "a.png").write_bytes(encoded(draw([[100, 100, 150, 8, 0], [400, 300, 28, 8, 1]])))
    station = hulls_with(
        preprocess={"region": {"x_px": 300, "y_px": 200, "width_px": 300, "height_px": 200}}
    )
    assert (
        cli("inspect", tmp_path / "a.png", "--station", station, "--out", tmp_path).returncode == 0
    )
    (found,) = lines(tmp_path / "results.jsonl")[0]["objects"]
    assert (found["cx"], found["cy"]) == pytest.approx((400, 300), abs=1)
