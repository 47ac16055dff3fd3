"""A stage's gRPC call, which works on the request's own data and publishes nothing."""

import uuid
from collections.abc import Mapping

import grpc

from linewatch.errors import suggestion
from linewatch.published import result_json
from linewatch.station import Station
from linewatch.transport import stages
from linewatch.transport.failures import BadMessageError
from linewatch.transport.parcel import Parcel, check_origin
from linewatch.transport.rpc import refusing
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import StageServiceServicer
from linewatch.transport.work.worker import Worker


class StageCalls(StageServiceServicer):
    def __init__(self, workers: Mapping[str, Worker]) -> None:
        self._workers = workers

    def Process(
        self, request: pb.ProcessRequest, context: grpc.ServicerContext
    ) -> pb.ProcessResponse:
        with refusing(context):
            worker, work = self._worker(request.stage), request.work
            if work.image.key or work.prepared.key or work.objects.key:
                raise BadMessageError("A call must hold data, not keys.")
            check_origin(work.ticket, work.unreadable)
            parcel = Parcel(work, _complete(work.ticket, worker), worker.store)
            outcome = stages.run(worker.stage, parcel, worker.backends)
        result = b"" if isinstance(outcome, str) else result_json(outcome)
        return pb.ProcessResponse(work=work, result_json=result.decode())

    def _worker(self, stage: str) -> Worker:
        if not stage and len(self._workers) == 1:
            return next(iter(self._workers.values()))
        if stage not in self._workers:
            hint = suggestion(stage[:100], self._workers)
            raise BadMessageError(f"No stage {stage[:100]!r} is served here. {hint}")
        return self._workers[stage]


def _complete(ticket: pb.Ticket, worker: Worker) -> Station:
    """Fill in what capture would have."""
    version = ticket.station_version
    catalogue = worker.catalogue
    station = catalogue.version(version) if version else catalogue.current(ticket.station)
    ticket.station_version = station.version
    ticket.frame_id = ticket.frame_id or uuid.uuid4().hex
    if not ticket.HasField("captured_at"):
        ticket.captured_at.GetCurrentTime()
    return station
