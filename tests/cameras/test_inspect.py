import json
import signal
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from typer.testing import CliRunner

from linewatch.cli import app
from linewatch.errors import LinewatchError
from linewatch.live import watching
from linewatch_lab.books.conveyor import conveyor
from tests.cameras.fakes import HttpCamera, exposures, jpeg, scene
from tests.stack.local.processes import until
from tests.stack.local.stack import free_port


def lines(file, schema=None):
    records = (
        [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []
    )
    for record in records if schema else ():
        jsonschema.validate(record, json.loads(Path(f"docs/schemas/{schema}.json").read_text()))
    return records


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)


def test_cameras_are_inspected_until_ctrl_c_which_writes_the_report(tmp_path):
    out, inbox = tmp_path / "out", tmp_path / "in"
    results, alarms = out / "results.jsonl", out / "alarms.jsonl"
    with HttpCamera() as http:
        stream = f"{http.url}/video?pwd=hunter2".replace("//", "//admin:hunter2@")
        cameras = [
            {"name": "<b>", "source": stream, "station": "hulls", "timeout_s": 30},
            {"name": "smart", "source": "watch:in", "station": "rods", "timeout_s": 1},
        ]
        cameras[0]["trigger"] = {"fps": 1}
        (tmp_path / "cameras.yaml").write_text(json.dumps({"cameras": cameras}))
        command = ["inspect", "--cameras", tmp_path / "cameras.yaml", "--out", out]
        command = [sys.executable, "-m", "linewatch", *command, "--state-dir", tmp_path / "state"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            try:
                until(lambda: lines(alarms), "the missing folder's alarm")
                inbox.mkdir()
                (inbox / "a.jpg").write_bytes(jpeg(exposures(scene(), 1)[0]))
                until(lambda: len({each["camera"] for each in lines(results)}) == 2, "results")
            finally:
                run.send_signal(signal.SIGINT)
            said = run.communicate(timeout=120)[0]
    assert run.returncode == 1, said
    assert "CAMERA smart: silent: cannot read the folder" in said
    assert {(each["station"], each["trigger"]) for each in lines(results, "result")} == {
        ("hulls", "rate"),
        ("rods", None),
    }
    alarm, recovery = [e for e in lines(alarms, "alarm") if e["subject"] == "smart"][:2]
    assert (alarm["data"]["kind"], recovery["data"]["recovers"]) == ("camera", alarm["id"])
    report = (out / "report.html").read_text()
    assert "smart is no longer silent" in report
    assert "Stopped early" not in report
    written = b"".join(
        file.read_bytes() for file in (*out.glob("*.*"), *tmp_path.glob("state/*/*"))
    )
    assert b"hunter2" not in written + said.encode()


def test_a_conveyor_video_gives_each_book_its_verdict_and_a_rate_thins_it(tmp_path):
    line, video = conveyor(4, seed=103), tmp_path / "line.mp4"
    line.write(video)
    options = video, "--station", "books", "--out", tmp_path, "--overwrite"
    assert inspect(*options, "--trigger", "settle").exit_code == 1
    found = [[a["signature"] for a in r["alarms"]] for r in lines(tmp_path / "results.jsonl")]
    assert found == [[signature for _, signature in book.faults] for book in line.books]
    inspect(*options, "--fps", "1")
    assert [r["video_frame"] for r in lines(tmp_path / "results.jsonl")][:3] == [0, 25, 50]


def test_an_address_that_never_answers_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "FIRST_PICTURE_S", 0.1)
    place = f"127.0.0.1:{free_port()}/live"
    with pytest.raises(LinewatchError, match=f"from rtsp://{place}: Connection refused"):
        inspect(f"rtsp://admin:hunter2@{place}", "--station", "rods", "--out", tmp_path)


def test_submit_does_not_quote_a_cameras_url():
    with pytest.raises(LinewatchError, match="takes files") as caught:
        CliRunner().invoke(
            app, ["submit", "rtsp://u:hunter2@cam/", "--station", "rods"], catch_exceptions=False
        )
    assert "hunter2" not in str(caught.value)
