"""Every gRPC call and every topic gets empty, huge and malformed input, under a cap on memory.

The calls are those that each server lists by reflection, so a new one is covered.
"""

import json
import threading
import uuid
from contextlib import nullcontext
from unittest.mock import ANY, Mock

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from linewatch import records
from linewatch.station import load_station
from linewatch.station.settings import MAX_NAME_CHARACTERS
from linewatch.transport import parcel, rpc, runner
from linewatch.transport.capture import intake
from linewatch.transport.kafka import broker, topics
from linewatch.transport.probes import Health
from linewatch.transport.storage.catalogue import model_name
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub
from tests.bridge.plc import video
from tests.console import made
from tests.limits.capped import cap
from tests.limits.hostile import damaged
from tests.stack import samples
from tests.stack.line import frame
from tests.stack.local.processes import until
from tests.stack.local.stack import start

Code = grpc.StatusCode
FRAME_MB = 4
IMAGE = samples.crop(side=64)
ODD = {
    Field.CPPTYPE_STRING: ["", "../\0é<b>", "😀" * 100, "x" * 3 * 2**20],
    Field.CPPTYPE_INT32: [-1, 2**31 - 1],
    Field.CPPTYPE_INT64: [-1, 0, 2**63 - 1],
    Field.CPPTYPE_UINT32: [1, 2**32 - 1],
    Field.CPPTYPE_UINT64: [2**64 - 1],
}


@pytest.fixture(scope="module")
def served(servers):
    line = servers.installation(servers.folder / "bad", "bad", inference="", max_frame_mb=FRAME_MB)
    line.folder.mkdir(exist_ok=True)
    clip = video(line.folder / "a.avi", [np.full((32, 32, 3), 99, np.uint8)] * 3)
    camera = {"name": "cam", "source": clip, "station": "hulls", "trigger": "signal"}
    (file := line.folder / "cameras.yaml").write_text(json.dumps({"cameras": [camera]}))
    try:
        start(line.service("all", cameras_file=file), line.service("model"))
        line.client("all").inspect(frame(image=IMAGE))
        for service in line.services.values():
            cap(service.running().pid, 3000)  # which the stacks of its threads count against
        yield line
    finally:
        line.down(grace_s=0)


