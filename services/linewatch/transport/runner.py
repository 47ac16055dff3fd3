"""The one runner: it makes a service of capture, of any stage, or of all of them."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NoReturn

from linewatch.allocation import share_freed_memory
from linewatch.errors import LinewatchError, suggestion
from linewatch.transport import metrics, telemetry
from linewatch.transport.cameras import camera_service
from linewatch.transport.cameras.couriers import Destination
from linewatch.transport.capture.intake import Intake
from linewatch.transport.failures import OutageError, patiently
from linewatch.transport.inference.backends import backends_for
from linewatch.transport.kafka import topics
from linewatch.transport.kafka.broker import Sender
from linewatch.transport.kafka.consuming import Loop
from linewatch.transport.probes import Health, serve_probes
from linewatch.transport.rpc import Server
from linewatch.transport.settings import Settings
from linewatch.transport.stages import STAGES
from linewatch.transport.storage import retention
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2_grpc as services
from linewatch.transport.work.stage_calls import StageCalls
from linewatch.transport.work.worker import Worker

# The largest tile that detect sends a model, in colour, is smaller.
_MODEL_MESSAGE_MB = 256
log = logging.getLogger(__name__)

Jobs = list[Callable[[], None]]


def serve(service: str, settings: Settings) -> NoReturn:
    """Run until SIGTERM or SIGINT, then drain and exit."""
    if service not in (known := ["capture", *STAGES, "console", "model", "all"]):
        raise LinewatchError(f"There is no service '{service}'. {suggestion(service, known)}")
    telemetry.start_logs(service, settings)
    share_freed_memory()
    parts = ["capture", *STAGES, "console"] if service == "all" else [service]
    health = Health(parts, settings.stuck_after_s)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=health.stopping.set).start())
    largest_mb = _MODEL_MESSAGE_MB if service == "model" else settings.max_frame_mb + 1
    # The console's TLS settings are those of a client of capture. Its own gRPC has only health.
    plain = replace(settings, tls_cert_file=None, tls_key_file=None, tls_ca_file=None)
    server = Server(plain if service == "console" else settings, largest_mb)
    build = _at_the_line if settings.upstream else _model if service == "model" else _line
    names, jobs = build(parts, settings, server, health)
    serve_probes(settings.http_listen, health)
    server.start(names)
    log.info("Listening on %s", settings.listen)
    with telemetry.exporting_traces(service, settings):
        succeeded = _supervise(jobs, server, health, settings.drain_s)
    log.info("Stopped")
    os._exit(0 if succeeded else 2)  # a normal exit would wait for ever on a frame that hangs


def _supervise(jobs: Jobs, server: Server, health: Health, drain_s: float) -> bool:
    """If one job fails, all stop."""
    failed = threading.Event()

    def guarded(job: Callable[[], None]) -> None:
        try:
            job()
        except OutageError as error:  # raised only once we are stopping
            log.warning("Stopping without %s", error)
        except BaseException as error:
            log.critical("%s", error, exc_info=not isinstance(error, LinewatchError))
            failed.set()
            health.stopping.set()

    threads = [threading.Thread(target=guarded, args=[job], daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    while not health.ready and not health.stopping.wait(0.05):
        pass
    if health.ready:
        server.set_serving(True)
        log.info("Ready")
    while not health.stopping.wait(1):  # a signal that another thread took is handled on waking
        pass
    server.set_serving(False)
    deadline = time.monotonic() + drain_s + 3
    server.grpc.stop(drain_s).wait()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return not failed.is_set()


def _line(
    parts: list[str], settings: Settings, server: Server, health: Health
) -> tuple[list[str], Jobs]:
    store, sender = Store(settings), Sender(settings)
    catalogue, backends = Catalogue(store), backends_for(settings)
    names: list[str] = []
    jobs: Jobs = []
    rig = None

    def connect() -> None:
        topics.ensure(settings)
        store.ensure_bucket()
        sender.connect()

    def capture(intake: Intake) -> None:
        patiently(connect, health.stopping.is_set)
        patiently(partial(retention.ensure, store, settings), health.stopping.is_set)
        intake.backlog.start()
        health.set_ready("capture")

    def consume(worker: Worker) -> None:
        metrics.DEAD_LETTERS.labels(worker.stage)  # so that the first one shows as an increase
        patiently(connect, health.stopping.is_set)
        Loop(worker.stage, worker.handle, settings, health).run()

    for part in parts:
        metrics.FRAMES.labels(part)
    if "capture" in parts:
        intake = Intake(settings, store, sender, health)
        services.add_CaptureServiceServicer_to_server(intake, server.grpc)
        names.append("linewatch.v1.CaptureService")
        jobs.append(partial(capture, intake))
        here = Destination(intake.accept, intake.report, lambda: list(catalogue.names()))
        rig, camera_jobs = camera_service.camera_jobs(settings, here, server, health)
        jobs += camera_jobs
        names.append(camera_service.SERVICE_NAME)
    if workers := {p: Worker(p, store, catalogue, sender, backends) for p in parts if p in STAGES}:
        services.add_StageServiceServicer_to_server(StageCalls(workers), server.grpc)
        names.append("linewatch.v1.StageService")
        jobs += [partial(consume, worker) for worker in workers.values()]
    if "console" in parts:
        from linewatch.transport.console.console_service import console_jobs

        jobs += console_jobs(settings, store, sender, health, rig)
    return names, jobs


def _at_the_line(
    parts: list[str], settings: Settings, server: Server, health: Health
) -> tuple[list[str], Jobs]:
    if parts != ["capture"] or not settings.cameras_file:
        raise LinewatchError("--upstream is for `serve capture` with a --cameras-file.")
    to = camera_service.upstream(settings)
    _, jobs = camera_service.camera_jobs(settings, to, server, health)
    return [camera_service.SERVICE_NAME], [*jobs, partial(health.set_ready, "capture")]


def _model(
    _: list[str], settings: Settings, server: Server, health: Health
) -> tuple[list[str], Jobs]:
    from linewatch.transport.inference.kserve_server import SERVICE_NAME, ModelService

    service = ModelService(Catalogue(Store(settings)), health)
    service.add_to(server.grpc)

    def load() -> None:
        patiently(service.load_published, health.stopping.is_set)
        health.set_ready("model")

    return [SERVICE_NAME], [load]
