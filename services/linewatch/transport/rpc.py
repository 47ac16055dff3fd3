"""The gRPC server of every service: TLS, authentication, health, reflection and status codes."""

import hmac
import logging
import ssl
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from linewatch.capture.cameras import NoRoomError, UnknownCameraError
from linewatch.console.access import is_loopback
from linewatch.errors import LinewatchError
from linewatch.transport import metrics
from linewatch.transport.failures import ConflictError, FullError, MissingError, OutageError
from linewatch.transport.settings import Settings, addresses

# Further calls get RESOURCE_EXHAUSTED before their bodies are read, which bounds our memory.
MAX_CALLS = 32
_CODES = (
    (FullError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (NoRoomError, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (UnknownCameraError, grpc.StatusCode.NOT_FOUND),
    (OutageError, grpc.StatusCode.UNAVAILABLE),
    (MissingError, grpc.StatusCode.NOT_FOUND),
    (ConflictError, grpc.StatusCode.ALREADY_EXISTS),
    (LinewatchError, grpc.StatusCode.INVALID_ARGUMENT),
)
log = logging.getLogger(__name__)


@contextmanager
def refusing(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except LinewatchError as error:
        code = next(code for kind, code in _CODES if isinstance(error, kind))
        metrics.REFUSALS.labels(code.name).inc()
        if isinstance(error, OutageError):
            metrics.OUTAGES.labels(error.dependency).inc()
        # Escaping can triple it, and past 8 KiB a client sees RESOURCE_EXHAUSTED, and retries.
        context.abort(code, str(error).encode(errors="replace")[:2000].decode(errors="ignore"))


def pem(path: Path | None) -> bytes | None:
    return path.read_bytes() if path else None


def bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"} if token else {}


class _TokenCheck(grpc.ServerInterceptor):
    """Health needs no token, since a kubelet has none."""

    def __init__(self, token: str) -> None:
        self._expected = bearer(token)["authorization"].encode()

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        given = str(dict(details.invocation_metadata).get("authorization", "")).encode()
        is_health = details.method.startswith(f"/{health.SERVICE_NAME}/")
        if is_health or hmac.compare_digest(given, self._expected):
            return continuation(details)
        metrics.REFUSALS.labels("UNAUTHENTICATED").inc()
        return grpc.stream_stream_rpc_method_handler(
            lambda _, call: call.abort(grpc.StatusCode.UNAUTHENTICATED, "Wrong or missing token.")
        )


def check_exposure(settings: Settings) -> None:
    if settings.tls_ca_file and not settings.tls_cert_file:
        raise LinewatchError("--tls-ca-file needs --tls-cert-file and --tls-key-file.")
    if len(found := addresses(settings.listen)) != 1 or len(addresses(settings.http_listen)) != 1:
        raise LinewatchError("--listen and --http-listen take one HOST:PORT each.")
    if is_loopback(found[0][0]) or settings.allow_unauthenticated or settings.tls_ca_file:
        return
    if not settings.token:
        raise LinewatchError(
            f"Anyone who can reach {settings.listen} could call this service. Set LINEWATCH_TOKEN, "
            "or demand client certificates with --tls-ca-file, or say --allow-unauthenticated."
        )
    if not settings.tls_cert_file:
        log.warning("Without --tls-cert-file, the token crosses the network in the clear")


class Server:
    def __init__(self, settings: Settings, max_message_mb: int) -> None:
        check_exposure(settings)
        self._settings = settings
        self._health = health.HealthServicer()
        self._names: list[str] = []
        self.grpc = grpc.server(
            ThreadPoolExecutor(MAX_CALLS),
            interceptors=[_TokenCheck(settings.token)] if settings.token else [],
            options=[
                ("grpc.max_receive_message_length", max_message_mb * 2**20),
                ("grpc.so_reuseport", 0),
            ],
            maximum_concurrent_rpcs=MAX_CALLS,
        )

    def start(self, names: Iterable[str]) -> None:
        """`names` are the services that have been added to `grpc`."""
        settings, self._names = self._settings, list(names)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.grpc)
        listed = [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(listed, self.grpc)
        self.set_serving(False)
        try:
            if settings.tls_cert_file and settings.tls_key_file:
                context = ssl.create_default_context(cafile=settings.tls_ca_file)
                context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file)
                pair = settings.tls_key_file.read_bytes(), settings.tls_cert_file.read_bytes()
                clients = pem(settings.tls_ca_file)
                credentials = grpc.ssl_server_credentials([pair], clients, bool(clients))
                self.grpc.add_secure_port(settings.listen, credentials)
            else:
                self.grpc.add_insecure_port(settings.listen)
        except ssl.SSLError as error:
            raise LinewatchError(f"The --tls files are not matching PEM files: {error}") from None
        except RuntimeError as error:
            message = f"Cannot listen on {settings.listen}. Choose another --listen."
            raise LinewatchError(message) from error
        self.grpc.start()

    def set_serving(self, serving: bool) -> None:
        states = health_pb2.HealthCheckResponse
        for name in ("", *self._names):
            self._health.set(name, states.SERVING if serving else states.NOT_SERVING)
