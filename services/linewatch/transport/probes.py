"""Liveness, readiness and metrics over HTTP."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from socket import AF_INET, AF_INET6

from prometheus_client import MetricsHandler

from linewatch.errors import LinewatchError
from linewatch.transport.settings import addresses


class Health:
    """Every call to a dependency has a time-out, so only a step that hangs fails liveness."""

    def __init__(self, parts: Iterable[str], stuck_after_s: float) -> None:
        self.stopping = threading.Event()
        self._unready = set(parts)
        self._stuck_after_s = stuck_after_s
        self._began: dict[object, float] = {}

    def set_ready(self, part: str) -> None:
        self._unready.discard(part)

    @contextmanager
    def watching(self) -> Iterator[None]:
        step = object()
        self._began[step] = time.monotonic()
        try:
            yield
        finally:
            del self._began[step]

    @property
    def live(self) -> bool:
        now = time.monotonic()
        return now - min(self._began.copy().values(), default=now) < self._stuck_after_s

    @property
    def ready(self) -> bool:
        return not self._unready and not self.stopping.is_set()


def serve_probes(address: str, health: Health) -> None:
    ((host, port),) = addresses(address)

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
                return
            well = {"/livez": health.live, "/readyz": health.ready}.get(path)
            self.send_response({True: 200, False: 503, None: 404}[well])
            self.send_header("Content-Length", "0")
            self.end_headers()

    class Server(ThreadingHTTPServer):
        address_family = AF_INET6 if ":" in host else AF_INET

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        message = f"Cannot listen on {address}: {error.strerror}. Choose another --http-listen."
        raise LinewatchError(message) from error
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
