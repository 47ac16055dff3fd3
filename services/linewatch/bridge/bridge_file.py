"""The bridge file: the gates, and how the PLC reaches them."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from linewatch.console.access import is_loopback
from linewatch.records import MAX_CAMERA_CHARACTERS
from linewatch.station.section import Section, validated
from linewatch.station.yaml_file import read_mapping
from linewatch.transport.settings import addresses

REGISTERS_A_GATE = 32
MAX_GATES = 64


def _one_address(text: str) -> str:
    found = addresses(text, "An address in the bridge file")
    if len(found) != 1 or not found[0][1]:
        raise ValueError("give one HOST:PORT, with a port above 0")
    return text


def _existing(path: Path) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113  Path's own raises if the name is too long.
        raise ValueError("there is no such file")
    return path


_Address = Annotated[str, Field(max_length=300), AfterValidator(_one_address)]
_File = Annotated[Path, AfterValidator(_existing)]
_Milliseconds = Annotated[int, Field(ge=1, le=600_000)]


class GateSettings(Section):
    camera: Annotated[str, Field(min_length=1, max_length=MAX_CAMERA_CHARACTERS)]
    """Its name in the cameras file."""
    deadline_ms: _Milliseconds = 500
    """From the trigger. A part with no verdict by then is a reject."""
    window_ms: _Milliseconds | None = None
    """How far a frame's time may be from its trigger's. Default: 80 if the camera triggers itself,
    else any distance."""
    hold_ms: _Milliseconds = 2000
    """How long a verdict stays in the registers, and its part number stays taken."""
    stop_after: Annotated[int, Field(ge=1, le=65535)] = 3
    """So many rejects in a row signal a stop."""
    first_register: Annotated[int, Field(ge=0, le=65536 - REGISTERS_A_GATE)] = 0
    """Where the gate's 32 registers begin, clear of every other gate's."""
    topic: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """Default: linewatch/CAMERA."""

    @property
    def root(self) -> str:
        return self.topic or f"linewatch/{self.camera}"


class Modbus(Section):
    listen: _Address = "127.0.0.1:5020"
    """As HOST:PORT."""
    allow_unauthenticated: bool = False
    """Needed to listen beyond loopback, since Modbus has no login."""

    @model_validator(mode="after")
    def _exposed_on_purpose(self) -> Self:
        if not self.allow_unauthenticated and not is_loopback(addresses(self.listen)[0][0]):
            raise ValueError(
                f"Modbus has no login, so anyone who can reach {self.listen} could trigger parts "
                "and clear a stop. Put it behind a firewall, and set allow_unauthenticated: true"
            )
        return self


class Mqtt(Section):
    broker: _Address = "127.0.0.1:1883"
    """As HOST:PORT."""
    username: str | None = None
    """The user to log in as."""
    password_file: _File | None = None
    """The file that holds that user's password."""
    tls: bool = False
    """A CA or certificate file implies it."""
    ca_file: _File | None = None
    """The broker's authority. Default: the system's."""
    cert_file: _File | None = None
    """Our client certificate."""
    key_file: _File | None = None
    """That certificate's key."""

    @model_validator(mode="after")
    def _come_in_pairs(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("give both cert_file and key_file")
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        return self


class BridgeFile(Section):
    format_version: Literal[1] = 1
    """The version of this file's format."""
    gates: Annotated[tuple[GateSettings, ...], Field(min_length=1, max_length=MAX_GATES)]
    """One for each camera."""
    modbus: Modbus | None = None
    """Serve the gates as Modbus TCP registers. `{}` takes the defaults."""
    mqtt: Mqtt | None = None
    """Serve the gates as MQTT topics. `{}` takes the defaults."""
    captures: Annotated[tuple[_Address, ...], Field(min_length=1, max_length=MAX_GATES)] = (
        "127.0.0.1:50051",
    )
    """The capture services that own the gates' cameras."""
    http_listen: _Address | None = None
    """For /metrics, /livez and /readyz."""

    @model_validator(mode="after")
    def _gates_stay_apart(self) -> Self:
        if not self.modbus and not self.mqtt:
            raise ValueError("the PLC needs a way in: add 'modbus: {}' or 'mqtt: {}'")
        if len({gate.camera for gate in self.gates}) < len(self.gates):
            raise ValueError("two gates have the same camera")
        firsts = sorted(gate.first_register for gate in self.gates)
        if self.modbus and any(b - a < REGISTERS_A_GATE for a, b in pairwise(firsts)):
            raise ValueError(f"each gate needs a first_register, {REGISTERS_A_GATE} or more apart")
        roots = [gate.root for gate in self.gates] if self.mqtt else []
        for root in roots:
            if roots.count(root) > 1 or {*root} & {*"+#$"} or not root.isprintable():
                raise ValueError(f"give {root!r} a topic of its own, with no +, # or $")
        return self


def load_bridge(path: Path) -> BridgeFile:
    title = f"{path} is not a valid bridge file"
    return validated(BridgeFile, read_mapping(path), title, has_secrets=True)
