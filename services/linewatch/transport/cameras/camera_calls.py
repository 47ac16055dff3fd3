"""The gRPC calls on this capture service's cameras."""

import grpc

from linewatch.capture.cameras import Cameras
from linewatch.records import check_tags
from linewatch.transport.rpc import refusing
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CameraServiceServicer

Context = grpc.ServicerContext


class CameraCalls(CameraServiceServicer):
    def __init__(self, cameras: Cameras) -> None:
        self._cameras = cameras

    def ListCameras(
        self, request: pb.ListCamerasRequest, context: Context
    ) -> pb.ListCamerasResponse:
        return pb.ListCamerasResponse(
            cameras=[pb.CameraState(**vars(each)) for each in self._cameras.states()]
        )

    def Trigger(self, request: pb.TriggerRequest, context: Context) -> pb.TriggerResponse:
        with refusing(context):
            check_tags(request.tags)  # before millions of them are copied
            frame_id = self._cameras.trigger(request.camera, request.idempotency_key, request.tags)
        return pb.TriggerResponse(frame_id=frame_id)

    def ListStations(
        self, request: pb.ListStationsRequest, context: Context
    ) -> pb.ListStationsResponse:
        with refusing(context):
            return pb.ListStationsResponse(stations=self._cameras.stations())

    def SwitchStation(
        self, request: pb.SwitchStationRequest, context: Context
    ) -> pb.SwitchStationResponse:
        with refusing(context):
            self._cameras.switch(request.camera, request.station)
        return pb.SwitchStationResponse()

    def GetPicture(self, request: pb.GetPictureRequest, context: Context) -> pb.GetPictureResponse:
        with refusing(context):
            jpeg = self._cameras.picture(request.camera, request.max_side_px)
        return pb.GetPictureResponse(jpeg=jpeg or b"")
