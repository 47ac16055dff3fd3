"""Where the console listens, and who may use it."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from linewatch.errors import LinewatchError

MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS = 8, 200


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    listen: str = "127.0.0.1:8080"
    password: str = field(default="", repr=False)
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if not is_loopback(self.address[0]) and not self.password:
            raise LinewatchError(
                f"Anyone who can reach {self.listen} could use the console. "
                "Set LINEWATCH_CONSOLE_PASSWORD."
            )
        least, most = MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS
        if self.password and not least <= len(self.password) <= most:
            raise LinewatchError(f"LINEWATCH_CONSOLE_PASSWORD needs {least} to {most} characters.")

    @property
    def address(self) -> tuple[str, int]:
        with suppress(ValueError):
            parts = urlsplit(f"//{self.listen}")
            if parts.hostname and parts.port is not None and parts.netloc == self.listen:
                return parts.hostname, parts.port
        raise LinewatchError(f"--console-listen must be one HOST:PORT, not {self.listen!r}.")
