"""From a PLC's trigger, through the camera and every service, back to the PLC."""

import json

import cv2
import numpy as np

from tests.bridge import plc as the
from tests.bridge.plc import ModbusPlc, MqttPlc
from tests.stack import samples
from tests.stack.local.processes import until

PASS, FAIL, UNREADABLE, LATE, NO_FRAME = range(1, 6)


def test_each_part_gets_its_own_verdict_and_no_fault_reads_as_a_pass(empty):
    good = cv2.imdecode(np.frombuffer(samples.crop(), np.uint8), cv2.IMREAD_COLOR)
    belt = the.video(empty.folder / "belt.avi", [good, good * 0, good, *[good] * 6])
    empty.publish_new("lenient")
    empty.publish_new("strict", measure=samples.ALWAYS_FAILS)
    stations = {"cam": "lenient", "faulty": "strict", "hasty": "lenient"}
    cameras = [
        {"name": name, "source": belt, "station": station, "trigger": "signal"}
        for name, station in stations.items()
    ]
    (file := empty.folder / "cameras.yaml").write_text(json.dumps({"cameras": cameras}))
    own = {"cameras_file": file, "state_dir": empty.folder / "state"}
    services = empty.service("all", console_listen=empty.address("console"), **own).start()
    broker = the.mosquitto(empty.folder)
    gates = [
        {"camera": name, "first_register": first, "deadline_ms": ms, "hold_ms": 600_000}
        for name, first, ms in (("cam", 0, 150_000), ("faulty", 100, 150_000), ("hasty", 200, 1))
    ]
    bridge = the.bridge(empty, "all", broker, gates).start().wait()
    services.wait()
    cam, faulty, hasty = (ModbusPlc(empty.port("modbus"), g["first_register"]) for g in gates)
    with MqttPlc(broker.ports[0]) as mqtt:
        session = mqtt.heartbeat(ready=True)["session"]
        for number, code in ((65535, PASS), (1, UNREADABLE)):
            cam.write(the.PART, number)
            assert cam.verdict(number) == code
        mqtt.send('{"part": "A-7"}')
        assert mqtt.verdicts(3) == [
            (65535, "pass", "pass"),
            (1, "reject", "unreadable"),
            ("A-7", "pass", "pass"),
        ]
        assert empty.result_of(mqtt.heard["verdict"][2]["frame_id"])["tags"] == {"part": "A-7"}
        faulty.write(the.PART, 1)
        assert faulty.verdict(1) == FAIL
        for number in (1, 2, 3):
            hasty.write(the.PART, number)
            assert hasty.verdict(number) == LATE
        assert [plc.read(the.STOP) for plc in (cam, faulty, hasty)] == [0, 0, 1]
        assert empty.metric("bridge", "linewatch_gate_parts_total", reason="late") == 3

        services.kill()
        mqtt.heartbeat(ready=False)
        cam.write(the.PART, 2)
        assert cam.verdict(2) == NO_FRAME
        beat = cam.read(the.BEAT)
        until(lambda: cam.read(the.BEAT) != beat, "a heartbeat")

        assert bridge.stop() == 0
        bridge.start().wait()
        assert until(lambda: cam.read(the.SESSION), "a new connection") != session
        assert not cam.code(65535)
