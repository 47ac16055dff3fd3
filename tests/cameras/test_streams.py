import logging
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import trustme

from linewatch.errors import LinewatchError, UnreadableError
from linewatch.records import frame_id
from tests.cameras.fakes import (
    PASSWORD,
    HttpCamera,
    camera,
    rtsp_camera,
    running,
    scene,
    spelt_time_s,
)
from tests.stack.local.processes import until


@pytest.fixture
def rtsp(tmp_path):
    server, url = rtsp_camera(tmp_path / "rtsp")
    (tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    server.start().wait()
    yield server, camera(url, password_file=str(tmp_path / "password"), timeout_s=2)
    server.kill()


@pytest.fixture
def http():
    with HttpCamera() as server:
        yield server


def test_a_server_that_is_killed_or_frozen_alarms_and_recovers_and_holds_up_no_other(
    rtsp, http, caplog, capfd
):
    caplog.set_level(logging.DEBUG, "linewatch")
    server, keys = rtsp
    with running(keys, camera(f"{http.url}/video", name="other", timeout_s=30)) as (rig, seen):
        until(lambda: rig.states()[0].frames, "a frame")
        story = []
        for fail, mend in (
            (server.kill, server.start),
            (lambda: server.running().suspend(), lambda: server.running().resume()),
        ):
            fail()
            seen.wait_for(*story, "+silent", camera="cam")
            assert {taken.camera.name for taken in seen.more_frames(2)} == {"other"}
            missing = rig.trigger("cam", tags={"part": "7"})
            (taken,) = [each for each in seen.taken if each.frame.id == missing]
            assert (taken.content.cause, taken.frame.tags) == ("no picture", {"part": "7"})
            before = rig.states()[0].frames
            mend()
            seen.wait_for(*(story := [*story, "+silent", "-silent"]), camera="cam")
            assert rig.states()[0].frames > before
    assert seen.events[0].alarm_id == seen.events[1].alarm_id != seen.events[2].alarm_id
    assert seen.story("other") == []
    said = f"{seen.events} {seen.taken[-1]} {rig.states()} {caplog.text} {capfd.readouterr()}"
    assert "Connection refused" in said
    assert "s3cr" not in said


def test_a_still_scene_is_not_frozen_but_a_stuck_sensor_is_and_never_passes(rtsp):
    server, keys = rtsp
    with running(keys | {"frozen_after_s": 0.5, "timeout_s": 30}) as (_, seen):
        seen.more_frames(15)
        assert seen.story() == []
        (server.folder / "stuck").touch()
        seen.wait_for("+frozen")
        assert seen.more_frames(2)[1].content.cause == "frozen"
        (server.folder / "stuck").unlink()
        seen.wait_for("+frozen", "-frozen")
        assert isinstance(seen.more_frames(2)[1].content, np.ndarray)


def test_a_triggered_picture_is_exposed_after_its_call_even_behind_a_backlog(rtsp, monkeypatch):
    server, keys = rtsp
    (server.folder / "clock").touch()
    with running(keys | {"trigger": "signal", "timeout_s": 30}) as (rig, seen):
        rig.trigger("cam")
        time.sleep(1)  # so that the quickest picture has been seen
        signals = rig.feeds["cam"].signals
        for backlog_s in (0, 1):
            hold_up(monkeypatch, signals, backlog_s + 0.05)
            time.sleep(backlog_s)
            called_s = time.monotonic()
            rig.trigger("cam")
            assert spelt_time_s(seen.taken[-1].content) > called_s - 0.25


def hold_up(monkeypatch, signals, pause_s):
    """Keeps the reader from the stream once, so that pictures pile up."""
    held = threading.Event()

    def pause(_):
        monkeypatch.undo()
        held.set()
        time.sleep(pause_s)
        return False

    monkeypatch.setattr(signals, "offer", pause)
    assert held.wait(60)


def test_a_wrong_password_is_named_and_not_shown(rtsp):
    url = rtsp[1]["source"].replace("admin", "admin:wr@ng")
    with running(camera(url, timeout_s=1)) as (_, seen):
        seen.wait_for("+silent")
    assert seen.events[0].message == "silent: the login was refused"
    assert "wr" not in seen.events[0].source


def test_each_key_takes_one_frame_of_its_own_even_across_a_restart(http, tmp_path):
    keys = camera(f"{http.url}/video", trigger="signal", tags={"line": "2"}, timeout_s=30)
    with running(keys, folder=tmp_path) as (rig, seen), ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(lambda key: rig.trigger("cam", key, {"part": key}), "abac"))
        assert ids == [frame_id("cam", key) for key in "abac"]
        assert len({taken.content for taken in seen.taken}) == len(seen.taken) == 3
        assert {"line": "2", "part": "b"} in [taken.frame.tags for taken in seen.taken]
        rig.switch("cam", "rods")
        seen.room = False
        with pytest.raises(LinewatchError, match="no room"):
            rig.trigger("cam", "d")
        with pytest.raises(LinewatchError, match="Did you mean 'cam'"):
            rig.trigger("cam1")
        assert (seen.story(), rig.states()[0].dropped) == (["+dropping"], 1)
    with running(keys, folder=tmp_path) as (rig, seen):
        rig.trigger("cam", "a")
        rig.trigger("cam", "d")
        assert [(taken.frame.sequence, taken.station) for taken in seen.taken] == [(4, "rods")]
        assert rig.states()[0].faults == ("dropping",)
    for station in ("books", "hulls"):  # a change in the file ends the switch for good
        with running(keys | {"station": station}, folder=tmp_path) as (rig, _):
            assert rig.states()[0].station == station


def test_a_snapshot_address_is_asked_again_and_again(http):
    with running(camera(f"{http.url}/snapshot.jpg?pwd=x", timeout_s=30)) as (rig, seen):
        frames = seen.more_frames(3)
        small = cv2.imdecode(np.frombuffer(rig.picture("cam", 80), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert len({taken.content for taken in frames}) == 3
    assert not any(isinstance(taken.content, UnreadableError) for taken in frames)
    assert (frames[0].frame.source, frames[0].frame.video_frame) == (
        f"{http.url}/snapshot.jpg",
        None,
    )
    assert abs(small.mean() - scene().mean()) < 2
    assert small.shape == (60, 80)


def test_a_cameras_certificate_is_checked(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / "ca.pem"))
    with HttpCamera(tls=tls) as https:
        url = f"{https.url}/video"
        with running(camera(url, name="trusted", ca_file=ca_file), camera(url)) as (rig, seen):
            until(lambda: rig.feeds["cam"].trouble, "the refusal")
            assert {taken.camera.name for taken in seen.more_frames(2)} == {"trusted"}
            assert "set ca_file" in rig.feeds["cam"].trouble


def test_a_missing_usb_camera_is_silent(tmp_path):
    with running(camera(f"usb:{tmp_path}/video0", timeout_s=0.2)) as (_, seen):
        seen.wait_for("+silent")
    assert "no such device" in seen.events[0].message
