"""The plant's side: a real Mosquitto, and a PLC made of clients that are not ours."""

import json
from dataclasses import dataclass, field

import cv2
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from pyModbusTCP.client import ModbusClient

from tests.stack.local import fetch
from tests.stack.local.processes import Process, listens, until
from tests.stack.local.stack import LINEWATCH, free_port, variables

PART, RESET, BEAT, SESSION, READY, STOP, REJECTS, LATEST_PART, LATEST_CODE = range(9)


def mosquitto_programs():
    return fetch.conda("mosquitto", "mosquitto=2")


def mosquitto(folder, *lines):
    """`lines` configure its one listener."""
    port = free_port()
    # As root it would turn into a user who cannot read the test's files.
    head = [f"listener {port} 127.0.0.1", "user root", "set_tcp_nodelay true"]
    (file := folder / f"mosquitto-{port}.conf").write_text(
        "\n".join([*head, *(lines or ["allow_anonymous true"]), ""])
    )
    (program,) = mosquitto_programs().glob("*bin/mosquitto")
    command = [program, "-c", file]
    return Process(file.stem, folder, command, lambda: listens(port), [port]).start().wait()


class MqttPlc:
    def __init__(self, port, root="linewatch/cam", **options):
        self.root, self.heard = root, {"verdict": [], "heartbeat": []}
        self.client = client = Client(CallbackAPIVersion.VERSION2, **options)
        client.on_connect = lambda *_: client.subscribe([(f"{root}/{x}", 1) for x in self.heard])
        client.on_message, self.on_verdict = self._hear, lambda _: None
        client.reconnect_delay_set(1, 1)
        client.connect_async("127.0.0.1", port)

    def _hear(self, _, __, message):
        leaf, body = message.topic.rpartition("/")[2], json.loads(message.payload)
        if leaf == "verdict":
            self.on_verdict(body)
        self.heard[leaf].append(body)

    def __enter__(self):
        self.client.loop_start()
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def send(self, payload, leaf="trigger", **options):
        self.client.publish(f"{self.root}/{leaf}", payload, qos=1, **options).wait_for_publish(60)

    def heartbeat(self, **wanted):
        """One that is yet to come."""
        beats, known = self.heard["heartbeat"], len(self.heard["heartbeat"])
        found = until(lambda: [b for b in beats[known:] if wanted.items() <= b.items()], wanted)
        return found[0]

    def verdicts(self, count):
        until(lambda: len(self.heard["verdict"]) >= count, f"{count} verdicts")
        return [(each["part"], each["verdict"], each["reason"]) for each in self.heard["verdict"]]


@dataclass
class ModbusPlc:
    port: int
    first: int = 0
    host: str = "127.0.0.1"
    client: ModbusClient = field(init=False)

    def __post_init__(self):
        self.client = ModbusClient(self.host, self.port, unit_id=255)

    def write(self, offset, value):
        assert self.client.write_single_register(self.first + offset, value)

    def read(self, offset):
        return (self.client.read_holding_registers(self.first + offset) or [None])[0]

    def code(self, part):
        """As docs/plc.md tells a PLC to. 0 while there is no verdict."""
        slot = self.read(16 + part % 16)
        return slot & 0x000F if slot & 0xFFF0 == part & 0xFFF0 else 0

    def verdict(self, part):
        return until(lambda: self.code(part), f"the verdict of {part}")


def video(path, images):
    """With a `signal` trigger, each call takes its next frame."""
    size = images[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 5, size)
    for image in images:
        writer.write(image)
    writer.release()
    return str(path)


def bridge(stack, capture, broker, gates):
    """`linewatch bridge`, on both protocols. The stack stops it."""
    keys = {
        "gates": gates,
        "captures": [stack.address(capture)],
        "modbus": {"listen": stack.address("modbus")},
        "mqtt": {"broker": f"127.0.0.1:{broker.ports[0]}"},
        "http_listen": stack.address("bridge-http"),
    }
    (file := stack.folder / "bridge.yaml").write_text(json.dumps(keys))
    command, port = [*LINEWATCH, "bridge", file], stack.port("modbus")
    environment = variables(stack.values)
    return Process("bridge", stack.folder, command, lambda: listens(port), [port], environment)