def calls_of(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = descriptor_pool.DescriptorPool(database)
    return [m for name in database.get_services() for m in pool.FindServiceByName(name).methods]


def good_requests(method):
    """Ones that get as far as the work itself. A call that is not named here gets an empty one."""
    submission = {"frame": {"image": IMAGE, "station": "hulls"}}
    work = {"ticket": {"station": "hulls"}, "image": {"data": IMAGE}, "objects": {"data": b""}}
    model = model_name(load_station("hulls").detector)
    tensor = {"name": "images", "datatype": "UINT8", "shape": [1, 32, 32, 1]}
    known = {
        **{name: [submission] for name in ("Submit", "SubmitStream", "Inspect")},
        **{name: [{"camera": "cam"}] for name in ("Trigger", "GetPicture")},
        **{name: [{"name": model}] for name in ("ModelReady", "ModelMetadata")},
        "SwitchStation": [{"camera": "cam", "station": "hulls"}],
        "Process": [{"stage": stage, "work": work} for stage in ("detect", "measure")],
        "ModelInfer": [
            {"model_name": model, "inputs": [tensor], "raw_input_contents": [bytes(1024)]}
        ],
    }
    kind = message_factory.GetMessageClass(method.input_type)
    return [kind(**fields) for fields in known.get(method.name, [{}])]


def odd_versions(message, depth=0):
    """The message with one field at a time made odd, at any depth."""
    for field in message.DESCRIPTOR.fields:
        inner, own = field.message_type, getattr(message, field.name)
        if inner and inner.GetOptions().map_entry:
            is_text = inner.fields_by_name["value"].type == Field.TYPE_STRING
            values = [{str(n): "" for n in range(200_000)}, {"": "x" * 2**20}] * is_text
        elif inner:
            first = next(iter(own), None) if field.is_repeated else own
            values = [] if first is None or depth > 2 else odd_versions(first, depth + 1)
        else:
            values = ODD.get(field.cpp_type, [])
            values = [v.encode() for v in values] if field.type == Field.TYPE_BYTES else values
        for value in values:
            changed = type(message).FromString(message.SerializeToString())
            changed.ClearField(field.name)
            is_list = field.is_repeated and not isinstance(value, dict)
            changed.MergeFrom(type(message)(**{field.name: [value] if is_list else value}))
            yield changed


def status_of(channel, method, bodies):
    """Of the first answer. On the wire every call is a stream, so any bytes can be sent."""
    name = f"/{method.containing_service.full_name}/{method.name}"
    call = channel.stream_stream(name)(iter(bodies), timeout=180)
    try:
        next(call, None)
    except grpc.RpcError as error:
        return error.code(), error.details()
    finally:
        call.cancel()
    return Code.OK, ""


@pytest.mark.parametrize("service", ["all", "model"])
def test_every_call_answers_empty_huge_and_malformed_input(served, service):
    channel, process = served.channel(service), served.services[service].running()
    methods, before, faults = calls_of(channel), process.memory_info().rss, set()
    ours = {m.full_name for s in pb.DESCRIPTOR.services_by_name.values() for m in s.methods}
    assert len(methods) > 5
    assert service == "model" or ours <= {method.full_name for method in methods}
    refusals = {Code.INVALID_ARGUMENT, Code.NOT_FOUND, Code.ALREADY_EXISTS, Code.UNIMPLEMENTED}
    for method in methods:
        inputs = [[], [b""], [b"\xff" * 9], [b"\x0b" * 100_000]]
        for good in good_requests(method):
            whole = good.SerializeToString()
            inputs += [[whole], *([odd.SerializeToString()] for odd in odd_versions(good))]
            inputs += [[spoiled] for spoiled in damaged(whole, 8, head=30)]
        for bodies in inputs:
            code, details = status_of(channel, method, bodies)
            # This is how gRPC itself answers what is no protobuf.
            garbled = code == Code.INTERNAL and "deserializing" in details
            if code not in {Code.OK, *refusals} and not garbled:
                faults.add(f"{method.name}: {code.name}: {details:.150}, for {bodies!r:.60}")
        if service == "all" or method.name == "ModelInfer":
            most_mb = FRAME_MB + 1 if service == "all" else runner._MODEL_MESSAGE_MB
            code, details = status_of(channel, method, [bytes(most_mb * 2**20 + 1)])
            assert (code, "larger than max" in details) == (Code.RESOURCE_EXHAUSTED, True)
    assert not faults, "\n".join(sorted(faults))
    assert served.probe(service, "livez") is not None
    assert process.memory_info().rss - before < 400 * 2**20
    if service == "all":
        served.settle()
        assert served.client("all").inspect(frame(image=IMAGE)).verdict
        assert not served.dead_letters()


def test_a_frame_may_reach_every_limit_and_not_pass_one(served):
    stub, wide = CaptureServiceStub(served.channel("all")), "😀"
    served.publish_new(name := "s" * MAX_NAME_CHARACTERS, measure=samples.ALWAYS_FAILS)
    tag = wide * (records.MAX_TAG_CHARACTERS - 1)
    fullest = {
        "station": name,
        "camera": wide * records.MAX_CAMERA_CHARACTERS,
        "idempotency_key": wide * records.MAX_KEY_CHARACTERS,
        "source": wide * parcel.MAX_SOURCE_CHARACTERS,
        "image": samples.crop().ljust(FRAME_MB * 2**20, b"\0"),
        "tags": {tag + chr(65 + n): tag + wide for n in range(records.MAX_TAGS)},
    }
    assert stub.Inspect(pb.InspectRequest(frame=fullest), timeout=180).verdict == "fail"
    over = [{key: value + value[:1]} for key, value in fullest.items() if key != "tags"]
    over += [{"tags": fullest["tags"] | {"a": ""}}, {"tags": {"a": f"{tag}ab"}}]
    over += [{"unreadable": {"detail": "x" * parcel.MAX_REASON_BYTES}}]
    for change in over:
        with pytest.raises(grpc.RpcError, match="limit") as refusal:
            stub.Submit(pb.SubmitRequest(frame=fullest | change), timeout=180)
        assert refusal.value.code() == Code.INVALID_ARGUMENT


def test_a_cameras_alarm_past_its_limit_is_refused(served):

    event = json.loads(made.camera_event(made.NOW))
    served.client("all").report(json.dumps(event))
    event["data"]["message"] = "x" * 64 * 1024
    with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        CaptureServiceStub(served.channel("all")).Report(
            pb.ReportRequest(event_json=json.dumps(event))
        )


def test_calls_past_the_limit_are_refused_until_one_ends(served):
    channel = served.channel("all")
    submit = channel.stream_stream("/linewatch.v1.CaptureService/SubmitStream")
    (method,) = (each for each in calls_of(channel) if each.name == "ListCameras")
    ended = threading.Event()
    calls = [submit(iter(ended.wait, True)) for _ in range(rpc.MAX_CALLS + 8)]
    try:
        until(lambda: sum(call.done() for call in calls) >= 8, "the refusals")
        assert status_of(channel, method, [b""])[0] == Code.RESOURCE_EXHAUSTED
        assert not all(call.done() for call in calls)
    finally:
        ended.set()
    until(lambda: status_of(channel, method, [b""])[0] == Code.OK, "room for a call")


def test_every_damaged_message_ends_as_a_result_or_as_a_dead_letter_that_says_why(served):
    ticket = served.client("all").inspect(frame(image=IMAGE)).ticket
    work = pb.Work(ticket=ticket, image={"data": IMAGE})
    known, ids = len(served.dead_letters()), set()
    sender = broker.Sender(served.settings)
    bodies = [odd.SerializeToString() for odd in odd_versions(work)]
    bodies = [body for body in bodies if len(body) < 100_000]
    for number, body in enumerate([*bodies, *damaged(work.SerializeToString(), 30, head=200)]):
        frame_id = uuid.uuid4().hex
        headers = {"frame-id": frame_id, "camera": "\0" * 5000, "traceparent": "00-\0"}
        stage = ("preprocess", "detect", "measure")[number % 3]
        sender.send(
            stage, "key", [body.replace(ticket.frame_id.encode(), frame_id.encode())], headers
        )
        ids.add(frame_id)
    sender.close()
    served.settle()
    assert len(ids - {result["id"] for result in served.results()}) <= 2  # damage can change an id
    reasons = {letter.reason for letter in served.dead_letters()[known:]}
    assert reasons
    assert not [reason for reason in reasons if "failed with" in reason]


def test_capture_counts_only_so_many_cameras_and_waits_only_so_long(empty, monkeypatch):
    monkeypatch.setattr(intake, "MAX_COUNTED_CAMERAS", 2)
    monkeypatch.setattr(intake, "MAX_WAIT_S", 0)
    settings, sender = empty.settings, broker.Sender(empty.settings)
    topics.ensure(settings)
    capture = intake.Intake(settings, empty.store, sender, Health([], 300))
    capture.backlog.admit = lambda: None  # its thread would outlive the test
    capture._verdicts.expecting = lambda _: nullcontext()
    tickets = [capture.accept(frame(image=IMAGE, camera=camera)) for camera in "ababcab"]
    assert [ticket.sequence for ticket in tickets] == [0, 0, 1, 1, 0, 0, 0]
    context = Mock(invocation_metadata=tuple)
    capture.Inspect(pb.InspectRequest(frame=frame(image=IMAGE)), context)
    sender.close()
    context.abort.assert_called_once_with(Code.DEADLINE_EXCEEDED, ANY)
