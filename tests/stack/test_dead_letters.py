"""Messages that can never be processed are set aside, and the frames behind them go on."""

import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from tritonclient.grpc import service_pb2

from linewatch.station import load_station
from linewatch.transport.stages import STAGES
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.work import archive
from tests.stack import samples
from tests.stack.line import frame
from tests.stack.local.processes import until

GARBAGE = b"\xff\xfe not protobuf"
KILLED = "The frame killed detect, or a server that it calls, 3 times."


def ticket(**changes):
    fields = {"station": "hulls", "station_version": load_station("hulls").version, "camera": "c"}
    made = pb.Ticket(frame_id=uuid.uuid4().hex, **fields | changes)
    made.captured_at.GetCurrentTime()
    return made


def buried(line, frame_id):
    """The reason, once the frame has its dead letter, its result and its alarm."""
    result = line.result_of(frame_id)
    assert result["verdict"] == "unreadable"
    assert result["alarms"][0]["id"] in {event["id"] for event in line.alarms()}
    return next(d.reason for d in line.dead_letters() if d.ticket.frame_id == frame_id)


def flows(line):
    return line.client().inspect(frame()).verdict in {"pass", "fail"}


@pytest.mark.parametrize("topic", STAGES)
def test_garbage_on_a_work_topic(line, topic):
    frame_id = uuid.uuid4().hex
    line.send(topic, None)
    line.send(topic, GARBAGE, {"frame-id": frame_id, "camera": "c7", "source": "a.jpg"})
    assert "not a linewatch.v1.Work" in buried(line, frame_id)
    assert line.result_of(frame_id, camera="c7", source="a.jpg")
    line.settle()
    letters = [d for d in line.dead_letters() if d.topic == line.settings.topic(topic)]
    assert {letter.body for letter in letters} == {b"", GARBAGE}
    assert line.metric(topic, "linewatch_dead_letters_total") >= 2
    assert flows(line)


def test_a_missing_object_is_replayed_once_it_is_there(line):
    lost = ticket()
    work = pb.Work(ticket=lost, image={"key": f"frames/{lost.frame_id}/image"})
    line.send("preprocess", work.SerializeToString())
    assert "The store has no frames/" in buried(line, lost.frame_id)
    assert lost.frame_id in line.run("replay", "--dead-letters", "--dry-run").stdout

    archive.keep(line.store, lost, samples.crop())
    assert f"{lost.frame_id} sent" in line.run("replay", "--dead-letters", check=False).stdout
    until(lambda: any(r["id"] == lost.frame_id and r["objects"] for r in line.results()), "replay")
    assert lost.frame_id not in line.run("replay", "--dead-letters", "--dry-run").stdout


@pytest.mark.parametrize(
    ("changes", "key", "reason"),
    [({"station_version": "0" * 12}, "frames/x", "No station"), ({}, "../other", "not one of our")],
)
def test_an_unknown_station_or_a_foreign_key(line, changes, key, reason):
    work = pb.Work(ticket=ticket(**changes), image={"key": key})
    line.send("detect", work.SerializeToString())
    assert reason in buried(line, work.ticket.frame_id)
    assert flows(line)


def test_a_bug_in_a_stage(line):
    assert "ZeroDivisionError" in buried(line, line.client().submit(frame(source="raise")).frame_id)


def test_a_frame_that_kills_its_worker_takes_no_other_with_it(line):
    line.settle()
    detect, sources = line.services["detect"], ["a", "b", "c", "die", "d", "e", "f"]
    detect.stop()
    ids = [line.client().submit(frame(source=source)).frame_id for source in sources]
    until(lambda: not line.waiting()["preprocess"], "the frames to reach detect")
    starts = []

    def restarting():
        if not detect.running():
            starts.append(detect.start())
        return not line.waiting()["detect"]

    until(restarting, "detect to get past the frame", 400)
    assert buried(line, ids.pop(3)) == KILLED
    assert len(starts) >= 5  # one death in company, three alone, and the one that lives
    assert {line.result_of(frame_id)["verdict"] for frame_id in ids} <= {"pass", "fail"}


class Fragile(grpc.GenericRpcHandler):
    """Passes calls on to Triton, but goes down for a moment on a picture of one height."""

    def __init__(self, address, triton, height):
        self._address, self._triton, self._height = address, grpc.insecure_channel(triton), height
        self.falls = 0
        self._start()

    def _start(self):
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        self.server.add_insecure_port(self._address)
        self.server.start()

    def service(self, details):
        def relay(request, _):
            if details.method.endswith("/ModelInfer"):
                shape = service_pb2.ModelInferRequest.FromString(request).inputs[0].shape
                if shape[1] == self._height:
                    self.falls += 1
                    self.server.stop(0)
                    threading.Timer(0.2, self._start).start()
            return self._triton.unary_unary(details.method)(request)

        return grpc.unary_unary_rpc_method_handler(relay)


def test_a_frame_that_kills_the_inference_server_takes_no_other_with_it(empty):
    fragile = Fragile(empty.address("fragile"), empty.address("triton"), height=208)
    try:
        empty.service("all", inference=empty.address("fragile")).start().wait()
        client, sides = empty.client("all"), [256, 256, 208, 256, 256, 256]
        ids = [client.submit(frame(image=samples.crop(side=side))).frame_id for side in sides]
        assert buried(empty, ids.pop(2)) == KILLED
        assert {empty.result_of(frame_id)["verdict"] for frame_id in ids} <= {"pass", "fail"}
        assert fragile.falls == 4  # once in company, and three times alone
    finally:
        fragile.server.stop(0)


def test_garbage_on_the_output_topics_stops_no_reader(line):
    line.client().inspect(frame(image=samples.black()))
    for topic in ("results", "alarms", "dead-letters"):
        line.send(topic, GARBAGE)
    assert flows(line)
    listed = line.run("alarms", "--no-follow")
    assert "not an alarm" in listed.stderr
    assert all(json.loads(row)["id"] for row in listed.stdout.splitlines())
    assert "not a linewatch.v1" in line.run("replay", "--dead-letters", "--dry-run").stdout
