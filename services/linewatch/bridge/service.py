"""The bridge as a process. One event loop owns every gate, and beats only while it turns."""

import asyncio
import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import partial
from typing import NoReturn

from prometheus_client import Counter, Gauge

from linewatch.bridge.bridge_file import BridgeFile
from linewatch.bridge.gate import Gate
from linewatch.bridge.line import Line
from linewatch.bridge.modbus import serve_registers
from linewatch.bridge.mqtt import Topics
from linewatch.bridge.parts import Part, Reason
from linewatch.bridge.pulse import BEAT_S, Pulse
from linewatch.errors import LinewatchError
from linewatch.transport import telemetry
from linewatch.transport.probes import Health, serve_probes
from linewatch.transport.settings import Settings

_TICK_S = 0.01
_STUCK_AFTER_S = 10
_PARTS = Counter("linewatch_gate_parts", "Verdicts given to the PLC.", ["camera", "reason"])
_STOP = Gauge("linewatch_gate_stop", "1 while the gate signals a stop.", ["camera"])
_READY = Gauge("linewatch_gate_ready", "1 while the gate's parts can be judged.", ["camera"])
log = logging.getLogger(__name__)


def serve(file: BridgeFile, settings: Settings) -> NoReturn:
    """Run until SIGTERM or SIGINT."""
    telemetry.start_logs("bridge", settings)
    status = 0
    try:
        asyncio.run(_run(file, settings))
    except Exception as error:
        log.critical("%s", error, exc_info=not isinstance(error, LinewatchError))
        status = 2
    os._exit(status)  # a normal exit would wait for the threads of Line's jobs


async def _run(file: BridgeFile, settings: Settings) -> None:
    loop, health, pulse = asyncio.get_running_loop(), Health(["bridge"], _STUCK_AFTER_S), Pulse()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, health.stopping.set)
    gates = [_observed(Gate(each)) for each in file.gates]
    line = Line(gates, file.captures, settings)
    threads = ThreadPoolExecutor(len(line.jobs))
    jobs = [threads.submit(job) for job in line.jobs]
    async with AsyncExitStack() as stack:
        if file.modbus:
            server = await serve_registers(file.modbus.listen, gates, pulse)
            stack.push_async_callback(server.shutdown)
        if topics := file.mqtt and Topics(file.mqtt, gates, pulse):
            stack.callback(topics.close)
        if file.http_listen:
            serve_probes(file.http_listen, health)
        # Whatever else is down, since a reject tells the PLC more than a closed port does.
        health.set_ready("bridge")
        said: dict[Gate, str | None] = {}
        while not health.stopping.is_set():
            for job in filter(lambda job: job.done(), jobs):
                job.result()
            for gate in gates:
                gate.ready = not (hindrance := line.hindrance(gate))
                if said.get(gate, "") != hindrance:
                    state = f"not ready: {hindrance}" if hindrance else "ready"
                    log.info("The gate of %s is %s", gate.settings.camera, state)
                said[gate] = hindrance
            pulse.advance()
            if topics:
                topics.beat()
            with health.watching():
                await _keep_deadlines(gates, BEAT_S)
        for gate in gates:
            for part in gate.parts:
                gate.decide(part, Reason.LATE)


async def _keep_deadlines(gates: list[Gate], for_s: float) -> None:
    for _ in range(round(for_s / _TICK_S)):
        await asyncio.sleep(_TICK_S)
        for gate in gates:
            gate.expire()


def _observed(gate: Gate) -> Gate:
    camera = gate.settings.camera
    for reason in Reason:  # so that the first one shows as an increase
        _PARTS.labels(camera, reason.name.lower())
    _STOP.labels(camera).set_function(lambda: gate.stop)
    _READY.labels(camera).set_function(lambda: gate.ready)
    gate.on_verdict.append(partial(_record, gate))
    return gate


def _record(gate: Gate, part: Part) -> None:
    assert part.reason
    camera, reason = gate.settings.camera, part.reason.name.lower()
    _PARTS.labels(camera, reason).inc()
    if part.reason is not Reason.PASS:
        details = {"camera": camera, "frame_id": part.frame_id, "stop": gate.stop}
        log.info("Part %s is a reject: %s", part.number, reason, extra=details)
