"""The gates' side of the services: triggers go to capture, and results come from Kafka."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from linewatch.bridge.gate import Gate
from linewatch.bridge.parts import Part, Reason, Sighting
from linewatch.capture.cameras import Cameras, CameraState
from linewatch.errors import LinewatchError
from linewatch.transport.clients.camera_client import RemoteCameras
from linewatch.transport.clients.submitting import channel
from linewatch.transport.failures import patiently
from linewatch.transport.kafka import broker, following, topics
from linewatch.transport.settings import Settings

_ASK_EVERY_S = 1
_GONE_AFTER_S = 3
log = logging.getLogger(__name__)


class _Result(BaseModel):
    id: str
    verdict: Literal["pass", "fail", "unreadable"]
    captured_at: AwareDatetime
    sequence: int


def sighting_of(result_json: bytes) -> Sighting:
    result = _Result.model_validate_json(result_json)
    taken_s = time.monotonic() - (time.time() - result.captured_at.timestamp())
    return Sighting(result.id, Reason[result.verdict.upper()], taken_s, result.sequence)


class Line:
    """Make it in the gates' event loop. Each of `jobs` needs a thread, and never returns."""

    def __init__(self, gates: Sequence[Gate], captures: Sequence[str], settings: Settings) -> None:
        self._gates = {gate.settings.camera: gate for gate in gates}
        self._settings, self._hand_over = settings, asyncio.get_running_loop().call_soon_threadsafe
        self._owners: dict[str, tuple[Cameras, CameraState, float]] = {}
        self._reading, self._kafka_answered_s = False, float("-inf")
        self.jobs: list[Callable[[], None]] = [
            partial(patiently, self._read_results),
            partial(patiently, self._watch_kafka),
        ]
        timeout_s = max(_GONE_AFTER_S, *(gate.settings.deadline_ms / 1000 for gate in gates))
        for address in captures:
            cameras = RemoteCameras(channel(address, settings), settings.token, timeout_s)
            self.jobs.append(partial(patiently, partial(self._watch_cameras, cameras)))
        for gate in gates:
            # A pool each, so that a capture that hangs holds up no other gate.
            gate.on_trigger = partial(self._ask, gate, ThreadPoolExecutor(8))

    def hindrance(self, gate: Gate) -> str | None:
        """Why a part that came now could not be judged."""
        since_s = time.monotonic() - _GONE_AFTER_S
        _, state, seen_s = self._owners.get(gate.settings.camera, (None, None, since_s))
        if state is None or seen_s <= since_s:
            return "no capture service that answers has this camera"
        if state.faults:
            return f"the camera is {' and '.join(state.faults)}"
        if not self._reading or self._kafka_answered_s <= since_s:
            return "the results cannot be read"
        return None

    def _ask(self, gate: Gate, pool: ThreadPoolExecutor, part: Part) -> None:
        if not (owner := self._owners.get(gate.settings.camera)):
            gate.decide(part, Reason.NO_FRAME)
        elif not gate.camera_triggers_itself:
            pool.submit(self._photograph, gate, owner[0], part)

    def _photograph(self, gate: Gate, cameras: Cameras, part: Part) -> None:
        """It is tried once, since the belt has moved on by a second try."""
        try:
            if not part.reason:
                cameras.trigger(gate.settings.camera, part.key, {"part": str(part.number)})
        except LinewatchError as error:
            log.warning("No frame of part %s: %s", part.number, error)
            self._hand_over(gate.decide, part, Reason.NO_FRAME)

    def _watch_cameras(self, cameras: Cameras) -> None:
        while True:
            for state in cameras.states():
                self._hand_over(self._note, cameras, state)
            time.sleep(_ASK_EVERY_S)

    def _note(self, cameras: Cameras, state: CameraState) -> None:
        if gate := self._gates.get(state.name):
            self._owners[state.name] = cameras, state, time.monotonic()
            gate.camera_triggers_itself = state.trigger not in {"rate", "signal", "settle"}

    def _watch_kafka(self) -> None:
        """A reader's poll is as silent in an outage as on an idle line."""
        with broker.consumer(self._settings) as client:
            parts = broker.partitions(client, self._settings.topic(topics.RESULTS))
            while True:
                client.end_offsets(parts, broker.TIMEOUT_MS)
                self._kafka_answered_s = time.monotonic()
                time.sleep(_ASK_EVERY_S)

    def _read_results(self) -> None:
        self._reading = False
        with following.reader(self._settings, topics.RESULTS, from_start=False) as client:
            self._reading = True
            while True:
                for message in following.poll(client):
                    if gate := self._gates.get(broker.headers_of(message).get("camera", "")):
                        with suppress(ValidationError):  # its part will be late
                            self._hand_over(gate.see, sighting_of(message.value or b""))
