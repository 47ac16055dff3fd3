"""Running models on Triton or KServe, spread over every address behind their names."""

import socket
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tritonclient.grpc as triton
from numpy.typing import NDArray
from tritonclient.utils import InferenceServerException

from linewatch.boxes import Pixels
from linewatch.transport.failures import BadMessageError, CrashError, OutageError
from linewatch.transport.inference.shapes import filled
from linewatch.transport.rpc import bearer
from linewatch.transport.settings import Settings, addresses

# gRPC itself looks a name up again only when a connection fails, so new pods would sit idle.
RESOLVE_EVERY_S = 2.0
_SHUN_S = 5.0
# The answers that the request itself may have caused.
_SUSPICIOUS = {"StatusCode.INVALID_ARGUMENT", "StatusCode.INTERNAL", "StatusCode.UNKNOWN"}
_GONE = {"StatusCode.UNAVAILABLE", "StatusCode.DEADLINE_EXCEEDED", "StatusCode.CANCELLED"}
_DEPENDENCY = "the inference server"

Outputs = dict[str, NDArray[Any]]


@dataclass
class _Server:
    client: Any
    in_flight: int = 0
    used_at: float = 0
    shunned_until: float = 0
    # The models that it has run since any server last fell over.
    proven: set[str] = field(default_factory=set)


class Servers:
    """Each request goes to the address with the fewest in flight. Threads may share this."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._headers = bearer(settings.inference_token)
        self._servers: dict[tuple[str, str], _Server] = {}
        self._resolved_at = -float("inf")
        self._lock = threading.Lock()

    def model(self, name: str) -> "RemoteModel":
        return RemoteModel(self, name)

    def infer(self, name: str, images: Pixels) -> Outputs:
        self._resolve()
        failure: object = f"{self._settings.inference} has no address."
        for _ in range(len(self._servers)):
            with self._lock:
                now = time.monotonic()
                server = min(
                    self._servers.values(),
                    key=lambda s: (s.shunned_until > now, s.in_flight, s.used_at),
                )
                server.in_flight, server.used_at = server.in_flight + 1, now
            sent = False
            try:
                if name not in server.proven:
                    self._run_blank(server.client, name)
                    server.proven.add(name)
                sent = True
                return self._blaming(server.client, name, images)
            except InferenceServerException as error:
                server.shunned_until, failure = time.monotonic() + _SHUN_S, error
                if sent and error.status() in _SUSPICIOUS | _GONE:
                    # The next server might fall too, or have gone with this one.
                    for each in self._servers.values():
                        each.proven.clear()
                    raise CrashError(_DEPENDENCY, error) from error
            finally:
                with self._lock:
                    server.in_flight -= 1
        raise OutageError(_DEPENDENCY, failure)

    def lacking(self, names: list[str]) -> list[str]:
        """The models that some address does not have ready."""
        self._resolve()
        if not self._servers:
            raise OutageError(_DEPENDENCY, f"{self._settings.inference} has no address.")
        options = {"headers": self._headers, "client_timeout": 10}
        clients = [server.client for server in self._servers.values()]
        try:
            for client in clients:
                client.is_server_live(**options)
            return [n for n in names if not all(c.is_model_ready(n, **options) for c in clients)]
        except InferenceServerException as error:
            raise OutageError(_DEPENDENCY, error) from error

    def _blaming(self, client: Any, name: str, images: Pixels) -> Outputs:
        """The frame is to blame only if it fails twice, and a blank input works after each."""
        for _ in range(2):
            try:
                return self._call(client, name, images)
            except InferenceServerException as error:
                if error.status() not in _SUSPICIOUS:
                    raise
                failure = error
            self._run_blank(client, name)
        raise BadMessageError(f"The model refuses this frame: {failure.message()}")

    def _run_blank(self, client: Any, name: str) -> None:
        described = client.get_model_metadata(name, headers=self._headers, client_timeout=10)
        self._call(client, name, np.zeros(filled(described.inputs[0].shape), np.uint8))

    def _call(self, client: Any, name: str, images: Pixels) -> Outputs:
        tensor = triton.InferInput("images", list(images.shape), "UINT8")
        tensor.set_data_from_numpy(images)
        timeout_s = self._settings.inference_timeout_s
        answer = client.infer(name, [tensor], headers=self._headers, client_timeout=timeout_s)
        return {each.name: answer.as_numpy(each.name) for each in answer.get_response().outputs}

    def _resolve(self) -> None:
        if self._servers and time.monotonic() - self._resolved_at < RESOLVE_EVERY_S:
            return
        self._resolved_at = time.monotonic()
        found = []
        for host, port in addresses(self._settings.inference):
            try:
                answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            except OSError:  # a name server's outage must not cost us the addresses we have
                found += [key for key in self._servers if key[0] == host]
                continue
            places = ((str(answer[4][0]), answer[4][1]) for answer in answers)
            found += [(host, f"[{ip}]:{n!s}" if ":" in ip else f"{ip}:{n!s}") for ip, n in places]
        with self._lock:
            self._servers = {key: self._servers.get(key) or self._connect(*key) for key in found}

    def _connect(self, host: str, address: str) -> _Server:
        settings = self._settings
        files = settings.inference_ca_file, settings.inference_key_file
        client = triton.InferenceServerClient(
            address,
            ssl=bool(settings.inference_tls or any(files)),
            root_certificates=settings.inference_ca_file,
            private_key=settings.inference_key_file,
            certificate_chain=settings.inference_cert_file,
            channel_args=[
                ("grpc.max_send_message_length", -1),
                ("grpc.max_receive_message_length", -1),
                ("grpc.max_reconnect_backoff_ms", 1000),
                ("grpc.default_authority", host),  # the name that the certificate must hold
            ],
        )
        return _Server(client)


@dataclass(frozen=True)
class RemoteModel:
    """A `Backend`."""

    servers: Servers
    name: str

    def infer(self, images: Pixels) -> Outputs:
        return self.servers.infer(self.name, images)
