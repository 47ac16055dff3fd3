"""Runs the cameras of a capture service, with their spool, calls and metrics."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from linewatch.capture.camera_file import load_cameras
from linewatch.capture.rig import Rig
from linewatch.capture.state import State
from linewatch.records import CameraFault, digest
from linewatch.transport.cameras.camera_calls import CameraCalls
from linewatch.transport.cameras.couriers import Destination, FrameCourier, carry_events
from linewatch.transport.cameras.spooling import Spool
from linewatch.transport.clients.camera_client import RemoteCameras
from linewatch.transport.clients.submitting import Client, channel
from linewatch.transport.probes import Health
from linewatch.transport.rpc import Server
from linewatch.transport.settings import Settings
from linewatch.transport.v1.inspection_pb2_grpc import add_CameraServiceServicer_to_server

SERVICE_NAME = "linewatch.v1.CameraService"


def upstream(settings: Settings) -> Destination:
    """The cluster's capture service, from a PC at the line."""
    authority = settings.upstream_ca_file
    to = channel(settings.upstream, settings, tls=settings.upstream_tls, ca_file=authority)
    client = Client(to, settings.token, patience_s=0)
    return Destination(client.submit, client.report, RemoteCameras(to, settings.token).stations)


def camera_jobs(
    settings: Settings, to: Destination, server: Server, health: Health
) -> tuple[Rig, list[Callable[[], None]]]:
    """With no cameras file, the calls are answered and nothing is written."""
    cameras = load_cameras(settings.cameras_file) if settings.cameras_file else ()
    folder = settings.state_dir / "capture" if settings.cameras_file else None
    state = State(folder)
    spool = Spool(folder and folder / "spool-v1", cameras, settings.spool_mb * 2**20, to.stations)
    rig = Rig(cameras, state, spool)
    add_CameraServiceServicer_to_server(CameraCalls(rig), server.grpc)
    if not folder:
        return rig, []
    REGISTRY.register(_Metrics(rig, spool))

    def run_cameras() -> None:
        rig.start()
        health.stopping.wait()
        rig.stop()

    outboxes = {digest(name): feed.outbox for name, feed in rig.feeds.items()}
    couriers = [
        FrameCourier(lane, outboxes.get(name), to, health.stopping)
        for name, lane in spool.lanes.items()
    ]
    carrying = [partial(courier.run, settings.workers) for courier in couriers]
    return rig, [run_cameras, partial(carry_events, spool, to, health.stopping), *carrying]


class _Metrics(Collector):
    """Only the cameras file names cameras, so these labels stay few."""

    def __init__(self, rig: Rig, spool: Spool) -> None:
        self._rig, self._spool = rig, spool

    def collect(self) -> Iterator[Metric]:
        fault = GaugeMetricFamily(
            "linewatch_camera_fault", "1 while the alarm is open.", labels=["camera", "cause"]
        )
        frames, dropped = (
            CounterMetricFamily(f"linewatch_camera_{name}", text, labels=["camera"])
            for name, text in (("frames", "Frames taken."), ("dropped_frames", "Frames lost."))
        )
        for camera in self._rig.states():
            frames.add_metric([camera.name], camera.frames)
            dropped.add_metric([camera.name], camera.dropped)
            for cause in get_args(CameraFault):
                fault.add_metric([camera.name, cause], cause in camera.faults)
        yield from (fault, frames, dropped)
        lanes, limit = self._spool.lanes.values(), self._spool.limit_bytes
        yield GaugeMetricFamily("linewatch_spool_frames", "Waiting on disk.", sum(map(len, lanes)))
        yield GaugeMetricFamily("linewatch_spool_bytes", "Their size.", sum(n.size for n in lanes))
        yield GaugeMetricFamily("linewatch_spool_limit_bytes", "Shared by the cameras.", limit)
