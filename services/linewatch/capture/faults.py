"""A camera's open faults. Each raises one alarm, and one recovery when it ends."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime

from linewatch.capture.state import State
from linewatch.records import CameraFault

# The cause, what to say, the onset, and the time of recovery if it has ended.
Tell = Callable[[CameraFault, str, datetime, datetime | None], None]


class Faults:
    """They are saved, so that an alarm from before a restart still gets its recovery."""

    def __init__(self, camera: str, state: State, tell: Tell) -> None:
        self._camera, self._state, self._tell = camera, state, tell
        self._lock = threading.Lock()
        self._open: dict[CameraFault, list[str]] = state.note(camera, "faults", {})

    @property
    def causes(self) -> tuple[CameraFault, ...]:
        return tuple(self._open)

    def reason(self, cause: CameraFault) -> str | None:
        """None unless the fault is open."""
        return found[1] if (found := self._open.get(cause)) else None

    def begin(self, cause: CameraFault, reason: str) -> None:
        with self._lock:
            if cause not in self._open:
                onset = datetime.now(UTC)
                self._tell(cause, f"{cause}: {reason}", onset, None)
                self._save(self._open | {cause: [onset.isoformat(), reason]})

    def end(self, cause: CameraFault) -> None:
        with self._lock:
            if cause in self._open:
                onset, now = datetime.fromisoformat(self._open[cause][0]), datetime.now(UTC)
                lasted_s = (now - onset).total_seconds()
                self._tell(cause, f"no longer {cause}, after {lasted_s:,.0f} s", onset, now)
                self._save({other: kept for other, kept in self._open.items() if other != cause})

    def _save(self, faults: dict[CameraFault, list[str]]) -> None:
        self._open = faults
        self._state.set_note(self._camera, "faults", faults)
