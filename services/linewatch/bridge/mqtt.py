"""The gates as MQTT topics.

Nothing is queued or retained: the session is clean and we publish at QoS 0. After an outage, an
old trigger would photograph another part, and an old verdict or heartbeat would mislead.
"""

import asyncio
import logging
import re
import socket
import ssl
import sys
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import BaseModel, Field, StrictInt
from pydantic_core import to_json

from linewatch.bounded import read_secret
from linewatch.bridge.bridge_file import Mqtt
from linewatch.bridge.gate import Gate
from linewatch.bridge.parts import Number, Part, Reason
from linewatch.bridge.pulse import Pulse
from linewatch.errors import LinewatchError
from linewatch.transport import metrics
from linewatch.transport.settings import addresses

_KEEP_ALIVE_S = 5
MAX_TRIGGER_BYTES = 4096
MAX_PART_CHARACTERS = 64
log = logging.getLogger(__name__)


class _Trigger(BaseModel):
    part: (
        Annotated[StrictInt, Field(ge=-(2**63), lt=2**64)]
        | Annotated[str, Field(min_length=1, max_length=MAX_PART_CHARACTERS)]
    )


def part_number(payload: bytes) -> Number | None:
    r"""A PLC's string often comes with the rest of its buffer, as zeros.

    >>> [part_number(p) for p in (b'{"part": 17}', b"17\0\0", b"017", b"A-1", b"{", b"")]
    [17, 17, '017', 'A-1', None, None]
    """
    if len(payload := payload.rstrip(b"\0")) > MAX_TRIGGER_BYTES:
        return None
    try:
        text = payload.decode("utf-8-sig").strip("\0 \t\r\n")
        if text.startswith("{"):
            return _Trigger.model_validate_json(text).part
        return _Trigger(part=int(text) if re.fullmatch("0|[1-9][0-9]*", text) else text).part
    except ValueError:
        return None


class Topics:
    """Make it in the gates' event loop. paho's thread hands each message over to that loop."""

    def __init__(self, settings: Mqtt, gates: Sequence[Gate], pulse: Pulse) -> None:
        self._gates, self._pulse, self._loop = gates, pulse, asyncio.get_running_loop()
        self._listening = self._complained = False
        self._client = client = _client(settings)
        client.on_connect = lambda _, __, flags, code, more: self._connected(code)
        client.on_subscribe = lambda _, __, number, codes, more: self._subscribed(codes)
        client.on_connect_fail = lambda *_: self._complain(sys.exception())
        client.on_disconnect = lambda _, __, flags, code, more: self._disconnected(code)
        for gate in gates:
            gate.on_verdict.append(partial(self._announce, gate))
            for leaf in ("trigger", "reset"):
                client.message_callback_add(
                    f"{gate.settings.root}/{leaf}", partial(self._heard, gate)
                )
        client.connect_async(*addresses(settings.broker)[0], _KEEP_ALIVE_S)
        client.loop_start()

    def beat(self) -> None:
        """A heartbeat also says that triggers are heard."""
        for gate in self._gates if self._listening else ():
            self._publish(gate, "heartbeat", beat=self._pulse.beat, ready=gate.ready)

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _announce(self, gate: Gate, part: Part) -> None:
        assert part.reason
        self._publish(
            gate,
            "verdict",
            part=part.number,
            verdict="pass" if part.reason is Reason.PASS else "reject",
            code=part.reason.value,
            reason=part.reason.name.lower(),
            frame_id=part.frame_id,
        )

    def _publish(self, gate: Gate, leaf: str, **fields: object) -> None:
        state = {"stop": gate.stop, "rejects_in_a_row": gate.rejects_in_a_row}
        body = fields | state | {"session": self._pulse.session, "format_version": 1}
        self._client.publish(f"{gate.settings.root}/{leaf}", to_json(body))

    def _heard(self, gate: Gate, _: Client, __: object, message: MQTTMessage) -> None:
        if message.retain:
            log.warning("Ignoring the retained message on %s", message.topic)
        elif message.topic.endswith("/reset"):
            self._loop.call_soon_threadsafe(gate.reset)
        else:
            self._loop.call_soon_threadsafe(gate.trigger, part_number(bytes(message.payload)))

    def _disconnected(self, code: ReasonCode) -> None:
        if code.is_failure:  # MQTT 3.1.1 gives no reason
            self._complain("the connection was lost")

    def _connected(self, code: ReasonCode) -> None:
        client = self._client
        if code.is_failure:
            self._complain(code)
            return
        if isinstance(link := client.socket(), socket.socket):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        roots = [gate.settings.root for gate in self._gates]
        client.subscribe([(f"{r}/{leaf}", 0) for r in roots for leaf in ("trigger", "reset")])

    def _subscribed(self, codes: list[ReasonCode]) -> None:
        if any(code.is_failure for code in codes):
            self._complain("it refuses our subscriptions")
        else:
            self._listening, self._complained = True, False
            log.info("Connected to the MQTT broker")

    def _complain(self, cause: object) -> None:
        metrics.OUTAGES.labels("MQTT").inc()
        if not self._complained:
            log.warning("Waiting for the MQTT broker: %s", cause)
        self._listening, self._complained = False, True


def _client(settings: Mqtt) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, clean_session=True)
    client.reconnect_delay_set(1, 1)
    try:
        if settings.username:
            file = settings.password_file
            password = read_secret(file).strip() if file else None
            client.username_pw_set(settings.username, password)
        if settings.tls or settings.ca_file or settings.cert_file:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                context.load_cert_chain(settings.cert_file, settings.key_file)
            client.tls_set_context(context)
    except ssl.SSLError as error:
        raise LinewatchError(f"MQTT's TLS files are not matching PEM files: {error}") from None
    except OSError as error:
        raise LinewatchError(f"Cannot read MQTT's password or keys: {error.strerror}.") from None
    return client
