"""The web server, on a thread of its own."""

import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn

from linewatch.console.pages.app import make_app
from linewatch.console.pages.guard import is_loopback
from linewatch.console.state import Console
from linewatch.errors import LinewatchError

MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS = 8, 200
_MAX_CONNECTIONS = 500
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    port: int = 8080
    password: str = field(default="", repr=False)
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.password and not is_loopback(self.host):
            raise LinewatchError(
                f"Anyone who can reach {self.host} could use the console. "
                "Set LINEWATCH_CONSOLE_PASSWORD."
            )
        least, most = MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS
        if self.password and not least <= len(self.password) <= most:
            raise LinewatchError(f"LINEWATCH_CONSOLE_PASSWORD needs {least} to {most} characters.")


@contextmanager
def serving(console: Console, access: Access) -> Iterator[str]:
    """Gives the console's URL. A request from then on is answered."""
    config = uvicorn.Config(
        make_app(console, access.password),
        http="h11",  # it limits the size of a request's headers
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=3,
        ssl_certfile=access.cert_file,
        ssl_keyfile=access.key_file,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise LinewatchError(f"The console's TLS files are not matching PEM files: {error}") from None
    is_v6 = ":" in access.host
    host = f"[{access.host}]" if is_v6 else access.host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        advice = "Choose another --console-listen."
        raise LinewatchError(f"Cannot listen on {host}:{access.port}: {error}. {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not is_loopback(access.host) and not access.cert_file:
        log.warning("Without --console-cert-file or a TLS proxy, the password travels in the clear")
    url = f"{'https' if access.cert_file else 'http'}://{host}:{listener.getsockname()[1]}"
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(5)
        listener.close()
