"""MQTT against Mosquitto, and Modbus against pyModbusTCP. The tests stand in for the services."""

import asyncio
import subprocess
import threading
from contextlib import ExitStack

import pytest

from linewatch.bridge.bridge_file import GateSettings, Mqtt
from linewatch.bridge.gate import Gate
from linewatch.bridge.modbus import serve_registers
from linewatch.bridge.mqtt import Topics
from linewatch.bridge.parts import Reason
from linewatch.bridge.pulse import Pulse
from linewatch.errors import LinewatchError
from tests.bridge import plc as the
from tests.bridge.plc import ModbusPlc, MqttPlc, mosquitto, mosquitto_programs
from tests.stack.certificates import Authority
from tests.stack.local.processes import until
from tests.stack.local.stack import free_port

_SLOW = {"deadline_ms": 600_000, "hold_ms": 600_000}


class Bench:
    """Two gates in an event loop. `parts` are those that the first would have photographed."""

    def __init__(self, stack):
        self.stack, self.parts, self.pulse = stack, [], Pulse()
        self.gate = Gate(GateSettings(camera="cam", **_SLOW))
        self.gates = [self.gate, Gate(GateSettings(camera="other", first_register=100, **_SLOW))]
        self.gate.on_trigger = self.parts.append
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        stack.callback(self.loop.call_soon_threadsafe, self.loop.stop)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def call(self, function, *arguments):
        async def called():
            return function(*arguments)

        return self.run(called())

    def decide(self, index, reason):
        until(lambda: len(self.parts) > index, "the trigger")
        self.call(self.gate.decide, self.parts[index], reason)

    def modbus(self, port=None):
        port = port or free_port()
        server = self.run(serve_registers(f"127.0.0.1:{port}", self.gates, self.pulse))
        self.stack.callback(lambda: self.run(server.shutdown()))
        return ModbusPlc(port)

    def mqtt(self, broker, **settings):
        settings = Mqtt(broker=f"127.0.0.1:{broker.ports[0]}", **settings)
        topics = self.call(Topics, settings, self.gates, self.pulse)

        async def beat():
            while True:
                topics.beat()
                await asyncio.sleep(0.05)

        beating = asyncio.run_coroutine_threadsafe(beat(), self.loop)
        self.stack.callback(topics.close)
        self.stack.callback(beating.cancel)


@pytest.fixture
def bench():
    with ExitStack() as stack:
        yield Bench(stack)


@pytest.fixture
def broker(tmp_path):
    process = mosquitto(tmp_path, "allow_anonymous true")
    yield process
    process.kill()


def test_a_plc_that_writes_in_every_cycle_triggers_once_and_may_wrap(bench):
    plc = bench.modbus()
    for number in (0, 0, 65534, 65534, 65535, 0, 0, 1, 0, 2):
        assert plc.client.write_multiple_registers(0, [number, 0])
    assert [part.number for part in bench.parts] == [65534, 65535, 0, 1, 2]
    bench.decide(2, Reason.PASS)
    bench.decide(1, Reason.FAIL)
    assert [plc.code(number) for number in (65534, 65535, 0, 1, 16)] == [0, 2, 1, 0, 0]
    block = plc.client.read_input_registers(0, 32)
    assert block[the.SESSION] == bench.pulse.session
    assert block[the.LATEST_PART : the.LATEST_CODE + 1] == [65535, 2]
    assert not any(plc.client.read_holding_registers(100 + the.REJECTS, 26))


def test_a_verdict_cannot_reach_the_part_that_has_taken_its_slot(bench):
    plc = bench.modbus()
    plc.write(the.PART, 1)
    assert plc.client.write_read_multiple_registers(0, [17], 17, 1) == [16]
    bench.decide(0, Reason.PASS)
    assert (plc.code(1), plc.code(17)) == (0, 0)


def test_a_reset_that_is_held_does_not_hide_the_next_stop(bench):
    plc = bench.modbus()
    for index in range(6):
        plc.write(the.PART, index + 1)
        bench.decide(index, Reason.FAIL)
        assert plc.read(the.STOP) == (index in {2, 5})
        if index >= 2:
            plc.write(the.RESET, 1)
    assert (plc.read(the.STOP), plc.read(the.REJECTS)) == (1, 3)


