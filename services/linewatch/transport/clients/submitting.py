"""A client of capture, which waits out push-back and outages."""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import grpc
import numpy as np

from linewatch.capture.decoding import read_file
from linewatch.capture.files import Shot
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.pixels import png
from linewatch.transport.failures import BadMessageError, ConflictError, OutageError, patiently
from linewatch.transport.rpc import bearer, pem
from linewatch.transport.settings import Settings, addresses
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub

Request = TypeVar("Request")
Response = TypeVar("Response")
_Code = grpc.StatusCode
_PASSING = {_Code.RESOURCE_EXHAUSTED, _Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.CANCELLED}
# A service that has never answered is more likely misnamed than down.
_FIRST_CONTACT_S = 10


def channel(
    address: str, settings: Settings, *, tls: bool = False, ca_file: Path | None = None
) -> grpc.Channel:
    if len(addresses(address, "--to")) != 1:
        raise LinewatchError("--to takes one HOST:PORT.")
    options = [("grpc.max_receive_message_length", -1), ("grpc.max_reconnect_backoff_ms", 1000)]
    files = ca_file or settings.tls_ca_file, settings.tls_key_file, settings.tls_cert_file
    if tls or any(files):
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(*map(pem, files)), options)
    return grpc.insecure_channel(address, options)


def submission(shot: Shot, station: str, tags: Mapping[str, str]) -> pb.Submission:
    """A file that cannot be read goes as an empty image, so that it alarms as unreadable."""
    frame, picture = shot
    try:
        if isinstance(picture, UnreadableError):
            raise picture
        if isinstance(picture, np.ndarray):
            picture = png(picture)
        image = picture if isinstance(picture, bytes) else read_file(Path(picture))
    except UnreadableError as error:
        if error.cause == "too large":
            raise BadMessageError(str(error)) from error
        image = b""
    return pb.Submission(
        image=image,
        station=station,
        camera=frame.camera,
        source=frame.source[-1000:],
        video_frame=frame.video_frame,
        tags=tags,
    )


class Client:
    """Raises `BadMessageError` if one frame is refused, and `LinewatchError` if all would be."""

    def __init__(self, to: grpc.Channel, token: str = "", patience_s: float = 600) -> None:
        self._stub = CaptureServiceStub(to)
        self._metadata = tuple(bearer(token).items())
        self._patience_s, self._answered = patience_s, False

    def submit(self, frame: pb.Submission) -> pb.Ticket:
        return self._send(self._stub.Submit, pb.SubmitRequest(frame=_keyed(frame))).ticket

    def inspect(self, frame: pb.Submission) -> pb.InspectResponse:
        return self._send(self._stub.Inspect, pb.InspectRequest(frame=_keyed(frame)))

    def report(self, event_json: str) -> None:
        self._send(self._stub.Report, pb.ReportRequest(event_json=event_json))

    def _send(
        self, call: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        began = time.monotonic()

        def attempt() -> Response:
            try:
                response = call(request, timeout=150, metadata=self._metadata)
            except grpc.RpcError as error:
                code, details = error.code(), error.details() or ""
                self._answered |= "failed to connect" not in details and "resolv" not in details
                # gRPC's own refusal of an oversized message has the code of push-back.
                if code == _Code.INVALID_ARGUMENT or "larger than max" in details:
                    raise BadMessageError(details) from error
                if code == _Code.ALREADY_EXISTS:
                    raise ConflictError(f"Capture answers {code.name}: {details}") from error
                if code in _PASSING:
                    raise OutageError("capture", details) from error
                raise LinewatchError(f"Capture answers {code.name}: {details}") from error
            self._answered = True
            return response

        def give_up() -> bool:
            limit_s = (
                self._patience_s if self._answered else min(self._patience_s, _FIRST_CONTACT_S)
            )
            return time.monotonic() - began > limit_s

        return patiently(attempt, give_up)


def _keyed(frame: pb.Submission) -> pb.Submission:
    """With a key, a retry of a frame that did arrive has the same id."""
    if frame.idempotency_key:
        return frame
    keyed = pb.Submission(idempotency_key=uuid.uuid4().hex)
    keyed.MergeFrom(frame)
    return keyed
