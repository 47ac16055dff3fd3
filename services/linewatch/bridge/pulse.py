"""What tells the PLC that the bridge is alive, and that it is still the same one."""

import secrets
from dataclasses import dataclass, field

BEAT_S = 0.25


@dataclass
class Pulse:
    """Neither is ever 0, which is what a PLC holds before its first read."""

    session: int = field(default_factory=lambda: secrets.randbelow(65535) + 1)
    beat: int = 1

    def advance(self) -> None:
        self.beat = self.beat % 65535 + 1
