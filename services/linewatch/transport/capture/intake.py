"""The capture service: checks a frame, fixes its ticket, stores it and queues it."""

import hashlib
import itertools
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

import grpc

from linewatch import records
from linewatch.capture.decoding import check_header
from linewatch.errors import UnreadableError
from linewatch.transport import stages
from linewatch.transport.capture.awaiting import Verdicts
from linewatch.transport.capture.backlog import Backlog
from linewatch.transport.failures import BadMessageError, ConflictError, MissingError, OutageError
from linewatch.transport.kafka.broker import Sender
from linewatch.transport.parcel import check_origin
from linewatch.transport.probes import Health
from linewatch.transport.rpc import refusing
from linewatch.transport.settings import Settings
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import FRAMES, Store
from linewatch.transport.telemetry import working_on
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceServicer
from linewatch.transport.work import archive, outlet

# Past this, the camera that has been quiet longest counts from 0 again, as after a restart.
MAX_COUNTED_CAMERAS = 10_000
MAX_WAIT_S = 120


class Intake(CaptureServiceServicer):
    def __init__(self, settings: Settings, store: Store, sender: Sender, health: Health) -> None:
        self._settings, self._store, self._sender, self._health = settings, store, sender, health
        self._catalogue = Catalogue(store)
        self._sequence_of = lru_cache(MAX_COUNTED_CAMERAS)(lambda _camera: itertools.count())
        self._counting = threading.Lock()
        self._verdicts = Verdicts(settings)
        self.backlog = Backlog(settings)

    def Submit(self, request: pb.SubmitRequest, context: grpc.ServicerContext) -> pb.SubmitResponse:
        with refusing(context):
            ticket = self.accept(request.frame, _headers(context))
        return pb.SubmitResponse(ticket=ticket)

    def SubmitStream(
        self, request_iterator: Iterator[pb.SubmitStreamRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.SubmitStreamResponse]:
        for request in request_iterator:
            with refusing(context):
                ticket = self.accept(request.frame, _headers(context))
            yield pb.SubmitStreamResponse(ticket=ticket)

    def Inspect(
        self, request: pb.InspectRequest, context: grpc.ServicerContext
    ) -> pb.InspectResponse:
        frame_id, deadline = _frame_id(request.frame), time.monotonic() + MAX_WAIT_S
        with refusing(context), self._verdicts.expecting(frame_id) as results:
            ticket = self.accept(request.frame, _headers(context), frame_id)
            while context.is_active() and time.monotonic() < deadline:
                with suppress(queue.Empty):
                    verdict, result = results.get(timeout=1)
                    return pb.InspectResponse(ticket=ticket, verdict=verdict, result_json=result)
        late = f"Frame {frame_id} is acknowledged, but has no result yet."
        return context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, late)

    def Report(self, request: pb.ReportRequest, context: grpc.ServicerContext) -> pb.ReportResponse:
        with refusing(context):
            self.report(request.event_json)
        return pb.ReportResponse()

    def report(self, event_json: str) -> None:
        outlet.report(self._sender, event_json)

    def accept(
        self, frame: pb.Submission, headers: Mapping[str, str] | None = None, frame_id: str = ""
    ) -> pb.Ticket:
        frame_id = frame_id or _frame_id(frame)
        with self._health.watching(), working_on("capture", frame_id, headers or {}):
            if self._health.stopping.is_set():
                raise OutageError("capture", "it is shutting down.")
            image = frame.image
            _check(frame, image, self._settings.max_frame_mb)
            station = self._catalogue.current(frame.station)
            self.backlog.admit()
            sha256 = hashlib.sha256(image).hexdigest()
            if not (work := self._earlier(frame, frame_id, sha256)):
                ticket = self._ticket(frame, frame_id)
                ticket.station_version, ticket.model = station.version, station.model
                ticket.image_sha256 = sha256
                work = archive.keep(self._store, ticket, image)
            if frame.HasField("unreadable"):
                work.unreadable.CopyFrom(frame.unreadable)
            first = stages.route(self._catalogue.version(work.ticket.station_version))[0]
            outlet.forward(self._sender, self._store, first, work)
            return work.ticket

    def _earlier(self, frame: pb.Submission, frame_id: str, sha256: str) -> pb.Work | None:
        """A repeat keeps its first ticket. It is queued again, in case the first was not."""
        if not frame.idempotency_key:
            return None
        try:
            work = archive.find(self._store, frame_id, (FRAMES,))
        except MissingError:
            return None
        if (work.ticket.image_sha256, work.ticket.station) != (sha256, frame.station):
            raise ConflictError("This camera has used this key for another image or station.")
        return work

    def _ticket(self, frame: pb.Submission, frame_id: str) -> pb.Ticket:
        camera = _camera(frame)
        with self._counting:
            counted = next(self._sequence_of(camera))
        ticket = pb.Ticket(
            frame_id=frame_id,
            camera=camera,
            source=frame.source,
            sequence=frame.sequence if frame.HasField("sequence") else counted,
            video_frame=frame.video_frame if frame.HasField("video_frame") else None,
            captured_at=frame.captured_at,
            tags=frame.tags,
            station=frame.station,
            trigger=frame.trigger,
        )
        if not frame.HasField("captured_at"):
            ticket.captured_at.GetCurrentTime()
        return ticket


def _camera(frame: pb.Submission) -> str:
    return frame.camera or "local"


def _frame_id(frame: pb.Submission) -> str:
    """Longer names than these are refused, so it need not tell them apart."""
    return records.frame_id(_camera(frame)[:1000], frame.idempotency_key[:1000])


def _headers(context: grpc.ServicerContext) -> dict[str, str]:
    return {name: str(value) for name, value in context.invocation_metadata()}


def _check(frame: pb.Submission, image: bytes, max_frame_mb: int) -> None:
    """A damaged image is let in: it must raise an `unreadable` alarm."""
    if len(image) > max_frame_mb * 2**20:
        raise BadMessageError(f"The image is over the limit of {max_frame_mb} MiB.")
    check_origin(frame, frame.unreadable)
    try:
        check_header(image)
    except UnreadableError as error:
        if error.cause == "too large":
            raise BadMessageError(f"The image is {error}.") from error
