"""A capture service's cameras, from another process."""

from collections.abc import Mapping
from datetime import UTC
from typing import TypeVar

import grpc

from linewatch.capture.cameras import CameraState
from linewatch.transport.failures import BadMessageError, MissingError, OutageError
from linewatch.transport.rpc import bearer
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CameraServiceStub

Request = TypeVar("Request")
Response = TypeVar("Response")
_FINAL = {
    grpc.StatusCode.NOT_FOUND: MissingError,
    grpc.StatusCode.INVALID_ARGUMENT: BadMessageError,
}


class RemoteCameras:
    """`Cameras` over gRPC. Each call is tried once, and after an `OutageError` may be repeated."""

    def __init__(self, to: grpc.Channel, token: str = "", timeout_s: float = 10) -> None:
        self._stub = CameraServiceStub(to)
        self._metadata, self._timeout_s = tuple(bearer(token).items()), timeout_s

    def states(self) -> list[CameraState]:
        return [
            CameraState(
                each.name,
                each.source,
                each.station,
                each.trigger,
                tuple(each.faults),
                each.fps,
                each.frames,
                each.dropped,
                each.last_seen_at.ToDatetime(UTC) if each.HasField("last_seen_at") else None,
                dict(each.tags),
            )
            for each in self._call(self._stub.ListCameras, pb.ListCamerasRequest()).cameras
        ]

    def trigger(self, camera: str, key: str = "", tags: Mapping[str, str] | None = None) -> str:
        request = pb.TriggerRequest(camera=camera, idempotency_key=key, tags=tags)
        return self._call(self._stub.Trigger, request).frame_id

    def stations(self) -> list[str]:
        return list(self._call(self._stub.ListStations, pb.ListStationsRequest()).stations)

    def switch(self, camera: str, station: str) -> None:
        request = pb.SwitchStationRequest(camera=camera, station=station)
        self._call(self._stub.SwitchStation, request)

    def picture(self, camera: str, max_side_px: int = 0) -> bytes | None:
        request = pb.GetPictureRequest(camera=camera, max_side_px=max_side_px)
        return self._call(self._stub.GetPicture, request).jpeg or None

    def _call(
        self, call: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        try:
            return call(request, timeout=self._timeout_s, metadata=self._metadata)
        except grpc.RpcError as error:
            if kind := _FINAL.get(error.code()):
                raise kind(error.details()) from error
            raise OutageError("capture", f"{error.code().name}: {error.details()}") from error