def test_a_wrong_request_is_refused_whole(bench):
    plc = bench.modbus()
    for request, arguments in (
        (plc.client.write_multiple_registers, (0, [5, 0, 1])),
        (plc.client.write_single_register, (17, 1)),
        (plc.client.read_holding_registers, (30, 4)),
        (plc.client.write_single_coil, (0, True)),
    ):
        assert not request(*arguments)
        assert plc.client.last_except in {1, 2}
    assert not bench.gate.parts
    with pytest.raises(LinewatchError, match="Cannot listen"):
        bench.modbus(plc.port)


def test_each_trigger_gets_a_verdict_with_the_number_as_it_was_sent(bench, broker):
    bench.mqtt(broker)
    with MqttPlc(broker.ports[0]) as plc:
        plc.heartbeat()
        for payload in ('{"part": 4294967295, "shift": 2}', '{"part": "007"}', "12", "{"):
            plc.send(payload)
        plc.verdicts(1)
        for index, reason in ((2, Reason.LATE), (0, Reason.PASS), (1, Reason.FAIL)):
            bench.decide(index, reason)
        assert plc.verdicts(4) == [
            (None, "reject", "bad_trigger"),
            (12, "reject", "late"),
            (4294967295, "pass", "pass"),
            ("007", "reject", "fail"),
        ]
        plc.heartbeat(stop=True, rejects_in_a_row=3)
        plc.send("", "reset")
        plc.heartbeat(stop=False)


def test_what_the_broker_retained_triggers_and_resets_nothing(bench, broker):
    bench.gate.stop = True
    with MqttPlc(broker.ports[0]) as plc:
        until(plc.client.is_connected, "the connection")
        plc.send("1", retain=True)
        plc.send("1", "reset", retain=True)
        bench.mqtt(broker)
        plc.heartbeat()
        plc.send("2")
        bench.decide(0, Reason.PASS)
        assert plc.verdicts(1) == [(2, "pass", "pass")]
    assert bench.gate.stop


def test_no_verdict_waits_for_a_plc_or_a_broker_that_was_away(bench, broker):
    bench.mqtt(broker)
    lasting = {"client_id": "plc", "clean_session": False}
    with MqttPlc(broker.ports[0], **lasting) as plc:
        plc.heartbeat()
        for number in "123":
            plc.send(number)
    with MqttPlc(broker.ports[0]) as witness:
        witness.heartbeat()
        bench.decide(0, Reason.PASS)
        witness.verdicts(1)
    with MqttPlc(broker.ports[0], **lasting) as plc:
        plc.heartbeat()
        broker.kill()
        bench.decide(1, Reason.PASS)
        broker.start().wait()
        plc.heartbeat()
        plc.send("4")
        bench.decide(3, Reason.FAIL)
        assert plc.verdicts(1) == [(4, "reject", "fail")]


def test_a_broker_that_wants_a_password_and_a_certificate(bench, tmp_path, caplog):
    authority, users = Authority(tmp_path / "tls"), tmp_path / "users"
    adding = [mosquitto_programs() / "bin" / "mosquitto_passwd", "-c", "-b", users, "line", "right"]
    subprocess.run(adding, check=True)
    lines = [f"password_file {users}", f"cafile {authority.ca}", "require_certificate true"]
    lines += [f"certfile {authority.server[0]}", f"keyfile {authority.server[1]}"]
    broker = mosquitto(tmp_path, *lines)
    bench.stack.callback(broker.kill)
    login = dict(zip(("cert_file", "key_file"), authority.client, strict=True))
    login |= {"ca_file": authority.ca, "username": "line", "password_file": tmp_path / "password"}
    caplog.set_level("INFO", "linewatch")
    for password, said in (("wrong", "Not authorized"), ("\ufeffright\r\n", "Connected")):
        login["password_file"].write_text(password)
        bench.mqtt(broker, **login)
        until(lambda said=said: said in caplog.text, said)
