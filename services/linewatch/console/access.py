"""Where the console listens, and who may use it."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from linewatch.errors import LinewatchError

MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS = 8, 200


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    port: int = 8080
    password: str = field(default="", repr=False)
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and not self.password:
            raise LinewatchError(
                f"Anyone who can reach {self.host} could use the console. "
                "Set LINEWATCH_CONSOLE_PASSWORD."
            )
        least, most = MIN_PASSWORD_CHARACTERS, MAX_PASSWORD_CHARACTERS
        if self.password and not least <= len(self.password) <= most:
            raise LinewatchError(f"LINEWATCH_CONSOLE_PASSWORD needs {least} to {most} characters.")
