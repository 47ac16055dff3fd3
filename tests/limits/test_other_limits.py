"""The limits that no parser's test reaches. One that is slow to reach is lowered first."""

import json
from collections import Counter
from unittest.mock import Mock

import numpy as np

from linewatch import Inspector, calibrating
from linewatch.capture import state
from linewatch.detect import finder
from linewatch.records import CameraEvent
from linewatch.transport.cameras.spooling import Spool
from linewatch.transport.parcel import Parcel
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.work import archive
from linewatch_lab.relabelling import sources
from tests.console import made
from tests.drawing import draw, encoded, hulls
from tests.limits.capped import capped


@capped
def test_a_frame_is_not_enlarged_past_the_limit(tmp_path):
    from tests.stack.samples import station_file

    file = station_file(tmp_path, "large")
    keys = json.loads(file.read_text())
    file.write_text(json.dumps(keys | {"detect": keys["detect"] | {"scale": 4}}))
    rows = finder.MAX_SCALED_PIXELS // 16 // 4000 + 1
    frame = np.pad(draw(hulls()), [(0, rows - 480), (0, 4000 - 640)], mode="wrap")
    assert [alarm.cause for alarm in Inspector(file).inspect(frame).alarms] == ["too large"]


def test_alarms_past_the_close_ups_share_the_overview(hulls_with):
    inspector = Inspector(hulls_with(measure={"forbidden_classes": ["normal"]}))
    image = encoded(draw(hulls((300, 400)), (300, 400)))
    parcel = Parcel(pb.Work(image={"data": image}), inspector.station, Mock(root=""))
    keys = archive.draw_evidence(parcel, inspector.inspect(image))
    assert len(keys) > len(set(keys)) == archive.MAX_CLOSE_UPS + 1


def test_alarms_that_cannot_be_spooled_wait_in_bounded_memory(tmp_path, caplog):
    caplog.set_level("CRITICAL")
    spool = Spool(tmp_path, [], 2**20, list)
    spool.events.put = Mock(side_effect=OSError("No space left on device"))
    for number in range(10_001):
        spool.tell(CameraEvent("a", "usb:0", "hulls", {}, number, "silent", "silent", made.NOW))
    assert len(spool.unsaved_events) == 10_000
    assert json.loads(spool.unsaved_events[0])["data"]["sequence"] == 1


def test_only_the_latest_trigger_keys_are_remembered(monkeypatch):
    monkeypatch.setattr(state, "KEYS_KEPT", 2)
    kept = state.State(None)
    for key in "abc":
        kept.set_triggered(key)
    assert [kept.has_triggered(key) for key in "abc"] == [False, True, True]


def test_a_calibration_takes_only_so_many_photos(tmp_path, cli):
    for number in range(calibrating.MAX_PHOTOS + 1):
        (tmp_path / f"{number}.png").touch()
    options = "--station", "hulls", "--square-mm", 14, "--out", tmp_path / "out"
    done = cli("calibrate", tmp_path, *options)
    assert (done.returncode, "1 to 40 photos" in done.stderr) == (2, True), done.stderr


def test_a_line_of_results_past_the_limit_is_skipped(tmp_path, monkeypatch):
    short, long, skipped = made.result(), made.result([50]), Counter()
    monkeypatch.setattr(sources, "_MAX_LINE_BYTES", len(short))
    (tmp_path / "results.jsonl").write_bytes(b"\n".join([long, short]))
    offers = list(sources.from_source(str(tmp_path), tmp_path, skipped))
    assert [offer.result.verdict for offer in offers] == ["pass"]
    assert skipped
