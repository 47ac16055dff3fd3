"""Cameras in the capture service, in the cluster and on a PC at the line."""

import json
import time
from pathlib import Path

import jsonschema
import pytest

from linewatch.transport.clients.camera_client import RemoteCameras
from linewatch.transport.failures import BadMessageError, MissingError
from tests.cameras.fakes import HttpCamera, camera, exposures, jpeg, scene
from tests.stack.local.processes import until
from tests.stack.local.stack import free_port


def capture(line, name, *cameras, **settings):
    (file := line.folder / f"{name}.yaml").write_text(json.dumps({"cameras": cameras}))
    state = line.folder / f"{name}-state"
    return line.service("capture", name, cameras_file=file, state_dir=state, **settings)


def events(line, name):
    return [event["data"] for event in line.alarms() if event["subject"] == name]


def test_a_trigger_gets_its_result_with_its_tags_even_from_a_dead_camera(line):
    dead = f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/live"
    with HttpCamera() as http:
        owner = capture(
            line,
            "owner",
            camera(f"{http.url}/video", name="gate", trigger="signal", timeout_s=30),
            camera(dead, name="dead", trigger="signal", timeout_s=0.5, tags={"line": "2"}),
            camera(f"{http.url}/video", name="new", trigger="signal", station="soon", timeout_s=30),
            log_level="debug",
        )
        owner.start().wait()
        cameras = RemoteCameras(line.channel("owner"), timeout_s=120)
        result = line.result_of(cameras.trigger("gate", "k", {"part": "7"}))
        assert (result["verdict"], result["trigger"], result["tags"]) == (
            "pass",
            "signal",
            {"part": "7"},
        )
        assert cameras.picture("gate", 100).startswith(b"\xff\xd8")
        (alarm,) = line.result_of(cameras.trigger("dead"), verdict="unreadable")["alarms"]
        assert alarm["message"] == "no picture: Connection refused"

        waiting = cameras.trigger("new")
        assert until(lambda: events(line, "new"), "an alarm")[0]["cause"] == "refused"
        with pytest.raises(MissingError, match="No station 'hull'"):
            cameras.switch("new", "hull")
        cameras.switch("new", *cameras.stations())
        line.result_of(waiting, station="hulls")
        until(lambda: len(events(line, "new")) == 2, "the recovery")
        with pytest.raises(BadMessageError, match="32 tags"):
            cameras.trigger("gate", tags={"a": "b" * 201})
        states = cameras.states()
        assert [(each.faults, each.frames) for each in states] == [
            ((), 1),
            (("silent",), 1),
            ((), 1),
        ]
        assert line.metric("owner", "linewatch_camera_fault", camera="dead", cause="silent") == 1
        said = f"{states} {line.probe('owner', 'metrics')} {line.alarms()} {line.results()}"
        assert owner.stop() == 0
    assert "hunter2" not in said + owner.log.read_text()
    for event in line.alarms():
        jsonschema.validate(event, json.loads(Path("docs/schemas/alarm.json").read_text()))


def test_a_pc_at_the_line_spools_through_an_outage_and_a_kill_and_counts_what_it_drops(line):
    (inbox := line.folder / "inbox").mkdir()
    cluster = line.service("capture", "cluster", token="secret")
    settings = {"upstream": line.address("cluster"), "token": "secret", "spool_mb": 1}
    with HttpCamera(scene((640, 480))) as http:
        cameras = (
            camera(f"{http.url}/video", name="belt", trigger={"fps": 15}, timeout_s=30),
            camera(f"watch:{inbox}", name="smart", timeout_s=30),
        )
        nowhere = f"127.0.0.1:{free_port()}"
        pc = capture(line, "pc", *cameras, kafka=nowhere, s3_url=f"http://{nowhere}", **settings)
        pc.start().wait()
        for number, picture in enumerate(exposures(scene((640, 480)), 12)):
            (inbox / f"{number}.jpg").write_bytes(jpeg(picture))
        until(lambda: line.metric("pc", "linewatch_camera_dropped_frames_total"), "a full spool")
        until(lambda: line.metric("pc", "linewatch_camera_frames_total", camera="smart"), "a file")
        time.sleep(0.5)
        assert 0.4 < line.metric("pc", "linewatch_spool_bytes") / 2**20 <= 1.01
        spooled = line.metric("pc", "linewatch_camera_frames_total", camera="belt")
        pc.kill()
    cameras[0]["trigger"] = "signal"
    pc = capture(line, "pc", *cameras, **settings).start()
    cluster.start()
    until(lambda: len(events(line, "belt")) >= 2, "the recovery")
    until(lambda: sum(each["camera"] == "smart" for each in line.results()) >= 12, "every file")
    until(lambda: not line.metric("pc", "linewatch_spool_frames"), "an empty spool")
    line.settle()
    results = line.results()
    assert sorted(r["sequence"] for r in results if r["camera"] == "belt") == [*range(int(spooled))]
    files = [Path(each["source"]).stem for each in results if each["camera"] == "smart"]
    assert sorted(map(int, files)) == [*range(12)]
    alarm, recovery = [each for each in events(line, "belt") if each["cause"] == "dropping"]
    assert recovery["recovers"] == alarm["id"]
    assert recovery["value"] >= 1
    assert (pc.stop(), cluster.stop()) == (0, 0)


def test_frames_wait_in_the_spool_while_the_store_is_full(line):
    with HttpCamera() as http:
        keys = camera(f"{http.url}/video", name="patient", trigger="signal", timeout_s=30)
        owner = capture(line, "patient", keys).start().wait()
        line.set_quota(1)
        try:
            frame_id = RemoteCameras(line.channel("patient"), timeout_s=120).trigger("patient")
            until(lambda: "Waiting for the store" in owner.log.read_text(), "the outage")
            assert line.metric("patient", "linewatch_spool_frames") == 1
        finally:
            line.set_quota(0)
        line.result_of(frame_id, verdict="pass")
        assert owner.stop() == 0
