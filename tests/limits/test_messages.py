"""What arrives from Kafka, a PLC or our own disk, spoiled. No server is needed to parse it."""

import json
import random
import socket
import struct
import threading
from contextlib import ExitStack, closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import OffsetAndMetadata
from pydantic import ValidationError

from linewatch import Inspector, stations
from linewatch.bridge import modbus, mqtt
from linewatch.bridge.line import sighting_of
from linewatch.capture.camera_file import Camera
from linewatch.capture.decoding import pixels_of
from linewatch.capture.outbox import Outbox
from linewatch.capture.state import State
from linewatch.published import result_json
from linewatch.records import Objects
from linewatch.station import load_station
from linewatch.station.settings import Capture
from linewatch.transport import stages
from linewatch.transport.cameras.couriers import Destination, FrameCourier
from linewatch.transport.cameras.spool import Lane
from linewatch.transport.cameras.spooling import Spool
from linewatch.transport.failures import BadMessageError
from linewatch.transport.kafka.ledger import Ledger
from linewatch.transport.parcel import MAX_BOOK_OBJECTS, MAX_OBJECTS, Parcel
from linewatch.transport.v1 import inspection_pb2 as pb
from tests.bridge.test_protocols import Bench
from tests.console import made
from tests.limits.capped import capped, examples
from tests.limits.hostile import damaged, every_change, no_constant, right_or_refused
from tests.stack.local.processes import until


def parcel_of(station, objects):
    parcel = Parcel(pb.Work(), station, None)
    parcel.set_objects(objects)
    return parcel


def judged(parcel):
    inspection = stages.run(stages.route(parcel.station)[-1], parcel, None)
    return json.loads(result_json(inspection), parse_constant=no_constant)


def rows(station, count):
    boxes = np.random.default_rng(0).uniform([0, 0, 24, 7, 0], [900, 900, 32, 9, 3], (count, 5))
    columns = boxes, np.zeros(count, np.intp), np.ones(count), np.zeros(count, bool)
    return Objects(station.settings.detect.classes, *columns)


@pytest.mark.parametrize("name", ["hulls", "workpieces", "books"])
@capped
def test_damaged_objects_are_refused_or_judged(name):
    station = load_station(name)
    if name == "books":
        inspector = Inspector(station)
        objects = inspector.finder.find(pixels_of(stations.demo_frames(name)[0], Capture()))
    else:
        objects = rows(station, 6).with_rivals(
            np.eye(len(station.settings.detect.classes))[[0] * 6]
        )
    parcel = parcel_of(station, objects)
    assert judged(parcel)["objects"]
    for spoiled in damaged(parcel.work.objects.data, 300):
        parcel.work.objects.data = spoiled
        parcel.work.ClearField("unreadable")
        with right_or_refused(spoiled, BadMessageError):
            judged(parcel)


@pytest.mark.parametrize(
    ("column", "value"),
    [("boxes", np.nan), ("boxes", -30), ("confidence", np.nan), ("classes", -1), ("classes", 7)],
)
def test_an_object_that_no_rule_could_catch_is_no_pass(column, value):
    station = load_station("hulls")
    objects = rows(station, 6)
    assert judged(parcel_of(station, objects))["verdict"] == "pass"
    getattr(objects, column)[0] = value
    with pytest.raises(BadMessageError, match="malformed"):
        judged(parcel_of(station, objects))


@pytest.mark.parametrize(("name", "limit"), [("hulls", MAX_OBJECTS), ("books", MAX_BOOK_OBJECTS)])
@capped
def test_objects_are_judged_up_to_their_limit(name, limit):
    station = load_station(name)
    objects = rows(station, limit)
    if name == "books":  # a spine, and as many folds as marks
        objects.classes[::2], objects.classes[0], objects.boxes[0] = 1, 2, (450, 450, 1000, 990, 0)
    assert stages.run(stages.route(station)[-1], parcel_of(station, objects), None).verdict
    with pytest.raises(BadMessageError, match=f"limit of {limit:,} objects"):
        parcel_of(station, rows(station, limit + 1)).objects()


def test_any_commit_metadata_gives_a_count_of_deaths():
    changes = every_change({"v": 1, "open": True, "deaths": 2})
    for metadata in (*(json.dumps(keys) for _, keys in changes), None, "", "1", "[" * 4000):
        ledger = Ledger(0, 1, OffsetAndMetadata(0, metadata, -1))
        ledger.add(OffsetAndMetadata(0, "", -1))
        assert ledger.tasks[0].deaths >= 0, metadata


