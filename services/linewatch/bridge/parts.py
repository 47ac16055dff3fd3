"""A part on its way to the gate, and a frame that may show it. Times are monotonic."""

import uuid
from dataclasses import dataclass, field
from enum import IntEnum

Number = int | str


class Reason(IntEnum):
    """All but PASS are rejects. The values are the codes in the registers."""

    PASS = 1
    FAIL = 2
    UNREADABLE = 3
    LATE = 4
    NO_FRAME = 5
    MISMATCH = 6
    BAD_TRIGGER = 7


@dataclass(eq=False)
class Part:
    """The PLC's `number` wraps and restarts, so a frame is tied to `key`, which never repeats."""

    number: Number | None
    ordinal: int
    triggered_s: float
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    reason: Reason | None = None
    decided_s: float = 0
    frame_id: str | None = None


@dataclass(frozen=True)
class Sighting:
    """A judged frame."""

    frame_id: str
    reason: Reason
    taken_s: float
    sequence: int
