"""What can be asked of running cameras, in this process or through a capture service."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from linewatch.errors import LinewatchError


class UnknownCameraError(LinewatchError):
    """No camera of this name runs here."""


class NoRoomError(LinewatchError):
    """The frame was dropped. The call may be repeated."""


@dataclass(frozen=True)
class CameraState:
    """`faults` holds the causes of its open alarms. `fps` counts frames sent to be inspected."""

    name: str
    source: str
    station: str
    trigger: str
    faults: tuple[str, ...]
    fps: float
    frames: int
    dropped: int
    last_seen_at: datetime | None
    tags: Mapping[str, str]


class Cameras(Protocol):
    """Threads may share one. Every refusal is a `LinewatchError`."""

    def states(self) -> list[CameraState]: ...

    def trigger(self, camera: str, key: str = "", tags: Mapping[str, str] | None = None) -> str:
        """Take a fresh frame, and return its id. A repeated `key` takes no second one.

        If the camera gives nothing, the frame's result is `unreadable`.
        """

    def stations(self) -> list[str]:
        """Those that a camera can be switched to."""

    def switch(self, camera: str, station: str) -> None:
        """Frames from now on are inspected by this station, also after a restart."""

    def picture(self, camera: str, max_side_px: int = 0) -> bytes | None:
        """The latest picture as a JPEG, inspected or not. None until there is one."""
