"""The web server, on a thread of its own."""

import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from linewatch.console.access import Access, is_loopback
from linewatch.console.pages.app import make_app
from linewatch.console.state import Console
from linewatch.errors import LinewatchError

MAX_CONNECTIONS = 500
MAX_HEAD_BYTES = 64 * 1024
log = logging.getLogger(__name__)


@contextmanager
def serving(console: Console, access: Access) -> Iterator[str]:
    """Gives the console's URL. A request from then on is answered."""
    config = uvicorn.Config(
        make_app(console, access.password),
        http="h11",
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=3,
        ssl_certfile=access.cert_file,
        ssl_keyfile=access.key_file,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise LinewatchError(
            f"The console's TLS files are not matching PEM files: {error}"
        ) from None
    host, port = access.host, access.port
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason, advice = error.strerror, "Choose another --console-listen."
        raise LinewatchError(f"Cannot listen on {name}:{port}: {reason}. {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not is_loopback(host) and not access.cert_file:
        log.warning("Without --console-cert-file or a TLS proxy, the password travels in the clear")
    url = f"{'https' if access.cert_file else 'http'}://{name}:{listener.getsockname()[1]}"
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(5)
        listener.close()