def test_any_result_is_a_sighting_or_is_left_out():
    good = json.loads(made.result())
    for what, keys in every_change(
        {key: good[key] for key in ("id", "verdict", "captured_at", "sequence")}
    ):
        with right_or_refused(what, ()), suppress(ValidationError):
            assert np.isfinite(sighting_of(json.dumps(keys).encode()).taken_s)


@examples(150)
@given(st.binary() | st.text().map(str.encode) | st.text('{}"part:\\ud80-1e ').map(str.encode))
def test_any_mqtt_payload_is_a_part_number_that_can_be_sent_back_or_none(payload):
    number = mqtt.part_number(payload)
    assert number is None or 0 < len(str(number)) <= mqtt.MAX_PART_CHARACTERS
    assert json.loads(mqtt.to_json(number)) == number


def test_an_mqtt_trigger_past_a_limit_has_no_number():
    longest, padded = "x" * mqtt.MAX_PART_CHARACTERS, b"17".ljust(mqtt.MAX_TRIGGER_BYTES)
    assert mqtt.part_number(longest.encode()) == longest
    assert mqtt.part_number(padded + bytes(100_000)) == 17
    over = [f"{longest}x".encode(), padded + b"1", b"9" * 4000, b'{"part":' + b"[" * 4000]
    assert {mqtt.part_number(payload) for payload in over} == {None}


@capped
def test_a_damaged_modbus_request_stops_no_other_client():
    bodies = [
        struct.pack(">BHH", 3, 0, 32),
        struct.pack(">BHH", 6, 0, 7),
        struct.pack(">BHHBHH", 16, 0, 2, 4, 8, 1),
        struct.pack(">BHHHHBH", 23, 0, 32, 0, 1, 2, 9),
    ]
    spoiled = [each for body in bodies for each in damaged(body, 60)]
    spoiled += [bytes([function, 0, 0, 0, 1, 0, 0]) for function in range(128)]
    frames = [struct.pack(">HHHB", 1, 0, len(body) + 1, 1) + body for body in spoiled]
    with ExitStack() as stack:
        bench, crashes = Bench(stack), []
        bench.loop.set_exception_handler(lambda _, context: crashes.append(context))
        plc = bench.modbus()
        for frame in (*frames, *damaged(frames[0], 40), random.Random(0).randbytes(300_000)):
            with socket.create_connection(("127.0.0.1", plc.port)) as link, suppress(OSError):
                link.sendall(frame)
                assert plc.read(3) == bench.pulse.session, frame
        assert not crashes
        assert all(0 <= part.number <= 65535 for part in bench.parts)


@capped
def test_a_silent_modbus_client_is_cut_off():
    modbus.MAX_SILENCE_S = 0.2
    with ExitStack() as stack:
        port = Bench(stack).modbus().port
        with socket.create_connection(("127.0.0.1", port), 120) as link:
            assert link.recv(1) == b""


@capped
def test_a_damaged_file_in_the_spool_is_sent_or_counted_as_lost(tmp_path):
    camera = Camera(name="a", source="usb:0", station="hulls")
    outbox = Outbox(camera, State(None), Spool(tmp_path / "spool", [camera], 2**20, list))
    good = pb.Submission(image=b"image", station="hulls", idempotency_key="key", tags={"a": "b"})
    lane, files = Lane(tmp_path / "lane"), list(damaged(good.SerializeToString(), 100))
    for file in files:
        lane.put(file)
    (tmp_path / "lane" / "notes.txt").touch()
    sent, stopping, lane = [], threading.Event(), Lane(tmp_path / "lane")
    courier = FrameCourier(lane, outbox, Destination(sent.append, print, list), stopping)
    (thread := threading.Thread(target=courier.run, args=[2])).start()
    until(lambda: not len(lane) or not thread.is_alive(), "the spool to empty")
    stopping.set()
    assert sent
    assert len(sent) + outbox.dropped == len(files)


@capped
def test_a_damaged_state_file_is_refused_or_used(tmp_path):
    camera = Camera(name="a", source="usb:0", station="hulls")
    spool = Spool(tmp_path / "spool", [camera], 2**20, list)

    def use():
        with closing(State(tmp_path)) as state:
            outbox = Outbox(camera, state, spool)
            outbox.faults.end("dropping")
            outbox.skip(1)
            outbox.switch("rods")
            outbox.close()
            state.set_triggered("a")
            assert state.has_triggered("a") in {True, False}
            state.files("a", "in").record("a.jpg", (1, 2))

    use()
    whole = (file := tmp_path / "cameras.db").read_bytes()
    for at in range(0, len(whole), 4096):
        for torn in (bytes(512), b"\xff" * 512, whole[-512:], None):
            file.write_bytes(whole[:at] + (torn + whole[at + 512 :] if torn else b""))
            with right_or_refused((at, torn)):
                use()
